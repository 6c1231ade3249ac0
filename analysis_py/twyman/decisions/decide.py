"""The first decision that applies to each variant, with its reason."""

from collections.abc import Sequence
from dataclasses import dataclass

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.analysis.results import ResultRow
from twyman.checks.families import gain
from twyman.checks.margins import valid_z
from twyman.checks.rows import CheckRow
from twyman.checks.trust import Trust, is_experiment_wide
from twyman.checks.wording import amount, change, moved, p_is, percent
from twyman.decisions.quotes import findings_on, quotes
from twyman.decisions.rows import DecisionRow, GuardrailRow
from twyman.plan.clock import from_micros
from twyman.stats.effect import Effect, Interval
from twyman.stats.errors import NotEstimable
from twyman.stats.guardrails import harm


@dataclass(frozen=True)
class _Case:
    """All that bears on one variant."""

    evidence: Evidence
    primary: Comparison | None
    result: ResultRow | None
    guardrails: list[GuardrailRow]
    findings: list[CheckRow]  # alerts and notes
    doubts: list[CheckRow]  # the alerts that leave nothing to decide on


def decide(
    evidence: Evidence,
    results: Sequence[ResultRow],
    checks: Sequence[CheckRow],
    guardrails: Sequence[GuardrailRow],
) -> list[DecisionRow]:
    analysis, trust, rows = evidence.analysis, Trust(checks), []
    primary_results = {
        r.variant: r
        for r in results
        if r.role == "primary" and r.is_deciding and r.segment == "all"
    }
    for variant in analysis.variants[1:]:
        primary = evidence.headlines.get((analysis.experiment.primary or "", variant))
        case = _Case(
            evidence,
            primary,
            primary_results.get(variant),
            [guardrail for guardrail in guardrails if guardrail.variant == variant],
            findings_on(variant, checks),
            trust.failures(analysis.watched)
            or (trust.doubts(primary) if primary else trust.experiment_wide),
        )
        decision, reason = _first_that_applies(case)
        reason = " ".join([reason, *quotes(case.findings, case.doubts, analysis.watched)])
        rows.append(DecisionRow(analysis.experiment_id, variant, decision, reason))
    return rows


def _first_that_applies(case: _Case) -> tuple[str, str]:
    evidence = case.evidence
    if failed := [row.message for row in case.guardrails if row.verdict == "fail"]:
        return "roll_back", " ".join(["A guardrail is breached.", *failed])
    if case.doubts:
        is_wide = any(map(is_experiment_wide, case.doubts))
        spoilt = "No result can" if is_wide else "The primary metric cannot"
        if case.doubts[0].check_name == "metric_error":
            spoilt = "A metric that decides has failed, so no decision can"
        return "untrustworthy", f"{spoilt} be trusted."
    if not evidence.has_started:
        start = from_micros(evidence.analysis.starts_us)
        return "keep_running", f"The experiment starts on {start:%Y-%m-%d}."
    if not evidence.is_complete:
        end = from_micros(evidence.analysis.complete_us)
        return "keep_running", f"Results are final on {end:%Y-%m-%d}, however they look before."
    if missing := _missing_plan(case):
        return "inconclusive", " ".join(missing)
    assert case.primary and case.result
    return _judge_primary(case, case.primary, case.result)


def _missing_plan(case: _Case) -> list[str]:
    missing = []
    is_uneven = any(check.check_name == "sample_ratio" for check in case.findings)
    if is_uneven and case.evidence.analysis.weights is None:
        missing.append(
            "The split is uneven, and without planned weights that may be a fault: give them "
            "under `variants`."
        )
    if case.primary is None:
        missing.append("There is no primary metric: name the one that decides, as `primary`.")
    return missing


def _judge_primary(case: _Case, primary: Comparison, result: ResultRow) -> tuple[str, str]:
    effect, name, mde = primary.adjusted, result.metric, case.evidence.analysis.experiment.mde
    if isinstance(effect, NotEstimable):
        return "inconclusive", f"{name} has no estimate: {effect.message}."
    lifts, figures = _figures(case.evidence, effect, result)

    improves = result.is_significant and gain(primary, effect.effect) > 0
    obstacles = _obstacles(case, primary)
    if improves and not obstacles:
        guardrails = ", and every guardrail passes" if case.guardrails else ""
        unseen = [row.message for row in case.guardrails if _has_no_estimate(case, row)]
        return "ship", " ".join([f"{name} improved: {figures}{guardrails}.", *unseen])
    if result.is_significant and not improves:
        return "do_not_ship", f"{name} got worse: {figures}."
    found = f"{name} {'improved' if improves else 'did not change significantly'}: {figures}."
    if mde and lifts and -harm(lifts, primary.metric.definition.better).low < mde:
        rest = obstacles if improves else []
        return "do_not_ship", " ".join([found, f"A gain of {percent(mde)} is ruled out.", *rest])
    if improves:
        return "inconclusive", " ".join([found, *obstacles])
    if mde:
        return "inconclusive", f"{found} A gain of {percent(mde)} is still possible."
    return "inconclusive", f"{found} Set `mde`, so that a worthwhile gain can be ruled out."


def _figures(evidence: Evidence, effect: Effect, result: ResultRow) -> tuple[Interval | None, str]:
    """The lift's interval that agrees with the corrected p-value, and both in words."""
    corrected = result.corrected_p_value or 0.0
    compared = sum(c.role == "primary" and bool(c.effect) for c in evidence.headlines.values())
    divisor = float(compared)
    if result.is_significant and (alone := evidence.valid_p_value(effect)):
        divisor = corrected / alone  # Holm's later steps ask less than the first
    z = valid_z(evidence, evidence.settings.alpha / divisor)
    lifts = effect.lift_interval(z=z)
    low, high = map(change, lifts) if lifts else (amount(x, "+") for x in effect.interval(z=z))
    correction = f", both corrected for {compared} comparisons" if compared > 1 else ""
    return lifts, f"{moved(effect)} ({low} to {high}, {p_is(corrected)}{correction})"


def _has_no_estimate(case: _Case, guardrail: GuardrailRow) -> bool:
    return case.evidence.headlines[guardrail.metric, guardrail.variant].effect is None


def _obstacles(case: _Case, primary: Comparison) -> list[str]:
    """What keeps an improvement from shipping."""
    is_fading = any(
        (check.check_name, check.status, check.metric) == ("novelty", "alert", primary.metric.name)
        and gain(primary, check.statistic or 0.0) < 0
        for check in case.findings
    )
    unproven = [row.message for row in case.guardrails if row.verdict != "pass"]
    return [
        *(["But the gain fades."] if is_fading else []),
        *(["But not every guardrail passes.", *unproven] if unproven else []),
    ]
