"""Runs a family of tests within its share of the false alerts."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from twyman.analysis.cohorts import Cohort
from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.checks.rows import Reading, Readings, Status, Subject, skipped
from twyman.plan.variables import Population, Variable
from twyman.stats.contrasts import LEAST_ACTIVE_USERS, Contrast
from twyman.stats.effect import Effect
from twyman.stats.errors import NotEstimable
from twyman.stats.multiplicity import holm

# Each family's chance of a false alert over a whole experiment. The suites hold the others.
BUDGETS = {
    "segment_shift": 0.005,
    "segment_ratio": 0.001,
    "pre_period_bias": 0.002,
    "denominator_shift": 0.01,
    "aggregation_divergence": 0.005,
    "heterogeneity": 0.01,
    "novelty": 0.005,
    "interaction": 0.002,
    "carry_over": 0.02,
}
# Reasons to skip that several checks share.
UNTIMED = "the experiment has no start and end"
UNWATCHED = "the experiment has no primary metric or guardrail"


class HasPValue(Protocol):
    @property
    def p_value(self) -> float: ...


Result = TypeVar("Result", bound=HasPValue)


def corrected(evidence: Evidence, p_values: Sequence[float]) -> list[float]:
    """After Holm, and allowing for one run on each planned day.

    Metrics that share a denominator repeat one test, so equal p-values count once.
    """
    distinct, runs = sorted(set(p_values)), math.ceil(evidence.analysis.planned_days)
    by_p_value = dict(zip(distinct, holm(distinct), strict=True))
    return [min(by_p_value[p_value] * runs, 1.0) for p_value in p_values]


def run_family(
    evidence: Evidence,
    family: str,
    subjects: Iterable[Subject],
    test: Callable[[Subject], Result],
    read: Callable[[Subject, Result, bool], Reading],
) -> Readings:
    """`read` is told whether the test is significant. A test that lacks data is skipped."""
    results: dict[Subject, Result] = {}
    untested: Readings = []
    for subject in subjects:
        try:
            results[subject] = test(subject)
        except NotEstimable as reason:
            untested += skipped(reason.message, subject)
    p_values = [result.p_value for result in results.values()]
    tested = [
        (subject, read(subject, result, after < BUDGETS[family])._replace(p_value=before))
        for (subject, result), before, after in zip(
            results.items(), p_values, corrected(evidence, p_values), strict=True
        )
    ]
    return tested + untested


def contrast_status(contrast: Contrast, is_significant: bool) -> Status:
    """With enough users any gap is significant, so an alert also has to be large."""
    if not is_significant:
        return "pass"
    return "alert" if contrast.is_material else "note"


def headlines(evidence: Evidence, *roles: str) -> dict[Subject, Comparison]:
    """The deciding comparisons of metrics with those roles; by default, of all."""
    return {
        Subject(metric, variant): comparison
        for (metric, variant), comparison in evidence.headlines.items()
        if not roles or comparison.role in roles
    }


def is_significant_today(evidence: Evidence, effect: Effect) -> bool:
    return evidence.valid_p_value(effect) < evidence.settings.alpha


def gain(comparison: Comparison, change: float) -> float:
    """The change turned so that positive is better."""
    return change if comparison.metric.definition.better == "higher" else -change


def require_active(
    evidence: Evidence, cohort: Cohort, variant_key: int, variable: Variable, population: Population
) -> None:
    """Raises `NotEstimable` if too few users have a non-zero value for a normal test's far tail."""
    active = evidence.active_users(cohort, variable, population)
    require_users(active[0], active[variant_key])


def require_users(*counts: int) -> None:
    if min(counts) < LEAST_ACTIVE_USERS:
        message = f"a variant has under {LEAST_ACTIVE_USERS} users with a non-zero value"
        raise NotEstimable("insufficient_data", message)
