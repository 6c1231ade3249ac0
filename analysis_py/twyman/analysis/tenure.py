"""The rows of `experiment_days_since_exposure`: the effect on each day of a user's own exposure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from twyman.analysis.aggregates import Terms
from twyman.analysis.daily import plain_mean, watched
from twyman.analysis.evidence import Evidence
from twyman.plan.clock import DAY
from twyman.stats.effect import Effect


@dataclass
class TenureRow:
    table: ClassVar[str] = "days_since_exposure"

    experiment_id: str
    metric: str
    variant: str
    role: str
    aggregation: str
    days_since_exposure: int
    control_users: int
    variant_users: int
    control_value: float
    variant_value: float
    effect: float
    ci_low: float
    ci_high: float
    lift: float | None
    lift_low: float | None
    lift_high: float | None


def tenure_rows(evidence: Evidence) -> Iterator[TenureRow]:
    """For means and ratios of rows. Days without an estimate have no row."""
    analysis, alpha = evidence.analysis, evidence.settings.alpha
    terms = Terms(evidence.plan.sql.daily.terms)
    last_day = (min(evidence.plan.as_of_us, analysis.ends_us) - 1) // DAY
    for comparison in watched(evidence):
        if comparison.estimand.level or not comparison.metric.totals:
            continue
        count = terms.position(comparison.metric.population)
        for offset in range(last_day - analysis.starts_us // DAY + 1):
            sums, users = [], []
            for key in (0, comparison.variant_key):
                on_day, on_first_day = _sums(evidence, terms, key, offset, last_day)
                sums.append(on_day)
                users.append(round(on_first_day[count]))
            effect = plain_mean(terms, comparison, sums, tuple(users))
            if isinstance(effect, Effect):
                yield TenureRow(
                    analysis.experiment_id,
                    comparison.estimand.metric,
                    comparison.variant,
                    comparison.role,
                    comparison.estimand.aggregation,
                    offset,
                    users[0],
                    users[1],
                    effect.control_value,
                    effect.variant_value,
                    effect.effect,
                    *effect.interval(alpha),
                    effect.lift,
                    *(effect.lift_interval(alpha) or (None, None)),
                )


def _sums(
    evidence: Evidence, terms: Terms, variant_key: int, offset: int, last_day: int
) -> list[np.ndarray]:
    """Over users who have reached the offset: on that day, and on day 0, when all have a row."""
    rows = evidence.aggregates.group(
        "tenure_moments", analysis_key=evidence.analysis.key, variant_key=variant_key
    )
    if rows is None:
        return [np.zeros(terms.size)] * 2
    offsets = rows["day_number"] - rows["exposure_day_number"]
    has_reached = rows["exposure_day_number"] + offset <= last_day
    return [rows["sums"][has_reached & (offsets == day)].sum(axis=0) for day in (offset, 0)]
