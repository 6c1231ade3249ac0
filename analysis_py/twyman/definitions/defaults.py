"""Defaults that `twyman plan` shares with the definitions. It must start without pydantic."""

ALPHA = 0.05
POWER = 0.8
MIN_WEEKS = 2
MAX_WEEKS = 8
