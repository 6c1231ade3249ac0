"""Simulated worlds and studies that tests and benchmarks share. It imports neither."""
