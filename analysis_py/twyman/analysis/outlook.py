"""When a running experiment should have enough users to detect its `mde`."""

import math
from datetime import date, timedelta

import numpy as np

from twyman.analysis.evidence import Evidence
from twyman.plan.clock import DAY
from twyman.stats.power import detectable_effect

_LEAST_DAYS = 2
_FARTHEST_DAYS = 3 * 365


def mde_date(evidence: Evidence) -> date | None:
    """Today if it already can. None if that cannot be told yet, or is over three years away."""
    analysis, plan, settings = evidence.analysis, evidence.plan, evidence.settings
    name, mde = analysis.experiment.primary, analysis.experiment.mde
    # With early stopping, the boundaries decide, and not a single look's precision.
    if not (name and mde) or evidence.is_complete or analysis.experiment.early_stopping:
        return None
    effects = [evidence.headlines[name, variant].effect for variant in analysis.variants[1:]]
    errors = [e.std_error / abs(e.control_value) for e in effects if e and e.control_value]
    # A metric with a window counts only the users whose window has closed.
    until_us = min(plan.metrics[name].population or plan.as_of_us, plan.as_of_us, analysis.ends_us)
    days = (until_us - analysis.starts_us) / DAY
    if len(errors) < len(effects) or days < _LEAST_DAYS:
        return None
    seen = detectable_effect(max(errors), evidence.final_alpha / len(effects), settings.power)
    more = days_to_grow((seen / mde) ** 2, days, _growth(evidence, until_us))
    if more is None:
        return None
    day_number = plan.calendar.day_of(plan.as_of_us + round(more * DAY))
    return date(1970, 1, 1) + timedelta(days=day_number)


def days_to_grow(factor: float, days: float, growth: float) -> float | None:
    """How much longer until there are `factor` times the users, if they go as days ** growth."""
    if factor <= 1:
        return 0.0
    if math.log(factor) >= growth * math.log1p(_FARTHEST_DAYS / days):
        return None
    return days * (factor ** (1 / growth) - 1)


def _growth(evidence: Evidence, until_us: int) -> float:
    """From the second half of the time so far. New users slow down, since many are returning."""
    analysis, calendar = evidence.analysis, evidence.plan.calendar
    counts = evidence.aggregates.group("enrolment_counts", analysis_key=analysis.key)
    if not counts:
        return 0.0
    days = calendar.span(analysis.starts_us, min(evidence.plan.as_of_us, analysis.ends_us))
    ends_us = [min(calendar.start_of(day + 1), evidence.plan.as_of_us) for day in days]
    users = [counts["users"][counts["day_number"] <= day].sum() for day in days]
    half, whole = np.interp(
        [(analysis.starts_us + until_us) / 2, until_us], [analysis.starts_us, *ends_us], [0, *users]
    )
    return min(math.log2(whole / half), 1.0) if half else 1.0
