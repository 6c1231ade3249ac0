"""Summaries of the primary metric and guardrails by day, and by day since exposure."""

from collections.abc import Iterator
from itertools import count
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


def day_by_day(users: Users, request: Request) -> Iterator[tuple[Any, Any]]:
    """Days count from the analysis's first. A row belongs to the day on which it begins."""
    if not request.days:
        return
    ends_us = request.day_ends_us
    exposure_days = np.searchsorted(ends_us, users.exposed_us, "right")
    ranked = [series.values() for series in request.daily_series]
    summed = [group.variables for group in request.daily_groups]
    summed.append([values for values in ranked if isinstance(values, Variable)])
    totals = {total for total in parts_of(summed, Total) if total.table}

    def days_of(total: Total) -> Runs:
        times = users.row_column(total, "until_us")
        days = np.searchsorted(ends_us, times.values, "right")
        return times._replace(values=np.maximum(days, times.spread(exposure_days)))

    days = {total: days_of(total) for total in totals}
    running = {total: np.full(users.count, np.nan) for total in totals}
    by_day = {
        total: _totals(users.rows(total).without_repeats(), own.values, users.count)
        for total, own in days.items()
    }
    waits = [total for total in totals if reduction_of(total.measure) == "wait"]
    for day, end_us in enumerate(ends_us):
        for total, so_far in running.items():
            running[total] = extended(reduction_of(total.measure), so_far, next(by_day[total]))
        # Someone who is still waiting has waited only until now.
        waited = {t: np.fmin(running[t], (end_us - users.exposed_us) / HOUR) for t in waits}
        then = users.with_totals(running | waited)
        yield from _moments(then, request, ("by day", day), end_us)
        for series, values in zip(request.daily_series, ranked, strict=True):
            if isinstance(values, Variable):
                population = series.shape.population
                bound = min(population or end_us, end_us)
                for variant, members, weight in users.weighted(EVERYONE, population, bound):
                    known = Runs.one_each(then[values][members]).values
                    yield ("so far", series, variant, day), Bins.of(known, _DAILY_BINS) * weight

    by_offset = {
        total: _totals(users.rows(total), own.values - own.spread(exposure_days), users.count)
        for total, own in days.items()
    }
    for offset in range(request.days_open if request.daily_groups else 0):
        then = users.with_totals({total: next(each) for total, each in by_offset.items()})
        reached_us = ends_us[request.days_open - 1 - offset]
        yield from _moments(then, request, ("since exposure", offset), reached_us)

    for series, values in zip(request.daily_series, ranked, strict=True):
        if isinstance(values, Total):
            rows, row_days = users.runs(values), days_of(values)
            for variant, members, weight in users.weighted(EVERYONE, series.shape.population):
                own = rows.take(members).values
                for day, positions in split(row_days.take(members).values).items():
                    bins = Bins.of(own[positions], _DAILY_BINS)
                    yield ("on day", series, variant, day), bins * weight


def _totals(rows: Rows, days: np.ndarray, users: int) -> Iterator[np.ndarray]:
    """Each user's total on day 0, day 1 and so on for ever; NaN without rows."""
    positions = split(days)
    return (rows.take(positions.get(day, slice(0))).totals(users) for day in count())


def _moments(
    users: Users, request: Request, key: tuple[str, int], exposed_by_us: int
) -> Iterator[tuple[Any, Any]]:
    for number, (population, variables, cubed) in enumerate(request.daily_groups):
        columns = [users[variable] for variable in variables]
        bound = min(population or exposed_by_us, exposed_by_us)
        for variant, members in users.arms(EVERYONE, bound).items():
            moments = users.moments([column[members] for column in columns], members, cubed)
            yield (*key, number, variant), moments
