"""A guardrail's harm against its margin. The denominator check and decisions both need it."""

import math
from typing import NamedTuple

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.checks.families import gain
from twyman.definitions.experiment import Guardrail
from twyman.definitions.metric import Average, Count, Rate
from twyman.plan.variables import Variable
from twyman.stats.counts import separation_p_value, unseen_share
from twyman.stats.effect import Effect, Interval, critical_z, last_true, two_sided_p_value
from twyman.stats.errors import NotEstimable
from twyman.stats.guardrails import Verdict, harm, interval_verdict
from twyman.stats.histogram import Histogram
from twyman.stats.means import mean_effect
from twyman.stats.sequential import sequential_p_value
from twyman.stats.trimming import TrimmedBounds, trimmed_bounds

# A significant shift of at least this share of rows has a guardrail judged by trimming bounds.
LEAST_TRIMMED_SHARE = 0.01


class Harm(NamedTuple):
    """Positive is worse. A guardrail fails on `least`, and passes on `most`."""

    estimate: float
    least: float
    most: float
    margin: float
    is_relative: bool

    @property
    def verdict(self) -> Verdict:
        return interval_verdict(Interval(self.least, self.most), self.margin, "lower")


def per_user(comparison: Comparison, variable: Variable) -> Effect:
    """The plain effect on a metric's numerator or denominator. Raises `NotEstimable`."""
    arms = comparison.cohort.moments([variable], comparison.metric.population)
    return mean_effect(arms, treated=comparison.variant_key)


def measure_harm(
    evidence: Evidence, comparison: Comparison, guardrail: Guardrail, *, trimmed: bool
) -> Harm:
    """Raises `NotEstimable`.

    Failing uses the confidence sequence, with alpha shared among the guardrails. Passing needs
    them all, so it shares nothing: it uses the sequence until the end, and then one look,
    unless a stopping rule has spread its alpha over the looks.
    """
    effect = comparison.plain if trimmed else comparison.adjusted
    if isinstance(effect, NotEstimable):
        raise NotEstimable(effect.status, effect.message)
    better = comparison.metric.definition.better
    estimate, margin, is_relative = _point(comparison, guardrail, effect.effect, effect.lift)
    bounds = _bounds(comparison, effect, is_relative) if trimmed else None

    def harm_at(z: float) -> Interval:
        if bounds:
            return harm(bounds.interval(z), better)
        interval = effect.lift_interval(z=z) if is_relative else None
        return harm(interval or effect.interval(z=z), better)

    least, most = harm_at(failing_z(evidence)).low, harm_at(passing_z(evidence)).high
    if not is_relative and (unseen := unseen_harm(evidence, comparison)) is not None:
        # A spotless variant adds nothing to the standard error, however few its users.
        most = max(most, estimate + unseen)
    return Harm(estimate, least, most, margin, is_relative)


def valid_z(evidence: Evidence, level: float) -> float:
    """The score at which the p-value that may be acted on today falls to `level`."""
    if not evidence.is_sequential:
        return critical_z(level)
    progress, alpha = evidence.progress, evidence.settings.alpha
    return last_true(lambda z: sequential_p_value(z, progress, alpha) > level, 0, 1e6, steps=60)


def passing_z(evidence: Evidence) -> float:
    alpha = evidence.settings.alpha
    if evidence.passing_score:
        return evidence.passing_score
    return evidence.sequential_z() if evidence.is_sequential else critical_z(min(2 * alpha, 0.5))


def failing_z(evidence: Evidence) -> float:
    guardrails = max(len(evidence.analysis.experiment.guardrails), 1)
    return evidence.sequential_z(evidence.settings.alpha / guardrails)


def _point(
    comparison: Comparison, guardrail: Guardrail, effect: float, lift: float | None
) -> tuple[float, float, bool]:
    """The estimated harm, its margin, and whether both are relative."""
    if guardrail.relative is None:
        return -gain(comparison, effect), guardrail.margin, False
    if lift is None:  # any share of zero is zero, so the margin is an absolute zero
        return -gain(comparison, effect), 0.0, False
    return -gain(comparison, lift), guardrail.margin, True


def _bounds(comparison: Comparison, plain: Effect, is_relative: bool) -> TrimmedBounds:
    metric = comparison.metric
    assert metric.denominator
    if metric.series:
        arms = comparison.cohort.histograms(metric.series)
        control, variant = arms[0], arms[comparison.variant_key]
    else:
        control, variant = map(_spread_around, (plain.control_value, plain.variant_value))
    if not (control.rows and variant.rows):
        raise NotEstimable("insufficient_data", "a variant has no rows to trim")
    rows = per_user(comparison, metric.denominator)
    level = comparison.estimand.level
    return trimmed_bounds(plain, rows, control, variant, level, relative=is_relative)


def _spread_around(ratio: float) -> Histogram:
    """A ratio of totals has no rows to rank: take the extra ones as worth 0 to twice the mean."""
    return Histogram.from_values([0.0, 2 * ratio])


def unseen_harm(evidence: Evidence, comparison: Comparison) -> float | None:
    """How much harm could hide in a variant in which no user had a bad event: an exact bound.

    None if some did, or if there is no telling how large one event would be, as in a sum.
    """
    definition, users = comparison.metric.definition, comparison.independent_users[1]
    is_lower = definition.better == "lower"
    is_of_events = isinstance(definition, Rate | Average) or (
        isinstance(definition, Count) and is_lower
    )
    value, best = comparison.plain.variant_value, 0 if is_lower else definition.scale
    is_spotless = value is not None and math.isclose(value, best, rel_tol=1e-12)
    if not (is_of_events and is_spotless and users):
        return None
    return definition.scale * unseen_share(users, two_sided_p_value(passing_z(evidence)) / 2)


def constant_breach(
    evidence: Evidence, comparison: Comparison, guardrail: Guardrail
) -> Harm | None:
    """A sure failure that has no standard error, since neither arm varies: a total outage, say."""
    plain, key = comparison.plain, comparison.variant_key
    if isinstance(plain, Effect) or plain.status != "zero_variance" or plain.effect is None:
        return None
    estimate, margin, is_relative = _point(comparison, guardrail, plain.effect, plain.lift)
    users = evidence.measured_users(comparison.metric)
    is_sure = separation_p_value(users[0], users[key]) < two_sided_p_value(failing_z(evidence))
    if is_sure and estimate > margin:
        return Harm(estimate, estimate, estimate, margin, is_relative)
    return None
