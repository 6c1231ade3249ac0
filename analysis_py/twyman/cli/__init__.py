"""The `twyman` command. Each module imports its heavy libraries only once it runs."""
