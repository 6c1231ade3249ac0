"""Turns simulated users into the marts, and has the product's fold make evidence of them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from testbed.alerts.planning import NEIGHBOUR_KEY, START_US, amount_names, plan_on
from testbed.alerts.world import DAYS, World
from testbed.folding import in_memory
from twyman.analysis.aggregates import Aggregates
from twyman.analysis.cohorts import cohorts_of
from twyman.analysis.evidence import Evidence
from twyman.plan.clock import DAY
from twyman.summaries.blocks import EXPOSURES, TOTALS
from twyman.summaries.fold import summarise
from twyman.summaries.requests import Request


def look_at(world: World, days: Sequence[int], key: int = 1) -> list[Evidence]:
    """The evidence at the end of each of those days."""
    looks = []
    for day in days:
        plan, request = plan_on(day), _request_on(day)
        (summaries,) = summarise([request], in_memory(_marts(world, day))).values()
        analysis = request.analysis.model_copy(update={"key": key})
        aggregates = Aggregates(_counts(world, day, key).__getitem__)
        looks.append(Evidence(plan, analysis, aggregates, cohorts_of(request, summaries)))
    return looks


@cache
def _request_on(day: int) -> Request:
    return Request(plan_on(day), plan_on(day).analyses[0])


def _marts(world: World, day: int) -> dict[str, pa.Table]:
    """A user has a row in each table for each day so far."""
    analysis, users = plan_on(day).analyses[0], np.flatnonzero(world.exposure_day < day)
    entered = world.exposure_day[users]
    is_seen = entered[:, None] + np.arange(DAYS) < day
    owners, offsets = np.nonzero(is_seen)
    exposed = {"user_key": users, "exposed_us": START_US + entered * DAY}
    times = dict.fromkeys(["since_us", "until_us"], exposed["exposed_us"][owners] + offsets * DAY)

    totals = exposed | {
        "analysis_key": np.full(len(users), analysis.key),
        "variant_key": world.variant[users],
        "first_assigned_us": exposed["exposed_us"],
    }
    for grouping, levels in zip(analysis.segments.values(), world.segments, strict=True):
        totals[grouping.column] = pa.array(levels[users]).cast(pa.string())
    rows = defaultdict(lambda: {"user_key": users[owners]} | times)
    watched = {total for name in analysis.watched for total in plan_on(day).metrics[name].totals}
    amounts = {name: amount[users] for name, amount in world.amounts.items()}
    during = {name: np.einsum("ij,ij->i", own[:, 1:], is_seen) for name, own in amounts.items()}
    for total, name in amount_names().items():
        counter = f"{name}_rows" if f"{name}_rows" in amounts else name
        own, counts = amounts[name], amounts[counter]
        totals[total.name] = _unless_none(during[name], during[counter])
        totals[total.at("before").name] = _unless_none(own[:, 0], counts[:, 0])
        if total in watched:
            rows[total.table][total.measure] = _unless_none(
                own[:, 1:][is_seen], counts[:, 1:][is_seen]
            )
    neighbour = exposed | {
        "analysis_key": np.full(len(users), NEIGHBOUR_KEY),
        "variant_key": world.neighbour_variant[users],
    }
    tables = {TOTALS: totals, EXPOSURES: neighbour, **rows}
    return {name: pa.table(columns) for name, columns in tables.items()}


def _unless_none(values: np.ndarray, rows: np.ndarray) -> pa.Array:
    return pa.array(values.astype(float), mask=rows == 0)


def _counts(world: World, day: int, key: int) -> dict[str, pa.Table]:
    """The small models that SQL counts up."""
    day_numbers = START_US // DAY + np.arange(day)
    dates = world.exposure_day[:, None] + np.arange(DAYS)
    events = np.bincount(dates.ravel(), world.amounts["at_risk"][:, 1:].ravel())[:day]
    cells = np.bincount(world.exposure_day * 2 + world.variant, minlength=2 * DAYS)
    enrolments = {
        "analysis_key": [key] * 2 * day,
        "day_number": day_numbers.repeat(2),
        "variant_key": [0, 1] * day,
        "users": cells[: 2 * day],
        "units": cells[: 2 * day],
        "phase_key": [0] * 2 * day,
        "users_assigned_earlier": [0] * 2 * day,
        "users_in_two_variants": np.kron(world.users_in_two_variants[:day], [1, 0]),
    }
    volumes = {
        "analysis_key": [key] * day,
        "day_number": day_numbers,
        "source_name": ["events"] * day,
        "events": events,
        "visits": events // 5,
    }
    return {
        "twyman_enrolment_counts": pa.table(enrolments),
        "twyman_event_volumes": pa.table(volumes),
    }
