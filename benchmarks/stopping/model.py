"""Users who arrive at a slowing pace and order at their own rates, and what the rule should save.

    python -m benchmarks.stopping.model [--users N]

They order within an hour for `conversion`, and else until the end. The `mde` is the one for which
28 days are the longest run, without covariates. Both the rule and the fixed tests adjust for the
time left, as the pipeline does. Lengths are by numerical integration.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import typer
from scipy.optimize import brentq
from scipy.special import ndtri

from twyman.stats.spending import Look, Rule, exits, turnover

USERS, DAYS, DAILY_RATE = 10_000, 28, 0.05
LOOKS = np.arange(7, DAYS + 1)
RULE, CRITICAL = Rule.of(0.05, 0.8, 2, 1.0, LOOKS[0], DAYS), -ndtri(0.025)


class Expected(NamedTuple):
    mde: float
    false_wins: float
    days_without_effect: float
    user_days_without_effect: float
    power: float
    days_at_mde: float
    user_days_at_mde: float
    fixed_as_planned: float  # days for 80% power at a lift of `mde`
    fixed_of_equal_power: float  # differs where the lift is larger before day 28


def arrivals(rng: np.random.Generator, metric: str, users: int) -> tuple[np.ndarray, ...]:
    """Each user's day of entry, days in which to order, and expected orders."""
    entered, keenness = DAYS * rng.random(users) ** 1.5, rng.gamma(2, 0.5, users)
    if metric == "conversion":
        return entered, np.full(users, 1 / 24), 0.4 * keenness
    return entered, DAYS - entered, DAILY_RATE * (DAYS - entered) * keenness


def user_days(days: Any) -> Any:
    """Up to a constant factor."""
    return days ** (1 + 1 / 1.5)


def design(metric: str, users: int) -> tuple[float, float]:
    """The `mde`, and the factor on the rate of orders that gives it."""
    before, noise = _arm(metric, users, 1, DAYS, is_adjusted=False)

    def score(factor: float) -> float:
        after, more_noise = _arm(metric, users, factor, DAYS, is_adjusted=False)
        return (after - before) / np.sqrt(noise + more_noise)

    factor = brentq(lambda factor: score(factor) - RULE.drift, 1, 5)
    return _arm(metric, users, factor, DAYS)[0] / before - 1, factor


def expected(metric: str, users: int) -> Expected:
    (mde, factor), outcomes = design(metric, users), []
    arms = [np.transpose([_arm(metric, users, own, day) for day in LOOKS]) for own in (1, factor)]
    before, noise = arms[0]
    for own, (after, more_noise) in zip((1, factor), arms, strict=True):
        errors = np.sqrt(noise + more_noise)
        scores, informations = (
            (after - before) / errors,
            ((before + after) / (2 + mde) / errors) ** 2,
        )
        turnovers = np.cumprod([_turnover(metric, (1, own), day) for day in LOOKS])
        looks = map(Look, LOOKS, informations, np.ones(len(LOOKS)), turnovers)
        gates = RULE._replace(mde=mde).gates(looks)
        means = [g.unhurried._replace(information=z**2) for g, z in zip(gates, scores, strict=True)]
        wins, losses = exits(means, 1.0).T
        ends = wins + losses
        ends[-1] += 1 - ends.sum()  # short of the planned information, some cross no boundary
        outcomes += [wins.sum(), ends @ LOOKS, ends @ user_days(LOOKS)]
    planned = np.interp(CRITICAL + ndtri(0.8), mde * before / errors, LOOKS)
    equal = np.interp(CRITICAL + ndtri(outcomes[3]), scores, LOOKS)
    return Expected(mde, *outcomes, planned, equal)


def _turnover(metric: str, factors: tuple[float, float], day: int) -> float:
    if metric == "orders":
        return 1.0
    entered, days, orders = arrivals(np.random.default_rng(0), metric, 20_000)
    waiting = np.exp(-np.outer(factors, orders * np.clip((day - entered) / days, 0, 1)))
    return turnover(*(waiting[:, entered < by].mean() for by in (day, day - 1)))


def _arm(
    metric: str, users: int, factor: float, day: int, is_adjusted: bool = True
) -> tuple[float, float]:
    """The mean of half of the users by that day, and its variance."""
    entered, days, orders = arrivals(np.random.default_rng(0), metric, 200_000)
    left = (day - entered)[is_in := entered < day]
    rates = factor * orders[is_in] * np.minimum(left / days[is_in], 1)
    means = rates if metric == "orders" else 1 - np.exp(-rates)
    noise = means if metric == "orders" else means * (1 - means)
    variance = (
        noise.mean() + means.var() - is_adjusted * np.cov(means, left)[0, 1] ** 2 / left.var()
    )
    return means.mean(), variance / (is_in.mean() * users / 2)


def main(users: int = USERS) -> None:
    metrics = "conversion", "orders", "ever_ordered"
    table = pd.DataFrame([expected(metric, users) for metric in metrics], metrics)
    for name in ("without_effect", "at_mde"):
        table[f"length_{name}"] = table[f"days_{name}"] / table.fixed_of_equal_power
        table[f"user_days_{name}"] /= user_days(table.fixed_of_equal_power)
    print(table.T.round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
