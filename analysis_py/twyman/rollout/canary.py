"""The canary: a few users for a few days, judged on guardrails alone."""

from collections.abc import Sequence
from dataclasses import replace

from twyman.analysis.evidence import Evidence
from twyman.checks.margins import failing_z
from twyman.checks.rows import CheckRow
from twyman.checks.trust import Trust
from twyman.checks.wording import amount, change
from twyman.decisions.guardrails import doubts_on
from twyman.decisions.quotes import findings_on, quotes
from twyman.decisions.rows import DecisionRow, GuardrailRow
from twyman.rollout.verdict import Decision, Status, Verdict
from twyman.stats.effect import two_sided_p_value
from twyman.stats.errors import NotEstimable
from twyman.stats.tails import tail_beyond


def with_tail_tests(evidence: Evidence, guardrails: Sequence[GuardrailRow]) -> list[GuardrailRow]:
    """Judges again each quantile that has too few users for a bounded interval."""
    return [_tail_test(evidence, row) or row for row in guardrails]


def _tail_test(evidence: Evidence, row: GuardrailRow) -> GuardrailRow | None:
    metric = evidence.plan.metrics[row.metric]
    level, better = metric.deciding.level, metric.definition.better
    is_bounded = row.harm_high is not None and row.harm_high < float("inf")
    if not (level and metric.series) or is_bounded or row.verdict == "fail":
        return None
    control, canary = evidence.everyone.quantile_arms(metric.series, level)
    if not control.histogram.rows:
        return None
    standard = control.histogram.quantile(level)
    slack = row.margin * (abs(standard) if row.is_relative else 1)
    limit = standard + slack if better == "lower" else standard - slack
    alpha = evidence.settings.alpha
    watching = two_sided_p_value(failing_z(evidence))
    try:
        strict, usual = (
            tail_beyond(canary, limit, level, better, a, control) for a in (watching, 2 * alpha)
        )
    except NotEstimable:
        return None
    verdict = "pass" if usual.interval.high < usual.allowed else "inconclusive"
    seen = canary.histogram.quantile(level)
    lift = f" ({change(seen / standard - 1)})" if standard > 0 else ""
    message = (
        f"{row.metric} went from {amount(standard)} to {amount(seen)}{lift}: {usual.share:.1%} of "
        f"the canary's rows are past {amount(limit)} (control's value and the margin), "
        f"where {100 * usual.allowed:.3g}% may be."
    )
    if strict.interval.low > strict.allowed:
        return replace(row, verdict="fail", message=message)
    message += f" A share of up to {usual.interval.high:.1%} is not excluded."
    return replace(row, verdict=verdict, message=message)


def judge_canary(
    evidence: Evidence, checks: Sequence[CheckRow], guardrails: Sequence[GuardrailRow]
) -> Verdict:
    if not evidence.has_started:
        return Verdict("upcoming", "hold", "The canary has not started.", 0)
    status: Status = "finished" if evidence.is_complete else "running"
    users = evidence.everyone.users()
    size = f"{users[1]:,} users have the new version, against {users[0]:,}."

    def verdict(decision: Decision, words: str) -> Verdict:
        return Verdict(status, decision, f"{words} {size}", sum(users))

    if failed := [row.message for row in guardrails if row.verdict == "fail"]:
        return verdict("roll_back", " ".join(failed))
    if alerts := Trust(checks).experiment_wide:
        return verdict("hold", " ".join(alert.message for alert in alerts))
    comparisons = [evidence.headlines[row.metric, row.variant] for row in guardrails]
    if alerts := [alert for one in comparisons for alert in doubts_on(one, checks)]:
        return verdict("hold", " ".join(alert.message for alert in alerts))
    if unseen := [row.metric for row in guardrails if not _has_data(evidence, row)]:
        return verdict("hold", f"There are no data yet on {', '.join(unseen)}.")
    doubts = " ".join(_not_excluded(row) for row in guardrails)
    if not evidence.is_complete:
        return verdict("hold", f"No guardrail has failed, but the time is not up. {doubts}")
    return verdict("advance", f"The time is up and no guardrail failed. {doubts}")


def canary_decision(
    evidence: Evidence, checks: Sequence[CheckRow], verdict: Verdict
) -> DecisionRow:
    """The experiment's decision while the canary is the latest stage with users."""
    name, decision = evidence.analysis.experiment_id, "keep_running"
    if verdict.decision == "roll_back":
        decision = "roll_back"
    elif not Trust(checks).in_experiment or Trust(checks).failures(evidence.analysis.watched):
        decision = "untrustworthy"
    elif verdict.decision == "advance" and not evidence.plan.definitions.experiments[name].has_ab:
        decision = "inconclusive"  # safe to go on, but no benefit was measured
    variant, guardrails = evidence.analysis.variants[1], evidence.analysis.experiment.guardrails
    # A canary is meant to be small and short, so notes that say so tell nothing.
    alerts = [check for check in findings_on(variant, checks) if check.status == "alert"]
    unsaid = [alert for alert in alerts if alert.message not in verdict.evidence]
    sentences = [f"In the canary stage: {verdict.evidence}", *quotes(unsaid, [], list(guardrails))]
    return DecisionRow(name, variant, decision, " ".join(sentences))


def _has_data(evidence: Evidence, row: GuardrailRow) -> bool:
    comparison = evidence.headlines[row.metric, row.variant]
    has_values = comparison.plain.effect is not None
    return has_values and min(evidence.measured_users(comparison.metric)) >= 2


def _not_excluded(row: GuardrailRow) -> str:
    if row.harm_high is None or row.harm_high == float("inf"):
        return row.message
    if row.harm_high <= 0:
        return f"Any harm to {row.metric} is excluded."
    harm = f"{row.harm_high:.1%}" if row.is_relative else f"{row.harm_high:.3g}"
    return f"Harm of up to {harm} to {row.metric} is not excluded."
