"""Reads shares as people write them. `twyman plan` uses this, so it loads no pydantic."""

from contextlib import suppress
from typing import Any


def read_share(given: Any) -> Any:
    """Turns `5%` into 0.05. Whatever is no number stays, for validation to describe."""
    with suppress(ValueError):
        text = str(given).strip()
        return float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
    return given


def read_change(given: Any) -> Any:
    """A relative change. Whoever writes 5 seldom means 500%."""
    change = read_share(given)
    if isinstance(change, float) and abs(change) >= 1 and "%" not in str(given):
        raise ValueError(f"{change:g} is ambiguous. Write {change:g}%, or {100 * change:g}%")
    return change


def write_change(change: float) -> float | str:
    """In a form that `read_change` accepts."""
    return change if abs(change) < 1 else f"{100 * change:.15g}%"


def read_power(given: Any) -> Any:
    power = read_share(given)
    if isinstance(power, float) and power <= 0.5:
        raise ValueError(f"it is the chance of finding a real effect, such as 0.8, not {given}")
    return power


def read_alpha(given: Any) -> Any:
    alpha = read_share(given)
    if isinstance(alpha, float) and 0.5 <= alpha < 1:
        raise ValueError(
            f"it is the false-positive rate, so {given} would ship noise. "
            "For 95% confidence, write 0.05"
        )
    return alpha
