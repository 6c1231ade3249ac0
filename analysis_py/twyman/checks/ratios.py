"""Does a ratio, an average or a quantile of rows mean what it seems to?"""

from typing import NamedTuple

from twyman.analysis.comparisons import Comparison, attempt, is_one_row_per_user
from twyman.analysis.evidence import Evidence
from twyman.checks.families import (
    contrast_status,
    headlines,
    is_significant_today,
    require_active,
    run_family,
)
from twyman.checks.margins import LEAST_TRIMMED_SHARE, measure_harm, per_user
from twyman.checks.rows import Reading, Readings, Subject, skipped
from twyman.checks.wording import change, moved, p_is
from twyman.definitions.metric import Quantile, Ratio
from twyman.stats.contrasts import Contrast, divergence
from twyman.stats.effect import Effect
from twyman.stats.errors import NotEstimable
from twyman.stats.trimming import shifted_share

# A significant shift of this share of rows is an alert, whatever the metric did.
LARGE_SHARE = 0.05


class _Shift(NamedTuple):
    rows: Effect
    p_value: float


def denominator_shift(evidence: Evidence) -> Readings:
    subjects = {s: c for s, c in headlines(evidence).items() if c.metric.denominator}

    def test(subject: Subject) -> _Shift:
        c = subjects[subject]
        assert c.metric.denominator
        require_active(evidence, c.cohort, c.variant_key, c.metric.denominator, c.metric.population)
        rows = per_user(c, c.metric.denominator)
        return _Shift(rows, rows.uncorrected_p_value)

    def read(subject: Subject, shift: _Shift, is_significant: bool) -> Reading:
        comparison, rows = subjects[subject], shift.rows
        found = (
            f"{subject.metric} is measured over {_rows_name(comparison)}, which moved "
            f"{moved(rows)} in {subject.variant} ({p_is(shift.p_value)}).{_parts(comparison, rows)}"
        )
        if not is_significant:
            return Reading("pass", found, rows.lift)
        if not _matters(evidence, comparison, shifted_share(rows)):
            return Reading("note", f"{found} That is too small to change the reading.", rows.lift)
        advice = (
            "The variants' values come from different kinds of rows: find why their number "
            "changed, and judge by a per-user metric instead."
        )
        return Reading("alert", f"{found} {advice}", rows.lift)

    readings = run_family(evidence, "denominator_shift", subjects, test, read)
    return readings or skipped("no metric has a denominator")


def _rows_name(comparison: Comparison) -> str:
    definition = comparison.metric.definition
    if isinstance(definition, Ratio):
        return definition.denominator
    if comparison.metric.shape.kind == "average" and comparison.metric.shape.amounts[1].is_flag:
        return "the share of users who have a value"
    if isinstance(definition, Quantile) and definition.value is None:
        return f"the denominator of {definition.of}"
    return f"{definition.of.replace('_', ' ')} per user"


def _parts(comparison: Comparison, rows: Effect) -> str:
    """The numerator's own move, as the ratio's times the denominator's."""
    numerator = comparison.metric.numerator
    if comparison.estimand.level or not numerator:
        plain = comparison.plain_effect
        return f" The metric moved {moved(plain)}." if plain else ""
    total = attempt(lambda: per_user(comparison, numerator))
    if total.lift is None or rows.lift is None or rows.lift <= -1 or (total.control_value or 0) < 0:
        return ""
    ratio = (1 + total.lift) / (1 + rows.lift) - 1
    return (
        f" Its numerator per user moved {change(total.lift)}, which is {change(ratio)} in the "
        f"pooled ratio times {change(rows.lift)} in the denominator."
    )


def _matters(evidence: Evidence, comparison: Comparison, share: float) -> bool:
    if share >= LARGE_SHARE:
        return True
    guardrail = evidence.analysis.experiment.guardrails.get(comparison.metric.name)
    if guardrail and share >= LEAST_TRIMMED_SHARE:
        try:
            harms = [
                measure_harm(evidence, comparison, guardrail, trimmed=t) for t in (False, True)
            ]
        except NotEstimable:
            return False
        if harms[0].verdict != harms[1].verdict:
            return True
    effect = comparison.effect
    if comparison.role == "guardrail" or effect is None or effect.lift is None:
        return False
    return abs(effect.lift) < 2 * share and is_significant_today(evidence, effect)


def aggregation_divergence(evidence: Evidence) -> Readings:
    subjects = {
        subject: comparison
        for subject, comparison in headlines(evidence).items()
        if comparison.estimand.contributors and comparison.estimand.aggregation != "user"
    }

    def test(subject: Subject) -> Contrast:
        c = subjects[subject]
        (single, double), population = c.metric.estimands, c.metric.population
        if is_one_row_per_user(single, c.cohort):
            raise NotEstimable("zero_variance", "with one row per user the two averages are one")
        require_active(evidence, c.cohort, c.variant_key, c.estimand.outcomes[0], population)
        arms = c.cohort.moments([*single.outcomes, *double.outcomes], population)
        return divergence(arms[0], arms[c.variant_key])

    def read(subject: Subject, contrast: Contrast, is_significant: bool) -> Reading:
        status, (single, double) = contrast_status(contrast, is_significant), contrast.lifts
        message = (
            f"In {subject.variant}, {subject.metric} moved {change(single)} over all rows and "
            f"{change(double)} for the average user ({p_is(contrast.p_value)})."
        )
        if is_significant:
            message += (
                " Heavy and light users respond differently, or their mix of rows changed: "
                "segment by earlier activity, and say which of the two you quote."
            )
        return Reading(status, message, single - double)

    readings = run_family(evidence, "aggregation_divergence", subjects, test, read)
    return readings or skipped("no metric is an average")
