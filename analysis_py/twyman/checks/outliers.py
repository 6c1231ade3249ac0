"""Do a few extreme users carry a result?"""

from twyman.analysis.aggregates import Columns, Terms
from twyman.analysis.comparisons import Comparison, attempt
from twyman.analysis.evidence import Evidence
from twyman.checks.families import headlines, is_significant_today
from twyman.checks.rows import Reading, Readings, skipped
from twyman.checks.wording import amount, counted, moved, p_is, percent
from twyman.plan.diagnostics import CAPPED_TERMS, OUTCOME_VARIABLES, OUTLIERS, capped_variables
from twyman.stats.effect import Effect
from twyman.stats.means import mean_effect
from twyman.stats.moments import Moments

_TERMS = Terms(CAPPED_TERMS)
# Several users, none of them large alone, are noted when capping removes this share of variance.
LARGE_JOINT_SHARE = 0.5


def outliers(evidence: Evidence) -> Readings:
    listed = evidence.plan.sql.diagnostics["outliers"]["candidates"]
    candidates = {candidate["metric"]: number for number, candidate in enumerate(listed, 1)}
    readings: Readings = []
    for subject, comparison in headlines(evidence).items():
        if subject.metric not in candidates:
            continue
        if not comparison.plain_effect or min(comparison.users) < OUTLIERS["least_users"]:
            reason = f"it needs an estimate from {OUTLIERS['least_users']} users in each variant"
            readings += skipped(reason, subject)
            continue
        capped = evidence.aggregates.group(
            "capped_moments",
            analysis_key=evidence.analysis.key,
            candidate=candidates[subject.metric],
        )
        readings.append((subject, _read(evidence, comparison, comparison.plain_effect, capped)))
    return readings or skipped("no metric is an uncapped total, average or ratio")


def _read(evidence: Evidence, c: Comparison, plain: Effect, capped: Columns | None) -> Reading:
    keys, variables = (0, c.variant_key), capped_variables(c.metric)
    whole = c.cohort.moments(variables, c.metric.population)
    shares = [(0.0, 0.0, 0)]
    for index, variable in enumerate(variables):
        for key in keys:
            mean, squares = whole[key].mean[index], whole[key].cross[index, index]
            value = max(c.cohort.extremes(variable)[key], key=lambda end: abs(end - mean))
            shares.append((float((value - mean) ** 2 / squares) if squares else 0.0, value, key))
    share, value, key = max(shares)
    found = (
        f"The most extreme user in {evidence.analysis.variants[key]}, at {amount(value)}, supplies "
        f"{percent(share)} of the variance behind {c.metric.name}."
    )
    if capped is None:
        return Reading("pass", found, share)

    rows = [capped["variant_key"].tolist().index(key) for key in keys]
    arms = [_moments(capped, row, len(c.estimand.outcomes)) for row in rows]
    removed = max(
        1 - arm.cross[index, index] / whole[key].cross[index, index]
        for key, arm in zip(keys, arms, strict=True)
        for index in range(len(variables))
        if whole[key].cross[index, index]
    )
    if share <= OUTLIERS["large_share"] and removed < LARGE_JOINT_SHARE:
        return Reading("pass", found, share)
    users = int(capped["capped_users"][rows].sum())
    return Reading("note", f"{found} {_capping(evidence, plain, arms, users)}", share)


def _moments(capped: Columns, row: int, outcomes: int) -> Moments:
    shift = [capped["cap"][row], 0.0][:outcomes]
    return _TERMS.moments(capped["sums"][row], None, OUTCOME_VARIABLES[:outcomes], outcomes, shift)


def _capping(evidence: Evidence, plain: Effect, arms: list[Moments], users: int) -> str:
    capped = attempt(lambda: mean_effect(arms, ratio=len(arms[0].mean) == 2))
    if not users or not isinstance(capped, Effect):
        return "A cap at the 99th percentile cannot say whether that matters: check that user."
    before, after = (
        is_significant_today(evidence, effect) and (1 if effect.effect > 0 else -1)
        for effect in (plain, capped)
    )
    return (
        f"Capping {counted(users, 'user')} at the 99th percentile takes the plain result from "
        f"{moved(plain)} ({p_is(plain.p_value)}) to {moved(capped)} ({p_is(capped.p_value)}), "
        f"which {'leaves the conclusion as it is' if before == after else 'changes the conclusion'}"
        ". Filter out any bots, or declare `cap: p99` for the next experiment."
    )
