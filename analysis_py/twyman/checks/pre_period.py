"""Did the variants differ before exposure?"""

import math

import numpy as np

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.checks.families import UNTIMED, UNWATCHED, headlines, run_family
from twyman.checks.rows import Reading, Readings, Subject, skipped
from twyman.checks.wording import moved, p_is
from twyman.stats.counts import Finding, segment_chi_square
from twyman.stats.effect import Effect, critical_z
from twyman.stats.errors import NotEstimable


def pre_period_bias(evidence: Evidence) -> Readings:
    if not evidence.analysis.is_timed:
        return skipped(UNTIMED)
    subjects = headlines(evidence, "primary", "guardrail")

    def test(subject: Subject) -> Finding:
        c = subjects[subject]
        steps, population = c.metric.before_steps, c.metric.population
        # Users in all, with an earlier value, above each percentile, and none.
        arms = c.cohort.moments(steps, population)
        above = np.round([arm.users * np.array([1, *arm.mean]) for arm in arms]).T
        if not steps or not above[1].any():
            raise NotEstimable("insufficient_data", "the metric has no values before exposure")
        bins = -np.diff(above, axis=0, append=0)
        return segment_chi_square(bins.T[[0, c.variant_key]])

    def read(subject: Subject, finding: Finding, is_significant: bool) -> Reading:
        comparison = subjects[subject]
        arms = f"{subject.variant} and {evidence.analysis.variants[0]}"
        verb = "already differed in" if is_significant else "had no clear difference in"
        found = f"Before exposure, {arms} {verb} {subject.metric} ({p_is(finding.p_value)})."
        if not is_significant:
            return Reading("pass", found, finding.statistic)
        is_corrected = _covariates_correct(evidence, comparison)
        if comparison.effect and comparison.plain_effect and comparison.effect.kept_features:
            found += (
                f" Covariates take the result from {moved(comparison.plain_effect)} to "
                f"{moved(comparison.effect)}"
                + ("." if is_corrected else ", but what they miss could explain the rest.")
            )
        advice = "Look for an earlier experiment on the same split, and randomise afresh."
        return Reading("alert", f"{found} {advice}", finding.statistic, is_corrected=is_corrected)

    return run_family(evidence, "pre_period_bias", subjects, test, read) or skipped(UNWATCHED)


def _covariates_correct(evidence: Evidence, comparison: Comparison) -> bool:
    """Whether the metric's own history is in use, and what it misses cannot explain the result.

    A noisy predictor removes only the share of a lasting difference that equals its correlation
    with the outcome, so the rest can still pass for an effect. The time left reduces variance but
    removes none of that difference, so the correlation is read from the pre-period alone.
    """
    reported, plain, estimand = comparison.effect, comparison.plain_effect, comparison.estimand
    adjusted = comparison.by_pre_period
    if not (reported and plain and isinstance(adjusted, Effect)):
        return False
    own_features = len(estimand.features)
    if estimand.level and (series := comparison.metric.series):
        own_features = len(comparison.cohort.request.levels(series, True).features[estimand.level])
    if not any(kept < own_features for kept in adjusted.kept_features):
        return False
    if reported.p_value >= evidence.settings.alpha:
        return True
    if not adjusted.std_error < plain.std_error:
        return False
    correlation = math.sqrt(1 - (adjusted.std_error / plain.std_error) ** 2)
    remainder = plain.effect - (plain.effect - adjusted.effect) / correlation
    std_error = plain.std_error * math.sqrt(2 * (1 - correlation))
    surviving = remainder * math.copysign(1, reported.effect)
    return surviving > critical_z(evidence.settings.alpha) * std_error
