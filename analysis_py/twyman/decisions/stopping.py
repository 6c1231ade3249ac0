"""Follows each variant from look to look, to the first at which the rule ends it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from twyman.analysis.evidence import Evidence
from twyman.analysis.paths import Ending, Step, passing_score, steps_of
from twyman.checks.families import gain
from twyman.checks.novelty import novelty
from twyman.checks.ratios import denominator_shift
from twyman.checks.rows import CheckRow, Subject, to_rows
from twyman.decisions.guardrails import judge_guardrail, unproven
from twyman.decisions.rows import GuardrailRow
from twyman.stats.spending import Gate

# Far more lenient than an alert, because waiting costs little.
_SIGN_OF_FADING = 0.1


@dataclass
class Course:
    steps: list[Step] = field(default_factory=list)
    ending: Ending | None = None  # of the last step
    guardrails: list[GuardrailRow] = field(default_factory=list)  # at the ending
    holds: list[str] = field(default_factory=list)  # why a win at the last step did not ship

    @property
    def is_early(self) -> bool:
        return self.ending is not None and not self.steps[-1].look.is_complete


def follow(evidence: Evidence, checks: Sequence[CheckRow]) -> dict[str, Course]:
    """By variant; none without a stopping rule."""
    variants = evidence.analysis.variants[1:] if evidence.may_stop_early else []
    return {variant: _follow(evidence, variant, checks) for variant in variants}


def _follow(evidence: Evidence, variant: str, checks: Sequence[CheckRow]) -> Course:
    course, crossed = Course(), None
    passed: list[Gate] = []
    for step in steps_of(evidence, variant):
        if crossed and not step.gate.is_open:  # a win that is held back needs no more alpha
            step = step._replace(gate=step.gate._replace(high=crossed))
        course.steps.append(step)
        course.holds = []
        if not (step.is_win or step.is_futile or step.look is evidence):
            passed.append(step.gate)
            continue
        guardrails = _guardrails(evidence, step.look, variant, checks)
        if step.is_win and step.look is not evidence:
            course.holds = [*_fading(step), *unproven(guardrails)]
        if course.holds:
            # No score would have shipped by now, so these looks have not chosen the estimate.
            crossed, passed = step.gate.high, []
            continue
        course.ending, course.guardrails = Ending.after(passed, step), guardrails
        break
    return course


def _guardrails(
    evidence: Evidence, look: Evidence, variant: str, checks: Sequence[CheckRow]
) -> list[GuardrailRow]:
    guardrails = evidence.analysis.experiment.guardrails
    if guardrails and look is not evidence:
        shifts = to_rows(look.analysis.experiment_id, "denominator_shift", denominator_shift(look))
        checks = [*shifts, *(c for c in checks if c.check_name != "denominator_shift")]
    return [
        judge_guardrail(
            replace(look, passing_score=passing_score(evidence, look, metric, variant)),
            look.headlines[metric, variant],
            guardrail,
            checks,
        )
        for metric, guardrail in guardrails.items()
    ]


def _fading(step: Step) -> list[str]:
    primary = step.primary
    found = dict(novelty(step.look)).get(Subject(primary.metric.name, primary.variant))
    if not found or found.p_value is None or found.p_value >= _SIGN_OF_FADING:
        return []
    return ["But the gain may be fading."] if gain(primary, found.statistic or 0.0) < 0 else []
