"""Do a few extreme users carry a result?"""

from twyman.analysis.comparisons import Comparison, attempt
from twyman.analysis.evidence import Evidence
from twyman.checks.families import headlines, is_significant_today
from twyman.checks.rows import Reading, Readings, skipped
from twyman.checks.wording import amount, counted, moved, p_is, percent
from twyman.stats.effect import Effect
from twyman.stats.means import mean_effect
from twyman.stats.moments import Moments

LEAST_USERS = 100
# One user is noted with the large share of a variant's variance. Several are, if capping removes
# the joint share, and the most extreme has the small share and lies that many deviations out.
LARGE_SHARE, JOINT_SHARE, SMALL_SHARE, DEVIATIONS = 0.25, 0.5, 0.02, 5


def outliers(evidence: Evidence) -> Readings:
    readings: Readings = []
    for subject, comparison in headlines(evidence).items():
        if not comparison.metric.unbounded:
            continue
        if comparison.plain_effect and min(comparison.users) >= LEAST_USERS:
            readings.append((subject, _read(evidence, comparison, comparison.plain_effect)))
        else:
            reason = f"it needs an estimate from {LEAST_USERS} users in each variant"
            readings += skipped(reason, subject)
    return readings or skipped("no metric is an uncapped total, average or ratio")


def suspects(evidence: Evidence) -> set[str]:
    """The metrics of which this check may read the trial cap."""
    compared = [c for c in headlines(evidence).values() if c.metric.unbounded]
    return {c.metric.name for c in compared if _most_extreme(c)[0] > SMALL_SHARE}


def _most_extreme(c: Comparison, among: slice = slice(None)) -> tuple[float, float, int]:
    """One user's share of a variant's variance, their value and their variant."""
    variables = c.metric.unbounded[among]
    whole, shares = c.cohort.of_users(variables, c.metric.population), [(0.0, 0.0, 0)]
    for index, variable in enumerate(variables):
        for key in (0, c.variant_key):
            mean, squares = whole[key].mean[index], whole[key].cross[index, index]
            ends = c.cohort.extremes(variable, c.metric.population)[key]
            value = max(ends, key=lambda end: abs(end - mean))
            shares.append((float((value - mean) ** 2 / squares) if squares else 0.0, value, key))
    return max(shares)


def _read(evidence: Evidence, c: Comparison, plain: Effect) -> Reading:
    keys, population = (0, c.variant_key), c.metric.population
    share, value, key = _most_extreme(c)
    found = (
        f"The most extreme user in {evidence.analysis.variants[key]}, at {amount(value)}, supplies "
        f"{percent(share)} of the variance behind {c.metric.name}."
    )
    if not share > SMALL_SHARE:
        return Reading("pass", found, share)
    *outcomes, is_capped = c.metric.trial_cap
    whole = c.cohort.of_users(c.metric.unbounded, population)
    capped = c.cohort.of_users(outcomes, population)
    removed = max(
        1 - capped[arm].cross[index, index] / squares if squares else 0
        for arm in keys
        for index, squares in enumerate(whole[arm].cross.diagonal())
    )
    is_far_out = share > DEVIATIONS**2 / whole[key].users
    if share <= LARGE_SHARE and not (is_far_out and removed >= JOINT_SHARE):
        return Reading("pass", found, share)
    users = round(sum(c.cohort.totals(is_capped, population)[key] for key in keys))
    arms = [c.cohort.moments(outcomes, population, len(outcomes))[key] for key in keys]
    return Reading("note", f"{found} {_capping(evidence, c, plain, arms, users)}", share)


def _capping(
    evidence: Evidence, c: Comparison, plain: Effect, arms: list[Moments], users: int
) -> str:
    capped = attempt(lambda: mean_effect(arms, ratio=len(arms[0].mean) == 2))
    if not users or not isinstance(capped, Effect):
        return "A cap at the 99th percentile cannot say whether that matters: check that user."
    before, after = (
        is_significant_today(evidence, effect) and (1 if effect.effect > 0 else -1)
        for effect in (plain, capped)
    )
    trial = f"Capping {counted(users, 'user')} at the 99th percentile"
    if c.metric.unbounded[1:]:  # unlike `cap`, this also reins in a large denominator
        trial = f"Scaling down {counted(users, 'user')} to the 99th percentile of both totals"
    return (
        f"{trial} takes the plain result from "
        f"{moved(plain)} ({p_is(plain.p_value)}) to {moved(capped)} ({p_is(capped.p_value)}), "
        f"which {'leaves the conclusion as it is' if before == after else 'changes the conclusion'}"
        f". Filter out any bots{_remedy(c)}."
    )


def _remedy(c: Comparison) -> str:
    """A `cap` limits a ratio's numerator, or an average's mean for each user, and no more."""
    if c.metric.unbounded[1:]:
        above, below = (_most_extreme(c, slice(n, n + 1))[0] for n in range(2))
        if c.metric.shape.kind == "average" and below > above / 2:
            return ", or declare `decide_on: double` for the next experiment. No `cap` limits rows"
        if below > 2 * above:
            return ", since no `cap` limits a denominator"
    return ", or declare `cap: p99` for the next experiment"
