"""Numbers as they read in a sentence. The report imports this, so it loads nothing heavy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from twyman.checks.rows import CheckRow
from twyman.plan.clock import DAY, from_micros

if TYPE_CHECKING:
    from twyman.stats.effect import Effect


def percent(share: float, sign: str = "") -> str:
    """With enough decimals that a small share does not read as zero."""
    if not math.isfinite(share):
        return "no limit"
    share = round(share, 6) + 0.0  # or rounding error would read as -0.0000%
    decimals = 1 if share == 0 or abs(share) >= 0.01 else 2 if abs(share) >= 0.0001 else 4
    return f"{share:{sign},.{decimals}%}"


def change(lift: float) -> str:
    return percent(lift, "+")


def amount(value: float, sign: str = "") -> str:
    if not math.isfinite(value):
        return "no limit"
    return f"{value:{sign},.0f}" if abs(value) >= 1000 else f"{value:{sign}.3g}"


def moved(effect: Effect) -> str:
    """The lift, or the absolute effect where control is zero."""
    return amount(effect.effect, "+") if effect.lift is None else change(effect.lift)


def p_is(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    shown = list(items[:most]) + ([f"{len(items) - most} more"] if len(items) > most else [])
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def day_name(day_number: int) -> str:
    return from_micros(day_number * DAY).date().isoformat()


def quotation(check: CheckRow) -> str:
    """As a decision's reason has it. The report finds it there, so as not to say it twice."""
    return f"{check.status.capitalize()} ({check.check_name}): {check.message}"
