"""The rows of `experiment_days_since_exposure`: the effect on each day of a user's own exposure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from twyman.analysis.daily import found_on, plain_mean, watched
from twyman.analysis.evidence import Evidence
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
    for comparison in watched(evidence):
        if comparison.estimand.level or not comparison.metric.totals:
            continue
        if any(amount.limit for amount in comparison.estimand.shape.amounts):
            continue  # a wait belongs to no one day
        for offset in range(evidence.everyone.request.days_open):
            found, positions = found_on(comparison, "since exposure", offset)
            effect = plain_mean(comparison, found, positions)
            if isinstance(effect, Effect):
                arms = comparison.cohort.describing(found, [])
                yield TenureRow(
                    analysis.experiment_id,
                    comparison.estimand.metric,
                    comparison.variant,
                    comparison.role,
                    comparison.estimand.aggregation,
                    offset,
                    arms[0].users,
                    arms[comparison.variant_key].users,
                    effect.control_value,
                    effect.variant_value,
                    effect.effect,
                    *effect.interval(alpha),
                    effect.lift,
                    *(effect.lift_interval(alpha) or (None, None)),
                )
