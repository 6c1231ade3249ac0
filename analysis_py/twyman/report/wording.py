"""Turns codes and numbers into the words that every form of the report shares."""

import math
import re
from typing import Any

# The most urgent first.
DECISIONS = ("roll_back", "untrustworthy", "ship", "do_not_ship", "inconclusive", "keep_running")

_LABELS = {
    "after_as_of": "After the as-of time",
    "ab": "A/B test",
    "offline": "Offline gate",
    "full": "Full rollout",
    "insufficient_data": "Too little data",
    "zero_variance": "Does not vary",
    "pre_period_bias": "Pre-period bias",
    "borderline_p_value": "Borderline p-value",
    "used_but_identical": "Used, but identical to another row",
}
# Control characters drive terminals, and direction overrides reorder the numbers beside them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LINE_BREAKS = re.compile("[\t\n\r\u2028\u2029]+")


def one_line(text: str) -> str:
    """Users' text, with nothing left in it that a display would obey."""
    return _UNPRINTABLE.sub("\ufffd", _LINE_BREAKS.sub(" ", text))


def label(code: str) -> str:
    return _LABELS.get(code) or code.replace("_", " ").capitalize()


def number(value: float | None, sign: str = "") -> str:
    """Four significant digits, and more where the whole part has them."""
    if value is None:
        return "n/a"
    return format(value, f"{sign},.0f" if 1000 <= abs(value) < 1e15 else f"{sign}.4g")


def signed(value: float) -> str:
    return number(value, "+")


def percent(share: float | None, sign: str = "") -> str:
    if share is None:
        return "n/a"
    size = abs(share)
    if 0 < size < 0.001:  # rounding to 0.0% would hide which side of zero it is on
        return f"{share * 100:{sign}.1g}%"
    return f"{share:{sign},.{0 if size >= 1 else 1}%}"


def signed_percent(share: float) -> str:
    return percent(share, "+")


def p_value(p: float | None) -> str:
    if p is None:
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def progress(overview: Any) -> str:
    if overview.planned_days is None:
        return "Complete" if overview.is_complete else "Running"
    if overview.is_complete:
        return f"Complete, {overview.planned_days:g} day{'s' * (overview.planned_days != 1)}"
    if not overview.elapsed_days:
        return "Not started"
    return f"Day {math.ceil(overview.elapsed_days)} of {math.ceil(overview.planned_days)}"
