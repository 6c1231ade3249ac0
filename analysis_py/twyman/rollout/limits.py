"""The full rollout: with no control group left, guardrails are held to absolute limits."""

from twyman.analysis.evidence import Evidence
from twyman.checks.freshness import staleness
from twyman.definitions.rollout import FullRollout
from twyman.plan.estimands import MetricPlan
from twyman.rollout.verdict import Verdict
from twyman.stats.errors import NotEstimable
from twyman.stats.limits import mean_against_limit
from twyman.stats.tails import tail_beyond

# Two-sided, for each look. A version right at its limit is rolled back on one night in 200.
LOOK_ALPHA = 0.01


def judge_full(stage: FullRollout, evidence: Evidence) -> Verdict:
    alpha, sentences, states = LOOK_ALPHA / len(stage.limits), [], set()
    for name, limit in stage.limits.items():
        metric = evidence.plan.metrics[name]
        if metric.error:
            states.add("unclear")
            sentences.append(f"The SQL of {name} failed.")
            continue
        try:
            value, is_sure = _measure(metric, limit, alpha, evidence)
        except NotEstimable:
            states.add("unclear")
            sentences.append(f"{name} has too little data.")
            continue
        is_past = value > limit if metric.definition.better == "lower" else value < limit
        states.add("breached" if is_sure else "unclear" if is_past else "within")
        words = (
            "surely past" if is_sure else "past, though perhaps by chance," if is_past else "within"
        )
        sentences.append(f"{name} is {value:.4g}, {words} its limit of {limit:g}.")
    users, hours = evidence.everyone.users()[0], 24 * evidence.elapsed_days
    summary = f"{' '.join(sentences)} That is {users:,} users in the last {hours:.4g} hours."
    if "breached" in states:
        return Verdict("running", "roll_back", summary, users)
    if stale := staleness(evidence, evidence.plan.as_of_us):
        return Verdict("running", "hold", f"{stale[0].message} {summary}", users)
    return Verdict("running", "hold" if "unclear" in states else "advance", summary, users)


def _measure(
    metric: MetricPlan, limit: float, alpha: float, evidence: Evidence
) -> tuple[float, bool]:
    """The value, and whether it is surely on the bad side of the limit."""
    estimand, better = metric.deciding, metric.definition.better
    if estimand.level and metric.series:
        arm = evidence.everyone.quantile_arms(metric.series, estimand.level)[0]
        tail = tail_beyond(arm, limit, estimand.level, better, alpha)
        return arm.histogram.quantile(estimand.level), tail.interval.low > tail.allowed

    return mean_against_limit(
        evidence.everyone.moments(estimand.outcomes, metric.population)[0],
        limit,
        better,
        alpha,
        measured_users=evidence.measured_users(metric)[0],
        lowest=evidence.everyone.extremes(estimand.outcomes[0], metric.population)[0][0],
        unit=metric.definition.scale,
    )
