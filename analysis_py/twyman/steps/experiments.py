"""One experiment's rows in the result tables, from the evidence of its stages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from twyman.analysis.curves import quantile_rows
from twyman.analysis.daily import daily_rows
from twyman.analysis.evidence import Evidence
from twyman.analysis.overview import ended_at, overview_row
from twyman.analysis.results import ResultRow, as_ended, result_rows
from twyman.analysis.tenure import tenure_rows
from twyman.checks.rows import CheckRow
from twyman.checks.trust import Trust
from twyman.decisions.decide import decide
from twyman.decisions.guardrails import judge_guardrails
from twyman.decisions.outlook import with_outlook
from twyman.decisions.rows import DecisionRow, GuardrailRow
from twyman.decisions.stopping import Course, follow
from twyman.rollout.canary import canary_decision, judge_canary, with_tail_tests
from twyman.rollout.stages import judge_ab
from twyman.rollout.verdict import Verdict
from twyman.steps.glossary import metric_rows


class _Judged(NamedTuple):
    evidence: Evidence
    checks: list[CheckRow]
    results: list[ResultRow]
    guardrails: list[GuardrailRow]
    decisions: list[DecisionRow]
    verdict: Verdict
    courses: dict[str, Course]

    @property
    def stop(self) -> Evidence | None:
        """The last look, once every variant has stopped early, and nothing casts doubt on that."""
        is_decided = all(
            row.decision in ("ship", "do_not_ship", "roll_back") for row in self.decisions
        )
        if not (is_decided and self.courses and all(c.is_early for c in self.courses.values())):
            return None
        return max((c.steps[-1].look for c in self.courses.values()), key=lambda e: e.elapsed_days)


class Conclusions(BaseModel):
    """What the comparisons alone say. Other stages can overrule it on any later day."""

    decisions: list[DecisionRow]
    verdicts: dict[str, Verdict]
    has_stopped: bool = False


def experiment_rows(
    stages: Sequence[Evidence], checks: Mapping[int, list[CheckRow]]
) -> tuple[list[Any], Conclusions]:
    """The rows of the latest stage that has users. Stages never pool."""
    judged = [_judge(evidence, checks[evidence.analysis.key]) for evidence in stages]
    first, with_users = judged[0], [j for j in judged if any(j.evidence.everyone.users())]
    shown = with_users[-1] if with_users else first
    earlier_ratios = [
        replace(check, message=f"In the canary: {check.message}")
        for check in first.checks
        if shown is not first and check.check_name == "sample_ratio"
    ]
    analysis, known = shown.evidence.analysis, shown.evidence.plan.definitions.known_metrics
    overview = overview_row(shown.evidence, Trust(shown.checks).in_experiment)
    if stop := shown.stop:
        overview = ended_at(overview, stop)
    steps = [step for course in shown.courses.values() for step in course.steps]
    rows = [
        *metric_rows(analysis.experiment_id, analysis.roles, known),
        overview,
        *shown.results,
        *shown.checks,
        *earlier_ratios,
        *shown.guardrails,
        *daily_rows(shown.evidence, steps),
        *tenure_rows(shown.evidence),
        *quantile_rows(shown.evidence),
    ]
    verdicts: dict[str, Verdict] = {j.evidence.analysis.stage: j.verdict for j in judged}
    day = overview.mde_reached_on if shown is judged[-1] else None
    decisions = [with_outlook(row, shown.evidence, day) for row in shown.decisions]
    return rows, Conclusions(decisions=decisions, verdicts=verdicts, has_stopped=bool(stop))


def _judge(evidence: Evidence, checks: list[CheckRow]) -> _Judged:
    results = result_rows(evidence, Trust(checks).in_result)
    guardrails = judge_guardrails(evidence, checks)
    courses = follow(evidence, checks)
    results = [_result_then(evidence, row, courses.get(row.variant)) for row in results]
    guardrails = [_guardrail_then(row, courses.get(row.variant)) for row in guardrails]
    if evidence.analysis.stage == "canary":
        guardrails = with_tail_tests(evidence, guardrails)
        verdict = judge_canary(evidence, checks, guardrails)
        decisions = [canary_decision(evidence, checks, verdict)]
    else:
        decisions = decide(evidence, results, checks, guardrails, courses)
        verdict = judge_ab(evidence, decisions[0])
    return _Judged(evidence, checks, results, guardrails, decisions, verdict, courses)


def _result_then(evidence: Evidence, row: ResultRow, course: Course | None) -> ResultRow:
    is_watched = row.is_deciding and row.segment == "all" and row.role != "secondary"
    if not (course and course.ending and is_watched):
        return row
    return as_ended(evidence, row, course.steps[-1].look, course.ending)


def _guardrail_then(row: GuardrailRow, course: Course | None) -> GuardrailRow:
    """As at the variant's ending, unless later data prove a breach."""
    ended = course.guardrails if course and row.verdict != "fail" else []
    return next((then for then in ended if then.metric == row.metric), row)
