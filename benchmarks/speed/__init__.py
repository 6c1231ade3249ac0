"""Times whole runs beside the baseline."""
