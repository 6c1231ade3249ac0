"""The rows of `experiment_rollouts`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import ClassVar

from twyman.analysis.aggregates import Aggregates
from twyman.analysis.evidence import Evidence
from twyman.decisions.rows import DecisionRow
from twyman.plan.analyses import full_rollout_starts_us
from twyman.plan.clock import from_micros
from twyman.plan.model import Plan
from twyman.rollout.gates import judge_offline, judge_shadow, score_change
from twyman.rollout.limits import judge_full
from twyman.rollout.verdict import Decision, Status, Verdict

_NO_SPAN = (None, None)
_AB_DECISIONS: dict[str, Decision] = {
    "ship": "advance",
    "roll_back": "roll_back",
    "do_not_ship": "roll_back",
}


@dataclass
class RolloutRow:
    table: ClassVar[str] = "rollouts"

    experiment_id: str
    stage_number: int
    stage: str
    started_at: datetime | None
    ends_at: datetime | None
    status: str
    decision: str
    evidence: str
    users: int | None
    statistic: float | None
    p_value: float | None
    is_current: bool = False


def judge_ab(evidence: Evidence, decision: DecisionRow) -> Verdict:
    if not evidence.has_started:
        return Verdict("upcoming", "hold", "The A/B stage has not started.", 0)
    status: Status = "finished" if evidence.is_complete else "running"
    step = _AB_DECISIONS.get(decision.decision, "hold")
    words = " ".join([decision.reason, *_grades(evidence)])
    return Verdict(status, step, words, sum(evidence.everyone.users()))


def _grades(evidence: Evidence) -> Iterator[str]:
    review = evidence.analysis.experiment.review
    for comparison in evidence.headlines.values():
        graded = review and review.grades == getattr(comparison.metric.definition, "of", "")
        before, after = comparison.plain.control_value, comparison.plain.variant_value
        if graded and before is not None and after is not None:
            yield (
                f"Reviewers' {comparison.metric.name}: {before:.3g} in control and {after:.3g} in "
                f"the new version, over {sum(comparison.users)} users."
            )


def rollout_rows(
    plan: Plan,
    experiment_id: str,
    compared: Mapping[str, Verdict],
    full: Evidence | None,
    aggregates: Aggregates,
) -> list[RolloutRow]:
    """`compared` has the verdicts of the canary and A/B stages, which may be stored ones."""
    experiment, alpha = plan.definitions.experiments[experiment_id], plan.definitions.settings.alpha
    stages = experiment.stages
    if stages is None:
        return []
    counts = [
        row for row in aggregates.rows("evaluation_counts") if row["experiment_id"] == experiment_id
    ]
    offline, shadow = (
        [row for row in counts if row["stage"] == name] for name in ("offline", "shadow")
    )
    spans: dict[str, tuple[datetime | None, datetime | None]] = {
        a.stage: (from_micros(a.starts_us), from_micros(a.ends_us))
        for a in plan.analyses
        if a.experiment_id == experiment_id and a.is_comparison
    }
    verdicts: dict[str, Verdict | None] = {
        "offline": judge_offline(stages.offline, offline, alpha) if stages.offline else None,
        "shadow": judge_shadow(stages.shadow, shadow, alpha) if stages.shadow else None,
        "canary": compared.get("canary"),
        "ab": compared.get("ab") or Verdict("skipped", "advance", f"Skipped: {stages.skip_ab}"),
    }
    if offline and experiment.review and (ab := compared.get("ab")):
        verdicts["ab"] = ab._replace(evidence=f"{ab.evidence} Offline, {score_change(offline)}.")
    if stages.full:
        zone = plan.definitions.settings.timezone
        spans["full"] = from_micros(full_rollout_starts_us(experiment, zone)), None
        verdicts["full"] = Verdict("upcoming", "hold", "The full rollout has not started.", 0)
        # After a rollback, the active users are on some other version.
        if full and not any(v and v.decision == "roll_back" for v in verdicts.values()):
            verdicts["full"] = judge_full(stages.full, full)
    rows = [
        RolloutRow(experiment_id, number, stage, *spans.get(stage, _NO_SPAN), **verdict._asdict())
        for number, (stage, verdict) in enumerate(verdicts.items(), 1)
        if verdict
    ]
    _mark_current(rows)
    return rows


def overruled(decision: DecisionRow, stages: Sequence[RolloutRow]) -> DecisionRow:
    """No one should read `ship` while another stage says to roll back."""
    for row in stages:
        if row.is_current and row.decision == "roll_back" and row.stage != "ab":
            reason = f"In the {row.stage} stage: {row.evidence}"
            return replace(decision, decision="roll_back", reason=reason)
    return decision


def _mark_current(rows: Sequence[RolloutRow]) -> None:
    """The first stage that says roll back, or else the first that holds, or else the last."""
    blocking = [row for step in ("roll_back", "hold") for row in rows if row.decision == step]
    current = blocking[0] if blocking else rows[-1]
    current.is_current = True
    for row in rows:
        # The calendar moves on whatever was decided, but no stage advances past a blocked one.
        if row.stage_number > current.stage_number and row.decision != "roll_back":
            row.decision = "hold"
            blocked = f"Blocked by the {current.stage} stage."
            is_over = row.status == "finished" or current.decision == "roll_back"
            if is_over and row.status != "skipped" and not row.users:
                row.status, row.evidence = "not_run", blocked
            else:
                row.evidence = f"{blocked} {row.evidence}"
