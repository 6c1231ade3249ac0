"""Turns codes and numbers into the words that every form of the report shares."""

import math
import re
from typing import Any

from twyman.checks.wording import counted

# The most urgent first.
STATES = (
    *("roll_back", "untrustworthy", "ship", "do_not_ship", "inconclusive"),
    *("waiting", "keep_running", "not_started"),
)
UNTRUSTED = "These figures are untrusted."

_MEMBERS = {"user_id": "user", "anonymous_id": "device", "time slot": "time slot"}
_LABELS = {
    "after_as_of": "After the as-of time",
    "ab": "A/B test",
    "offline": "Offline gate",
    "full": "Full rollout",
    "insufficient_data": "Too little data",
    "zero_variance": "Does not vary",
    "pre_period_bias": "Pre-period bias",
    "borderline_p_value": "Borderline p-value",
    "id_match": "ID match",
    "too_good_to_be_true": "Surprisingly large change",  # which may be a fall
    "waiting": "Windows open",
    "used_in_part": "Used, without a value that could not be read",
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


def percent(share: float | None, sign: str = "", digits: int = 1) -> str:
    """With at least that many significant digits: 0.0% would hide which side of zero it is on."""
    if share is None:
        return "n/a"
    size = abs(share) * 100
    if 0 < size < 10 ** (digits - 2):
        return f"{share * 100:{sign}.{digits}g}%"
    return f"{share:{sign},.{0 if size >= 100 else 1}%}"


def signed_percent(share: float) -> str:
    return percent(share, "+")


def p_value(p: float | None) -> str:
    if p is None:
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def pause(overview: Any) -> str | None:
    """Why an experiment that is not complete takes no users, if it takes none."""
    if overview.is_complete or overview.elapsed_days is None:
        return None
    if not overview.elapsed_days:
        return "not_started"
    return "waiting" if overview.elapsed_days >= (overview.planned_days or math.inf) else None


def progress(overview: Any) -> str:
    days = overview.planned_days
    if overview.started_at and not days and overview.elapsed_days:
        day = math.ceil(overview.elapsed_days)
        return f"Stopped on day {day}" if overview.is_complete else f"Day {day}, open-ended"
    if overview.is_complete and 0 < (overview.elapsed_days or 0) < (days or 0):
        return f"Stopped on day {math.ceil(overview.elapsed_days)} of {math.ceil(days)}"
    if overview.is_complete:
        length = f", {days:g} day{'s' * (days != 1)}" if days else ""
        return ("Sealed" if overview.is_sealed else "Complete") + length
    if paused := pause(overview):
        return "Ended, with windows still open" if paused == "waiting" else label(paused)
    return f"Day {math.ceil(overview.elapsed_days)} of {math.ceil(days)}" if days else "Running"


def member(overview: Any) -> str:
    """What its results count as users."""
    return _MEMBERS.get(overview.unit, "user")


def cluster(overview: Any) -> str | None:
    """The column that was randomised, if each value can have several users."""
    return None if overview.unit in (None, *_MEMBERS) else overview.unit


def headcount(overview: Any) -> str:
    members = counted(overview.users, member(overview))
    if unit := cluster(overview):
        return f"{members} in {counted(overview.units, 'unit')} of {unit}"
    return members


def stage_status(stage: Any) -> str:
    """Earlier versions called a stage finished once its dates had passed."""
    return "not_run" if stage.status == "finished" and stage.users == 0 else stage.status
