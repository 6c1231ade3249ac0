"""Does the effect fade, or grow, with time since exposure?"""

from twyman.analysis.evidence import Evidence
from twyman.checks.families import (
    UNTIMED,
    UNWATCHED,
    contrast_status,
    headlines,
    require_active,
    run_family,
)
from twyman.checks.rows import Reading, Readings, Subject, skipped
from twyman.checks.wording import change, p_is
from twyman.stats import contrasts
from twyman.stats.errors import NotEstimable


def novelty(evidence: Evidence) -> Readings:
    """A row's statistic is the late lift less the early one."""
    if not evidence.analysis.is_timed:
        return skipped(UNTIMED)
    subjects, days = headlines(evidence, "primary", "guardrail"), evidence.analysis.novelty_days

    def test(subject: Subject) -> contrasts.Contrast:
        c = subjects[subject]
        variables = c.metric.early_and_late
        population = evidence.plan.novelty_population(evidence.analysis, c.metric)
        if not variables:
            message = "it needs a total or an average of timed rows, without a window"
            raise NotEstimable("undefined", message)
        if not any(c.cohort.users(population)):
            raise NotEstimable("insufficient_data", f"no user has been exposed for {days} days")
        for numerator in variables[:: len(variables) // 2]:
            require_active(evidence, c.cohort, c.variant_key, numerator, population)
        arms = c.cohort.moments(variables, population)
        return contrasts.novelty(arms[0], arms[c.variant_key])

    def read(subject: Subject, contrast: contrasts.Contrast, is_significant: bool) -> Reading:
        early, late = contrast.lifts
        message = (
            f"In {subject.variant}, {subject.metric} moved {change(early)} in users' first "
            f"{days // 2} days and {change(late)} in their next {days - days // 2} "
            f"({p_is(contrast.p_value)})."
        )
        if is_significant:
            kind = "fades (novelty)" if contrast.is_fading else "grows (primacy)"
            message += (
                f" The effect {kind}, so the average so far is not what will last: run longer, "
                "and read experiment_days_since_exposure."
            )
        return Reading(contrast_status(contrast, is_significant), message, late - early)

    return run_family(evidence, "novelty", subjects, test, read) or skipped(UNWATCHED)
