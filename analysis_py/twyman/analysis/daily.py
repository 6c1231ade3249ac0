"""The rows of `experiment_daily`: plain cumulative estimates, for plots."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import ClassVar

import numpy as np

from twyman.analysis.aggregates import Terms
from twyman.analysis.comparisons import Comparison, Outcome, attempt, is_one_row_per_user
from twyman.analysis.daily_quantiles import daily_quantile, holds_on
from twyman.analysis.evidence import Evidence
from twyman.plan.clock import DAY, from_micros
from twyman.stats.effect import Effect
from twyman.stats.means import mean_effect
from twyman.stats.sequential import sequential_z


@dataclass
class DailyRow:
    table: ClassVar[str] = "daily"

    experiment_id: str
    metric: str
    variant: str
    role: str
    aggregation: str
    day: date
    control_value: float | None
    variant_value: float | None
    effect: float | None
    lift: float | None
    status: str
    segment: str = "all"
    segment_value: str = "all"
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    lift_low: float | None = None
    lift_high: float | None = None
    sequential_low: float | None = None
    sequential_high: float | None = None
    sequential_lift_low: float | None = None
    sequential_lift_high: float | None = None


def watched(evidence: Evidence) -> list[Comparison]:
    """The overall rows of the primary metric and guardrails, once there are days to draw."""
    if not (evidence.analysis.is_timed and evidence.has_started):
        return []
    return [c for c in evidence.comparisons if c.cohort.is_everyone and c.role != "secondary"]


def plain_mean(
    terms: Terms,
    comparison: Comparison,
    sums: list[np.ndarray],
    users: tuple[int | None, ...] = (None, None),
) -> Outcome:
    """From control's and the variant's sums of the daily terms."""
    outcomes, population = comparison.estimand.outcomes, comparison.metric.population
    arms = [
        terms.moments(arm, population, outcomes, len(outcomes), users=count)
        for arm, count in zip(sums, users, strict=True)
    ]
    is_binary = is_one_row_per_user(comparison.estimand, comparison.cohort)
    return attempt(
        partial(mean_effect, arms, ratio=len(outcomes) == 2, binary_denominator=is_binary)
    )


def daily_rows(evidence: Evidence) -> Iterator[DailyRow]:
    analysis, terms = evidence.analysis, Terms(evidence.plan.sql.daily.terms)
    until_us = min(evidence.plan.as_of_us, analysis.complete_us)
    for comparison in watched(evidence):
        last_day = (until_us - 1) // DAY
        quantile_on = comparison.estimand.level and daily_quantile(evidence, comparison)
        for day in range(analysis.starts_us // DAY, last_day + 1):
            if day == last_day:
                outcome = comparison.plain
            elif quantile_on:
                outcome = attempt(partial(quantile_on, day))
            else:
                sums = [_sums(evidence, terms, key, day) for key in (0, comparison.variant_key)]
                outcome = plain_mean(terms, comparison, sums)
            share = analysis.elapsed_days(min((day + 1) * DAY, until_us)) / evidence.elapsed_days
            yield _row(evidence, comparison, day, outcome, share * evidence.progress)


def _sums(evidence: Evidence, terms: Terms, variant_key: int, day: int) -> np.ndarray:
    rows = evidence.aggregates.group(
        "cumulative_moments", analysis_key=evidence.analysis.key, variant_key=variant_key
    )
    return rows["sums"][holds_on(rows, day)].sum(axis=0) if rows else np.zeros(terms.size)


def _row(
    evidence: Evidence, comparison: Comparison, day: int, outcome: Outcome, progress: float
) -> DailyRow:
    row = DailyRow(
        evidence.analysis.experiment_id,
        comparison.estimand.metric,
        comparison.variant,
        comparison.role,
        comparison.estimand.aggregation,
        from_micros(day * DAY).date(),
        outcome.control_value,
        outcome.variant_value,
        outcome.effect,
        outcome.lift,
        "ok" if isinstance(outcome, Effect) else outcome.status,
    )
    if isinstance(outcome, Effect):
        alpha = evidence.settings.alpha
        z = sequential_z(progress, alpha)
        row.std_error = outcome.std_error
        row.ci_low, row.ci_high = outcome.interval(alpha)
        row.lift_low, row.lift_high = outcome.lift_interval(alpha) or (None, None)
        row.sequential_low, row.sequential_high = outcome.interval(z=z)
        row.sequential_lift_low, row.sequential_lift_high = outcome.lift_interval(z=z) or (
            None,
            None,
        )
    return row
