"""Turns simulated users into the evidence that the checks read, without running dbt.

The plan's own SQL makes the per-user variables; NumPy stands in for the aggregate models.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from twyman.plan.diagnostics import CAP_LEVEL, CAPPED_TERMS, INTERACTION_TERMS

from benchmarks.alerts.planning import START_US, amount_names, plan_on
from benchmarks.alerts.shortcuts import QuickEvidence
from benchmarks.alerts.world import DAYS, PRIMARY, World
from twyman.analysis.aggregates import Aggregates, Columns, Terms
from twyman.analysis.cohorts import EVERYONE, Arm, Cohort
from twyman.plan.clock import DAY
from twyman.plan.model import Term

_SLOW_TO_PLAN = "expression_rewriter,statistics_propagation,common_subexpressions"
_CONNECTION = duckdb.connect(config={"threads": 1, "disabled_optimizers": _SLOW_TO_PLAN})


class _Groups(Aggregates):
    """One analysis's rows of each model, by the model's name and any other key."""

    def __init__(self, groups: dict[tuple[Any, ...], dict[str, Any]]) -> None:
        self.groups = groups

    def group(self, name: str, **keys: int) -> Columns | None:
        name = name if keys.pop("analysis_key", 1) else f"all_{name}"
        rows = self.groups.get((name, *keys.values()))
        return rows and {column: np.asarray(values) for column, values in rows.items()}


def look_at(world: World, days: Sequence[int], key: int = 1) -> list[QuickEvidence]:
    """The evidence at the end of each of those days."""
    _CONNECTION.register("totals", _totals(world, days))
    variables = _CONNECTION.sql(_query()).to_arrow_table()
    columns = {name: variables[name].to_numpy() for name in variables.column_names}
    looks, first = [], 0
    for day in days:
        enrolled = world.exposure_day < day
        rows = slice(first, first := first + int(enrolled.sum()))
        values = {name: column[rows] for name, column in columns.items()}
        looks.append(_evidence(world, day, enrolled, values, key))
    return looks


def _totals(world: World, days: Sequence[int]) -> pd.DataFrame:
    """A row for each look and user enrolled by then. NaN, which becomes null, means no rows."""
    look, user = np.nonzero(world.exposure_day < np.array(days)[:, None])
    day, entered = np.array(days)[look], world.exposure_day[user]
    window = plan_on(DAYS).analyses[0].novelty_days
    spans = {
        "before": (0, 1),
        "during": (1, 1 + day - entered),
        "early": (1, 1 + window // 2),
        "late": (1 + window // 2, 1 + window),
    }
    running = {
        name: np.column_stack([np.zeros(len(amount)), amount.cumsum(axis=1)])
        for name, amount in world.amounts.items()
    }

    def total(name: str, period: str) -> np.ndarray:
        start, end = spans[period]
        return running[name][user, end] - running[name][user, start]

    columns = {
        "position": np.arange(len(user)),
        "ends_us": START_US + day * DAY,
        "exposed_us": START_US + entered * DAY,
        "late_ends_us": START_US + (entered + window) * DAY,
    }
    for wanted in chain(*plan_on(DAYS).sql.passes):
        name = amount_names()[wanted.table_key, wanted.measure]
        value = total(name, wanted.period)
        rows = total(f"{name}_rows", wanted.period) if f"{name}_rows" in running else value
        columns[wanted.name] = np.where(rows > 0, value, np.nan)
    return pd.DataFrame(columns)


@cache
def _query() -> str:
    sql = plan_on(DAYS).sql
    cutoffs = [f"quantile_disc({c.sql}, {c.levels}) as {c.name}" for c in sql.cutoffs]
    edges = [
        f"{c.name}[{n}] as {c.name}_{n}" for c in sql.cutoffs for n in range(1, len(c.levels) + 1)
    ]
    values = [
        f"({text})::double as {name}" for name, text in (sql.variables | sql.populations).items()
    ]
    return f"""
        select {", ".join(values)} from totals join (
            select ends_us, {", ".join(edges)}
            from (select ends_us, {", ".join(cutoffs)} from totals group by ends_us)
        ) using (ends_us) order by position
    """


def _products(terms: Sequence[Term], values: dict[str, np.ndarray], users: int) -> np.ndarray:
    products = np.ones((len(terms), users))
    for product, (population, factors) in zip(products, terms, strict=True):
        for name in (population, *factors) if population else factors:
            product *= values[name]
    return products


@cache
def _terms() -> tuple[Terms, Terms]:
    return Terms(plan_on(DAYS).sql.terms), Terms([])


def _evidence(
    world: World, day: int, enrolled: np.ndarray, values: dict[str, np.ndarray], key: int
) -> QuickEvidence:
    plan, variant = plan_on(day), world.variant[enrolled]
    analysis = plan.analyses[0].model_copy(update={"key": key})
    members = {(EVERYONE, EVERYONE): np.ones(len(variant), dtype=bool)}
    for name, levels in zip(list(analysis.segments.values())[1:], world.segments, strict=True):
        members |= {(name, str(level)): levels[enrolled] == level for level in np.unique(levels)}
    masks, sums, centres = np.array(list(members.values()), dtype=float), [], []
    for arm in (0, 1):
        users = np.flatnonzero(variant == arm)
        own = {name: column[users] for name, column in values.items()}
        sums.append(masks[:, users] @ _products(plan.sql.terms, own, len(users)).T)
        centres.append(dict.fromkeys(own, 0.0))
        for name in plan.sql.extremes:
            centres[arm] |= {f"min_{name}": own[name].min(), f"max_{name}": own[name].max()}

    aggregates = _Groups(_other_models(world, day, enrolled, values))
    cohorts = [
        Cohort(*name, [Arm(1, sums[a][row], centres[a]) for a in (0, 1)], aggregates, *_terms())
        for row, name in enumerate(members)
    ]
    return QuickEvidence(plan, analysis, aggregates, cohorts)


def _other_models(
    world: World, day: int, enrolled: np.ndarray, values: dict[str, np.ndarray]
) -> dict[tuple[Any, ...], dict[str, Any]]:
    plan, variant = plan_on(day), world.variant[enrolled]
    day_numbers = START_US // DAY + np.arange(day)
    cells = np.bincount(world.exposure_day[enrolled] * 2 + variant, minlength=2 * day)
    dates = world.exposure_day[:, None] + np.arange(DAYS)
    events = np.bincount(dates.ravel(), world.amounts["at_risk"][:, 1:].ravel())[:day]

    y = values[plan.metrics[PRIMARY].deciding.outcomes[0]]
    cap, one = np.quantile(y[y > 0], CAP_LEVEL, method="inverted_cdf"), np.ones(len(y))
    capped = _products(CAPPED_TERMS, {"y": np.minimum(y, cap) - cap, "d": one}, len(y))
    crossed = np.arange(4)[:, None] == world.neighbour_variant[enrolled] * 2 + variant
    arms = np.arange(2)[:, None] == variant
    candidates = [c["metric"] for c in plan.sql.diagnostics["outliers"]["candidates"]]
    return {
        ("enrolment_counts",): {
            "day_number": day_numbers.repeat(2),
            "variant_key": [0, 1] * day,
            "users": cells,
            "users_in_two_variants": world.users_in_two_variants[:day],
        },
        ("event_volumes",): {
            "day_number": day_numbers,
            "source_name": ["events"] * day,
            "events": events,
            "visits": events // 5,
        },
        ("all_event_volumes",): {"source_name": ["events"], "newest_us": [plan.as_of_us - 1]},
        ("interaction_moments",): {
            "neighbour": ["other"] * 4,
            "neighbour_key": [0] * 4,
            "neighbour_variant": ["old", "old", "new", "new"],
            "neighbour_variant_key": [0, 0, 1, 1],
            "variant_key": [0, 1, 0, 1],
            "active_users": (crossed & (y != 0)).sum(axis=1),
            "sums": crossed @ _products(INTERACTION_TERMS, {"y": y, "d": one}, len(y)).T,
        },
        ("capped_moments", candidates.index(PRIMARY) + 1): {
            "variant_key": [0, 1],
            "cap": [cap, cap],
            "capped_users": (arms & (y > cap)).sum(axis=1),
            "sums": arms @ capped.T,
        },
    }
