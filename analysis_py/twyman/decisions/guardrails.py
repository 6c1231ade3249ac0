"""Whether each guardrail's harm is surely within its margin, or surely past it."""

from collections.abc import Sequence
from dataclasses import replace

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.checks.margins import (
    LEAST_TRIMMED_SHARE,
    Harm,
    constant_breach,
    failing_z,
    measure_harm,
    per_user,
    unseen_harm,
)
from twyman.checks.rows import CheckRow
from twyman.checks.trust import Trust
from twyman.checks.wording import amount, listed, percent
from twyman.decisions.rows import GuardrailRow
from twyman.definitions.experiment import Guardrail
from twyman.definitions.metric import Rate
from twyman.stats.counts import unseen_share
from twyman.stats.effect import two_sided_p_value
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
    row = _on_its_figures(evidence, comparison, guardrail, checks)
    if row.verdict == "pass" and (doubts := doubts_on(comparison, checks)):
        names = listed(list(dict.fromkeys(alert.check_name for alert in doubts)))
        message = f"{row.message} But it is untrusted ({names}), so it cannot pass."
        return replace(row, verdict="inconclusive", message=message)
    return row


def unproven(guardrails: Sequence[GuardrailRow]) -> list[str]:
    """Sentences that say why a gain does not ship, if any guardrail keeps it back."""
    messages = [row.message for row in guardrails if row.verdict != "pass"]
    return messages and ["But not every guardrail passes.", *messages]


def doubts_on(comparison: Comparison, checks: Sequence[CheckRow]) -> list[CheckRow]:
    """The alerts on this metric alone that its bounds do not allow for."""
    trust = Trust(checks)
    return [
        alert
        for alert in trust.doubts(comparison)
        if alert not in trust.experiment_wide and alert.check_name != "denominator_shift"
    ]


def _on_its_figures(
    evidence: Evidence, comparison: Comparison, guardrail: Guardrail, checks: Sequence[CheckRow]
) -> GuardrailRow:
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
        row = GuardrailRow(*names, *margin, None, None, None, "inconclusive", message)
        is_constant = reason.status == "zero_variance" and not comparison.plain_effect
        is_eventless = is_constant and comparison.plain.effect == 0
        return _without_events(evidence, comparison, row) if is_eventless else row

    message = _explain(metric, harm, trimmed and not breach)
    bounds = harm.estimate, harm.least, harm.most
    return GuardrailRow(*names, harm.margin, harm.is_relative, *bounds, harm.verdict, message)


def _without_events(evidence: Evidence, comparison: Comparison, row: GuardrailRow) -> GuardrailRow:
    """Both variants have one and the same value throughout, such as no crashes."""
    definition, value = comparison.metric.definition, comparison.plain.control_value or 0.0
    found = f"{row.metric} is {amount(value)} for every user of both variants"
    most = unseen_harm(evidence, comparison)
    if most is None:
        advice = "Check its logging, or guard a `proportion` of bad events, with `better: lower`."
        return replace(row, message=f"{found}, so it cannot pass. {advice}")
    each = "" if isinstance(definition, Rate) else ", at one event for each user affected"
    found += f". Among {comparison.users[1]:,} users"
    if row.is_relative and not value:
        message = (
            f"{found} that bounds the harm at {amount(most)}{each}. But a relative margin on zero "
            "is zero, so it cannot pass: give the margin as `{absolute: ...}`."
        )
        return replace(row, message=message)
    least = -definition.scale * unseen_share(
        comparison.users[0], two_sided_p_value(failing_z(evidence)) / 2
    )
    unit, size = (value, percent) if row.is_relative else (1.0, amount)
    least, most = least / unit, most / unit
    verdict = "pass" if most < row.margin else "inconclusive"
    conclusion = _CONCLUSIONS[verdict].format(size(row.margin))
    message = f"{found} that bounds the harm at {size(most)}{each}, {conclusion}."
    return replace(row, harm=0.0, harm_low=least, harm_high=most, verdict=verdict, message=message)


def _is_shifted(comparison: Comparison, checks: Sequence[CheckRow]) -> bool:
    denominator = comparison.metric.denominator
    is_significant = any(
        check.check_name == "denominator_shift" and check.status in ("note", "alert")
        for check in checks
    )
    if not (denominator and is_significant):
        return False
    return shifted_share(per_user(comparison, denominator)) >= LEAST_TRIMMED_SHARE


def _explain(metric: str, harm: Harm, trimmed: bool) -> str:
    size = percent if harm.is_relative else amount
    allowing = "Allowing for the change in its number of rows, the" if trimmed else "The"
    return (
        f"{metric} is {size(abs(harm.estimate))} {'worse' if harm.estimate > 0 else 'better'}. "
        f"{allowing} harm is from {size(harm.least, '+')} to {size(harm.most, '+')}, "
        f"{_CONCLUSIONS[harm.verdict].format(size(harm.margin))}."
    )
