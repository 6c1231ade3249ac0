"""Defaults for code that must start without pydantic, such as `twyman plan`."""

ALPHA = 0.05
POWER = 0.8
MIN_WEEKS = 2
MAX_WEEKS = 8
NAME_RECOGNISER = "dslim/distilbert-NER"
MIN_DAYS = 7  # before an early stop
LEAST_EXPERIMENTS = 10  # before a metric's lifts are shrunk
