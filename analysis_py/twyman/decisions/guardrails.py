"""Whether each guardrail's harm is surely within its margin, or surely past it."""

from collections.abc import Sequence

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.checks.margins import LEAST_TRIMMED_SHARE, Harm, constant_breach, measure_harm, per_user
from twyman.checks.rows import CheckRow
from twyman.checks.wording import amount, percent
from twyman.decisions.rows import GuardrailRow
from twyman.definitions.experiment import Guardrail
from twyman.stats.errors import NotEstimable
from twyman.stats.trimming import shifted_share

_CONCLUSIONS = {
    "pass": "so it is within its margin of {}",
    "fail": "so it is past its margin of {}",
    "inconclusive": "so it may be on either side of its margin of {}",
}


def judge_guardrails(evidence: Evidence, checks: Sequence[CheckRow]) -> list[GuardrailRow]:
    return [
        judge_guardrail(evidence, evidence.headlines[metric, variant], guardrail, checks)
        for metric, guardrail in evidence.analysis.experiment.guardrails.items()
        for variant in evidence.analysis.variants[1:]
    ]


def judge_guardrail(
    evidence: Evidence, comparison: Comparison, guardrail: Guardrail, checks: Sequence[CheckRow]
) -> GuardrailRow:
    """One metric's overall comparison against a margin. `checks` are those of the same analysis."""
    metric, variant = comparison.metric.name, comparison.variant
    names = evidence.analysis.experiment_id, metric, variant
    own = [check for check in checks if (check.metric, check.variant) == (metric, variant)]
    try:
        trimmed = _is_shifted(comparison, own)
        breach = constant_breach(evidence, comparison, guardrail)
        harm = breach or measure_harm(evidence, comparison, guardrail, trimmed=trimmed)
    except NotEstimable as reason:
        message = f"{metric} has no estimate, so it cannot pass: {reason.message}."
        margin = guardrail.margin, guardrail.relative is not None
        return GuardrailRow(*names, *margin, None, None, None, "inconclusive", message)

    verdict, message = harm.verdict, _explain(metric, harm, trimmed and not breach)
    if verdict == "pass" and any(_is_uncorrected_bias(check) for check in own):
        verdict = "inconclusive"
        message += " But the variants differed before exposure, so it cannot pass."
    bounds = harm.estimate, harm.least, harm.most
    return GuardrailRow(*names, harm.margin, harm.is_relative, *bounds, verdict, message)


def _is_shifted(comparison: Comparison, checks: Sequence[CheckRow]) -> bool:
    denominator = comparison.metric.denominator
    is_significant = any(
        check.check_name == "denominator_shift" and check.status in ("note", "alert")
        for check in checks
    )
    if not (denominator and is_significant):
        return False
    return shifted_share(per_user(comparison, denominator)) >= LEAST_TRIMMED_SHARE


def _is_uncorrected_bias(check: CheckRow) -> bool:
    is_bias = check.check_name == "pre_period_bias" and check.status == "alert"
    return is_bias and not check.is_corrected


def _explain(metric: str, harm: Harm, trimmed: bool) -> str:
    size = percent if harm.is_relative else amount
    allowing = "Allowing for the change in its number of rows, the" if trimmed else "The"
    return (
        f"{metric} is {size(abs(harm.estimate))} {'worse' if harm.estimate > 0 else 'better'}. "
        f"{allowing} harm is from {size(harm.least, '+')} to {size(harm.most, '+')}, "
        f"{_CONCLUSIONS[harm.verdict].format(size(harm.margin))}."
    )
