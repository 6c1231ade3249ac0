"""What both the tests and the benchmarks need to disturb real runs and judge what is left."""
