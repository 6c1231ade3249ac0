"""Defaults for code that must start without pydantic, such as `twyman plan`."""

ALPHA = 0.05
POWER = 0.8
MIN_WEEKS = 2
MAX_WEEKS = 8
NAME_RECOGNISER = "dslim/distilbert-NER"
