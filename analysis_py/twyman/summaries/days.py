"""Summaries of the primary metric and guardrails by day, and by day since exposure.

Most users have no rows on most days, so a day's variables are worked out only for those who do.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from twyman.plan.clock import HOUR
from twyman.plan.reductions import reduction_of
from twyman.plan.variables import Total, Variable, parts_of
from twyman.stats.bins import Bins
from twyman.stats.runs import Runs
from twyman.summaries.blocks import split
from twyman.summaries.reducing import Rows, extended
from twyman.summaries.requests import Request
from twyman.summaries.users import EVERYONE, Users

_DAILY_BINS = 1024

Found = Iterator[tuple[Any, Any]]  # keys and summaries
Values = dict[Variable, np.ndarray]


class _ActiveDays:
    """The days on which each user has rows, in the order of user and day."""

    def __init__(self, users: Users, row_days: Mapping[Total, Runs]) -> None:
        width = 1 + max((own.values.max(initial=0) for own in row_days.values()), default=0)
        cells = [users.rows(total).owners * width + own.values for total, own in row_days.items()]
        # Asking for the index makes its sort a stable one, which is quick on cells nearly in order.
        distinct, _, places = np.unique(np.concatenate([np.empty(0, int), *cells]), True, True)
        self.users = distinct // width
        self.days = distinct - self.users * width
        parts = np.split(places, np.cumsum([len(own) for own in cells], dtype=int))
        self._places = dict(zip(row_days, parts, strict=False))
        self.rows = {total: users.rows(total) for total in row_days}

    def totals(self, total: Total, rows: Rows) -> np.ndarray:
        return rows._replace(owners=self._places[total]).totals(len(self.days))


def day_by_day(users: Users, request: Request) -> Found:
    """Days count from the analysis's first. A row belongs to the day on which it begins."""
    if not request.days:
        return
    exposure_days = days_of(users.exposed_us, request.day_ends_us)

    def row_days(total: Total) -> Runs:
        times = users.row_column(total, "until_us")
        days = days_of(times.values, request.day_ends_us)
        return times._replace(values=np.maximum(days, times.spread(exposure_days), out=days))

    ranked = [series.values() for series in request.daily_series]
    variables = [variable for group in request.daily_groups for variable in group.variables]
    variables += [values for values in ranked if isinstance(values, Variable)]
    days = {total: row_days(total) for total in set(parts_of(variables, Total)) if total.table}
    without_rows = users.with_totals(dict.fromkeys(days, np.full(users.count, np.nan)))
    blank = {variable: without_rows[variable].astype(float) for variable in variables}
    active = _ActiveDays(users, days)
    yield from _so_far(users, request, _copied(blank), active)
    if request.daily_groups:
        yield from _since_exposure(users, request, blank, active, exposure_days)

    for series, values in zip(request.daily_series, ranked, strict=True):
        if isinstance(values, Total):
            rows, own_days = users.runs(values), days.get(values) or row_days(values)
            for variant, members, weight in users.weighted(EVERYONE, series.shape.population):
                own = rows.take(members).values
                for day, positions in split(own_days.take(members).values).items():
                    bins = Bins.of(own.take(positions), _DAILY_BINS)
                    yield ("on day", series, variant, day), bins * weight


def days_of(times_us: np.ndarray, ends_us: Sequence[int]) -> np.ndarray:
    """How many days have ended by each time. Looking it up in steps is faster than a search."""
    step_us = int(np.gcd.reduce(np.diff(ends_us))) or 1
    start_us = ends_us[0] - step_us
    days = np.searchsorted(ends_us, np.arange(start_us, ends_us[-1] + 1, step_us), "right")
    return days.take((times_us - start_us) // step_us, mode="clip")


def _so_far(users: Users, request: Request, values: Values, active: _ActiveDays) -> Found:
    added = {t: active.totals(t, rows.without_repeats()) for t, rows in active.rows.items()}
    running = {total: np.full(users.count, np.nan) for total in added}
    waits = [total for total in added if reduction_of(total.measure) == "wait"]
    by_day = split(active.days)
    for day, end_us in enumerate(request.day_ends_us):
        today = by_day.get(day, slice(0))
        changed, totals = active.users[today], {}
        for total, so_far in running.items():
            later = extended(reduction_of(total.measure), so_far[changed], added[total][today])
            so_far[changed] = totals[total] = later
        if waits:  # Someone who is still waiting has waited only until now.
            changed, hours = np.arange(users.count), (end_us - users.exposed_us) / HOUR
            totals = running | {total: np.fmin(running[total], hours) for total in waits}
        then = users.with_totals(totals, changed)
        for variable, column in values.items():
            column[changed] = then[variable]
        yield from _moments(users, request, values, ("by day", day), end_us)
        for series in request.daily_series:
            if isinstance(ranked := series.values(), Variable):
                population = series.shape.population
                bound = min(population or end_us, end_us)
                for variant, members, weight in users.weighted(EVERYONE, population, bound):
                    known = Runs.one_each(values[ranked][members]).values
                    yield ("so far", series, variant, day), Bins.of(known, _DAILY_BINS) * weight


def _since_exposure(
    users: Users, request: Request, blank: Values, active: _ActiveDays, exposure_days: np.ndarray
) -> Found:
    totals = {total: active.totals(total, rows) for total, rows in active.rows.items()}
    on_their_days = users.with_totals(totals, active.users)
    by_offset = split(active.days - exposure_days.take(active.users))
    for offset in range(request.days_open):
        values, chosen = _copied(blank), by_offset.get(offset, slice(0))
        changed = active.users[chosen]
        for variable, column in values.items():
            column[changed] = on_their_days[variable][chosen]
        reached_us = request.day_ends_us[request.days_open - 1 - offset]
        yield from _moments(users, request, values, ("since exposure", offset), reached_us)


def _copied(values: Values) -> Values:
    return {variable: column.copy() for variable, column in values.items()}


def _moments(
    users: Users, request: Request, values: Values, key: tuple[str, int], exposed_by_us: int
) -> Found:
    for number, (population, variables, cubed) in enumerate(request.daily_groups):
        columns = [values[variable] for variable in variables]
        bound = min(population or exposed_by_us, exposed_by_us)
        for variant, members in users.arms(EVERYONE, bound).items():
            moments = users.moments([column[members] for column in columns], members, cubed)
            yield (*key, number, variant), moments
