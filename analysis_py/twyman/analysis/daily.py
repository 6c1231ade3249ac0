"""The rows of `experiment_daily`: plain cumulative estimates, for plots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, ClassVar

from twyman.analysis.comparisons import Comparison, Outcome, attempt, is_one_row_per_user
from twyman.analysis.daily_quantiles import daily_quantiles
from twyman.analysis.evidence import Evidence
from twyman.analysis.paths import Step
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
    score: float | None = None
    winning_score: float | None = None
    futile_score: float | None = None
    information_share: float | None = None


def watched(evidence: Evidence) -> list[Comparison]:
    """The overall rows of the primary metric and guardrails, once there are days to draw."""
    if not (evidence.analysis.is_timed and evidence.has_started):
        return []
    return [c for c in evidence.comparisons if c.cohort.is_everyone and c.role != "secondary"]


def found_on(comparison: Comparison, clock: str, day: int) -> tuple[list[Any], list[int]]:
    """Each arm's summary "by day" or on a day "since exposure", and where its outcomes are."""
    cohort, outcomes = comparison.cohort, comparison.estimand.outcomes
    groups = cohort.request.daily_groups
    number, positions = groups.find(outcomes, comparison.metric.population)
    return [cohort.summaries.get((clock, day, number, key)) for key in cohort.arms], positions


def plain_mean(comparison: Comparison, found: list[Any], positions: list[int]) -> Outcome:
    is_ratio = len(positions) == 2
    every_arm = comparison.cohort.estimating(found, positions, 2, is_ratio)
    arms = every_arm[0], every_arm[comparison.variant_key]
    is_binary = is_one_row_per_user(comparison.estimand, comparison.cohort)
    return attempt(partial(mean_effect, arms, ratio=is_ratio, binary_denominator=is_binary))


def daily_rows(evidence: Evidence, steps: Sequence[Step] = ()) -> Iterator[DailyRow]:
    analysis, request = evidence.analysis, evidence.everyone.request
    last_days = (min(step.look.plan.as_of_us, analysis.complete_us) - 1 for step in steps)
    looks = {
        (step.primary.metric.name, step.primary.variant, evidence.plan.calendar.day_of(at_us)): step
        for step, at_us in zip(steps, last_days, strict=True)
    }
    for comparison in watched(evidence):
        earlier = range(len(request.days) - 1)
        outcomes = (
            daily_quantiles(comparison, earlier)
            if comparison.estimand.level
            else (plain_mean(comparison, *found_on(comparison, "by day", day)) for day in earlier)
        )
        for day, end_us, outcome in zip(
            request.days, request.day_ends_us, [*outcomes, comparison.plain], strict=True
        ):
            share = min(analysis.elapsed_days(end_us) / evidence.elapsed_days, 1)
            row = _row(evidence, comparison, day, outcome, share * evidence.progress)
            if comparison.is_headline and (step := looks.get((row.metric, row.variant, day))):
                row.score, row.information_share = step.score, step.gate.share
                row.winning_score, row.futile_score = step.gate.high, step.gate.low
            yield row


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
