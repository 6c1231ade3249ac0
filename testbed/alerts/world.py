"""Simulated users of one experiment with 20 metrics and 5 segmentations, day by day."""

from dataclasses import dataclass
from typing import Any

import numpy as np

START, DAYS = "2026-03-02", 7
SEGMENT_LEVELS = {f"segment_{levels}": levels for levels in (2, 3, 4, 5, 6)}
PRIMARY, GUARDRAIL = "count_0", "ratio_0"
# Events per day, for a user of average activity.
COUNT_RATES = (1.0, 0.3, 0.6, 1.5, 3.0)
FLAG_RATES = (0.03, 0.08, 0.15, 0.3)
SPENDS, RATIOS, AVERAGES = 4, 3, 3
STEPS = ("look", "cart", "buy")


@dataclass(frozen=True)
class Fault:
    """What treatment does. Multipliers, except where a comment says otherwise."""

    users: int = 4000
    kept_users: float = 1.0  # a probability
    kept_on_one_day: float = 1.0  # a probability
    in_two_variants: float = 0.003  # a share of all users
    lost_events: float = 0.01  # a probability; control's is 0.01
    relabelled: float = 0.0  # the share of one segment that moves to another
    primary: float = 1.0
    primary_before_too: float = 1.0
    primary_in_one_segment: float = 1.0
    primary_on_first_days: float = 1.0
    primary_with_neighbour: float = 1.0
    pages: float = 1.0  # extra pages have no clicks
    clicks: float = 1.0
    heavy_users_clicks: float = 1.0
    carts: float = 1.0
    bots: int = 0  # each with 200 primary events a day


@dataclass(frozen=True)
class World:
    """Amounts have a row per user. Column 0 is the pre-period; the rest are days since exposure."""

    variant: np.ndarray
    exposure_day: np.ndarray
    neighbour_variant: np.ndarray
    segments: list[np.ndarray]
    users_in_two_variants: np.ndarray  # by day
    amounts: dict[str, np.ndarray]


def metric_definitions() -> tuple[dict[str, Any], list[str]]:
    """The metrics, over a fact table with one column for each amount, and the 20 that are shown."""

    def total(kind: str, column: str) -> dict[str, Any]:
        return {"type": kind, "of": "activity", "value": column}

    shown = {f"count_{i}": total("sum", f"count_{i}") for i in range(len(COUNT_RATES))}
    shown |= {f"flag_{i}": total("proportion", f"flag_{i}") for i in range(len(FLAG_RATES))}
    for i in range(SPENDS):
        shown[f"spend_{i}"] = total("sum", f"spend_{i}") | ({"cap": "p99"} if i % 2 else {})
    shown |= {f"average_{i}": total("average", f"average_{i}") for i in range(AVERAGES)}
    shown["funnel"] = {"type": "funnel", "steps": list(STEPS)}
    parts = {}
    for name in (f"ratio_{i}" for i in range(RATIOS)):
        shown[name] = {"type": "ratio", "numerator": f"{name}_y", "denominator": f"{name}_d"}
        parts |= {f"{name}_y": total("sum", name), f"{name}_d": total("sum", f"{name}_rows")}
    return shown | parts, list(shown)


def simulate(rng: np.random.Generator, fault: Fault) -> World:
    variant, day = rng.integers(2, size=fault.users), rng.integers(DAYS, size=fault.users)
    kept = fault.kept_users * np.where(day == 3, fault.kept_on_one_day, 1)
    stays = (variant == 0) | (rng.random(fault.users) < kept)
    variant, day = variant[stays], day[stays]
    users, treated = len(variant), variant == 1
    neighbour = rng.integers(2, size=users)
    segments = [rng.integers(levels, size=users) for levels in SEGMENT_LEVELS.values()]

    # Expected activity: a week before exposure (none for new users), then each day observed.
    activity = rng.lognormal(-0.18, 0.6, users)
    before = DAYS * (rng.random(users) > 0.2)
    pace = activity[:, None] * np.column_stack([before, np.arange(DAYS) + day[:, None] < DAYS])

    def times(factor: float, who: Any = True, days: slice = slice(1, None)) -> np.ndarray:
        factors = np.ones_like(pace)
        factors[treated & who, days] = factor
        return factors

    amounts = {}
    primary = (
        times(fault.primary)
        * times(fault.primary_before_too, days=slice(None))
        * times(fault.primary_in_one_segment, segments[0] == 0)
        * times(fault.primary_on_first_days, days=slice(1, 3))
        * times(fault.primary_with_neighbour, neighbour == 1)
    )
    for i, rate in enumerate(COUNT_RATES):
        amounts[f"count_{i}"] = rng.poisson(rate * pace * (1 if i else primary))
    amounts[PRIMARY][np.flatnonzero(treated & (day == 0))[: fault.bots], 1:] = 200
    for i, rate in enumerate(FLAG_RATES):
        amounts[f"flag_{i}"] = rng.poisson(rate * pace)
    for i in range(SPENDS):
        spend = rng.poisson(0.15 * pace).astype(float)
        spend[spend > 0] *= rng.lognormal(3, 1.2, np.count_nonzero(spend))
        amounts[f"spend_{i}"] = spend
    is_heavy = activity > np.quantile(activity, 0.9)
    clicking = times(fault.clicks) * times(fault.heavy_users_clicks, is_heavy)
    for name in [
        *(f"ratio_{i}" for i in range(RATIOS)),
        *(f"average_{i}" for i in range(AVERAGES)),
    ]:
        pages, rate = rng.poisson(2 * pace), rng.beta(3, 12, (users, 1))
        is_first = name.endswith("_0")
        amounts[name] = rng.binomial(pages, np.minimum(rate * (clicking if is_first else 1), 1))
        if is_first and fault.pages > 1:
            pages += rng.poisson(2 * pace * (times(fault.pages) - 1))
        amounts[f"{name}_rows"] = pages
    amounts["buy"] = rng.poisson(0.03 * pace)
    amounts["cart"] = amounts["buy"] + rng.poisson(0.07 * pace * times(fault.carts))
    amounts["look"] = amounts["cart"] + rng.poisson(0.3 * pace)
    amounts["at_risk"] = rng.poisson(5 * pace)
    loss = np.where(treated, fault.lost_events, Fault.lost_events)
    amounts["lost"] = rng.binomial(amounts["at_risk"], loss[:, None])

    segments[1][treated & (segments[1] == 0) & (rng.random(users) < fault.relabelled)] = 1
    in_two = rng.poisson(fault.in_two_variants * users / DAYS, DAYS)
    return World(variant, day, neighbour, segments, in_two, amounts)
