"""One experiment's rows in the result tables, from the evidence of its stages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from twyman.analysis.curves import quantile_rows
from twyman.analysis.daily import daily_rows
from twyman.analysis.evidence import Evidence
from twyman.analysis.overview import overview_row
from twyman.analysis.results import ResultRow, result_rows
from twyman.analysis.tenure import tenure_rows
from twyman.checks.rows import CheckRow
from twyman.checks.trust import Trust
from twyman.decisions.decide import decide
from twyman.decisions.guardrails import judge_guardrails
from twyman.decisions.rows import DecisionRow, GuardrailRow
from twyman.rollout.canary import judge_canary, with_tail_tests
from twyman.rollout.stages import judge_ab
from twyman.rollout.verdict import Verdict


class _Judged(NamedTuple):
    evidence: Evidence
    checks: list[CheckRow]
    results: list[ResultRow]
    guardrails: list[GuardrailRow]
    decisions: list[DecisionRow]
    verdict: Verdict


def experiment_rows(
    stages: Sequence[Evidence], checks: Mapping[int, list[CheckRow]]
) -> tuple[list[Any], dict[str, Verdict]]:
    """The rows of the latest stage that has users, and each stage's verdict. Stages never pool."""
    judged = [_judge(evidence, checks[evidence.analysis.key]) for evidence in stages]
    first = judged[0]
    shown = next(
        (stage for stage in reversed(judged) if any(stage.evidence.everyone.users())), first
    )
    decisions = shown.decisions
    if first.evidence.analysis.stage == "canary" and (
        shown is first or first.verdict.decision == "roll_back"
    ):
        decisions = [_canary_decision(first)]
    earlier_ratios = [
        replace(check, message=f"In the canary: {check.message}")
        for check in first.checks
        if shown is not first and check.check_name == "sample_ratio"
    ]
    rows = [
        overview_row(shown.evidence, Trust(shown.checks).in_experiment),
        *shown.results,
        *shown.checks,
        *earlier_ratios,
        *shown.guardrails,
        *decisions,
        *daily_rows(shown.evidence),
        *tenure_rows(shown.evidence),
        *quantile_rows(shown.evidence),
    ]
    return rows, {stage.evidence.analysis.stage: stage.verdict for stage in judged}


def _judge(evidence: Evidence, checks: list[CheckRow]) -> _Judged:
    results = result_rows(evidence, Trust(checks).in_result)
    guardrails = judge_guardrails(evidence, checks)
    if evidence.analysis.stage == "canary":
        guardrails = with_tail_tests(evidence, guardrails)
        return _Judged(
            evidence, checks, results, guardrails, [], judge_canary(evidence, checks, guardrails)
        )
    decisions = decide(evidence, results, checks, guardrails)
    verdict = judge_ab(evidence, decisions[0])
    return _Judged(evidence, checks, results, guardrails, decisions, verdict)


def _canary_decision(canary: _Judged) -> DecisionRow:
    analysis, verdict = canary.evidence.analysis, canary.verdict
    whole = canary.evidence.plan.definitions.experiments[analysis.experiment_id]
    decision = "keep_running"
    if verdict.decision == "roll_back":
        decision = "roll_back"
    elif not Trust(canary.checks).in_experiment:
        decision = "untrustworthy"
    elif verdict.decision == "advance" and not whole.has_ab:
        decision = "inconclusive"  # safe to go on, but no benefit was measured
    return DecisionRow(
        analysis.experiment_id, analysis.variants[1], decision, f"In the canary: {verdict.evidence}"
    )
