"""The one fold: a few passes over the blocks, each of which asks what the last has made possible.

Memory depends on the size of a block and on the requests, not on the number of users.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from twyman.plan.variables import Column, Total, parts_of
from twyman.stats import bins
from twyman.stats.contrasts import LEAST_ACTIVE_USERS
from twyman.stats.phases import Cells, phase_shares
from twyman.summaries.blocks import EXPOSURES, TOTALS, Block
from twyman.summaries.looks import (
    Distribution,
    Found,
    Hindsight,
    closer_look,
    first_look,
    last_look,
    phase_look,
)
from twyman.summaries.requests import Request
from twyman.summaries.users import EVERYONE, Users

# Each experiment is tested against those with which it shares the most users.
MOST_NEIGHBOURS = 20

Summaries = dict[Any, Any]
Look = Callable[[Users, Request, Hindsight], Found]
Task = Callable[[Mapping[str, pa.Table]], Summaries]
View = Callable[[Block], Callable[[Request, Hindsight], Users | None]]


class Feed(Protocol):
    def __call__(self, task: Task, columns: Mapping[str, Sequence[str]]) -> Iterable[Any]:
        """The task's result for each block, which has at least those columns of each table.

        If the totals' include `unit_id`, it gives only users who have one, in whole units.
        """


def summarise(
    requests: Sequence[Request], feed: Feed, view: View | None = None
) -> dict[int, Summaries]:
    """By analysis key. Each `Distribution` in it is a histogram. A view gives other users."""
    clustered = [request for request in requests if request.analysis.experiment.cluster]
    others = [request for request in requests if not request.analysis.experiment.cluster]
    return _summarise(others, feed, view) | _summarise(clustered, feed, view)


def _summarise(requests: Sequence[Request], feed: Feed, view: View | None) -> dict[int, Summaries]:
    found: dict[int, Summaries] = {request.analysis.key: {} for request in requests}
    weights: dict[int, dict[Any, float]] = defaultdict(dict)

    def take(look: Look, work: list[tuple[Request, Hindsight]]) -> None:
        for request, hindsight in work:
            hindsight.known |= weights[request.analysis.key]
        blocks = feed(partial(_look_at, view, look, work), _columns(look, work)) if work else []
        for (key, name), summary in _merged(chain.from_iterable(map(dict.items, blocks))).items():
            if isinstance(name, Distribution):
                coarse = found[key].get(name)
                summary = summary.applied_to(coarse) if coarse else summary.histogram()
            found[key][name] = summary

    take(phase_look, [(r, Hindsight()) for r in requests if r.analysis.phases and r.series])
    weights |= {r.analysis.key: _weights(r, found[r.analysis.key]) for r in requests}
    take(first_look, [(request, Hindsight()) for request in requests if request.needs_first_look])
    while work := [(r, h) for r in requests if (h := _unsettled(r, found[r.analysis.key])).ranges]:
        take(closer_look, work)
    take(
        last_look,
        [(request, _settled(request, found[request.analysis.key])) for request in requests],
    )
    return found


def nearest_neighbours(summaries: Summaries) -> list[int]:
    shared = summaries.get("shared", {})
    return sorted(shared, key=lambda key: (-shared[key], key))[:MOST_NEIGHBOURS]


def _look_at(
    view: View | None,
    look: Look,
    work: list[tuple[Request, Hindsight]],
    tables: Mapping[str, pa.Table],
) -> Summaries:
    block, found = Block(tables), Summaries()
    users_of = view(block) if view else partial(_users_of, block)
    for request, hindsight in work:
        if users := users_of(request, hindsight):
            key = request.analysis.key
            found |= _merged(((key, name), own) for name, own in look(users, request, hindsight))
    return found


def _users_of(block: Block, request: Request, hindsight: Hindsight) -> Users | None:
    if request.analysis.key not in block.members:
        return None
    return Users(block, request.analysis, request.pre_period_us, hindsight.known)


def _merged(summaries: Iterable[tuple[Any, Any]]) -> Summaries:
    merged: Summaries = {}
    for name, summary in summaries:
        merged[name] = merged[name] + summary if name in merged else summary
    return merged


def _weights(request: Request, found: Summaries) -> dict[Any, float]:
    """Of a row in each phase of each variant. The least in a variant is 1."""
    weights, variants = {}, range(len(request.analysis.variants))
    for cohort, population in {name[1:3] for name in found}:
        arms = [found.get(("phases", cohort, population, key), Cells()) for key in variants]
        shares = phase_shares(arms)
        for variant, arm in enumerate(arms):
            own = {p: share / arm[p].users.users for p, share in shares.items() if p in arm}
            for phase, weight in own.items():
                weights["weight", cohort, population, variant, phase] = weight / min(own.values())
    return weights


def _columns(look: Look, work: list[tuple[Request, Hindsight]]) -> dict[str, list[str]]:
    """By table, those that a pass reads beside the keys and times."""
    values: list[Any] = []  # a total stands for its rows, and a variable for itself
    columns: dict[str, set[str]] = defaultdict(set, {TOTALS: set()})
    for request, hindsight in work:
        values += request.analysis.design_columns
        values += [grouping.labels for grouping in request.analysis.segments.values()]
        values += [distribution.values for distribution in hindsight.ranges]
        if look in (phase_look, closer_look):
            continue
        values += [*request.percentiles, *request.commonest]
        for series, levels in request.series.items():
            has_history = levels and series.shape.has_history
            values += [series.values(), *([series.values("before")] if has_history else [])]
        if request.neighbours:
            columns[EXPOSURES] = set()
        if look is last_look:
            drawn: list[Any] = [group.variables for group in request.daily_groups]
            drawn += [[series.values()] for series in request.daily_series]
            values += [*request.variables, *(parts_of(drawn, Total) if request.days else ())]
    for wanted in set(values):
        if isinstance(wanted, Total) and wanted.table:
            columns[wanted.table].add(wanted.measure)
        else:
            columns[TOTALS].update(column.name for column in parts_of(wanted, Column))
            columns[TOTALS].update(total.name for total in parts_of(wanted, Total))
    return {table: sorted(names) for table, names in columns.items()}


def _series_levels(
    request: Request, found: Summaries
) -> Iterator[tuple[Any, Distribution, list[float]]]:
    """Each histogram of a quantile's values, with its levels."""
    arms = [name[2:] for name in found if isinstance(name, Distribution)]
    for series in request.series:
        for cohort, variant in dict.fromkeys(arms):
            levels = request.levels(series, cohort == EVERYONE)
            wanted = levels.before if variant is None else levels.during
            if wanted and (distribution := Distribution.of(series, cohort, variant)) in found:
                yield (series, cohort, variant), distribution, wanted


def _unsettled(request: Request, found: Summaries) -> Hindsight:
    """The bins that are still too wide to give a percentile or a threshold."""
    levels = defaultdict(list)
    for percentile in request.percentiles if found else ():
        if not percentile.is_rough:
            levels[Distribution.behind(percentile)].append(percentile.level)
    ranges = {name: bins.inexact_ranges(found[name], own) for name, own in levels.items()}
    for _, name, own in _series_levels(request, found):
        if name not in ranges or not ranges[name].size:
            ranges[name] = bins.heavy_ranges(found[name], own)
    return Hindsight(ranges={name: [own] for name, own in ranges.items() if own.size})


def _settled(request: Request, found: Summaries) -> Hindsight:
    hindsight = Hindsight()
    for percentile in request.percentiles if found else ():
        histogram = found[Distribution.behind(percentile)]
        is_known = histogram.rows >= percentile.least_values
        read = histogram.threshold if percentile.is_rough else histogram.quantile
        hindsight.known[percentile] = read(percentile.level) if is_known else np.nan
    for column in {commonest.column for commonest in request.commonest} if found else ():
        counts = found[column]
        # A hash settles ties, so that no spelling is favoured.
        ranked = sorted(
            counts, key=lambda text: (-counts[text], hashlib.md5(text.encode()).digest())
        )
        hindsight.known |= {
            commonest: ranked[commonest.rank] if commonest.rank < len(ranked) else None
            for commonest in request.commonest
            if commonest.column == column
        }
    for key, name, levels in _series_levels(request, found):
        hindsight.thresholds[key] = [found[name].threshold(level) for level in levels]
        if name.variant is not None and (ranges := bins.interval_ranges(found[name], levels)):
            hindsight.ranges[name] = ranges
    shared = found.get("shared", {})
    hindsight.neighbours = [
        k for k in nearest_neighbours(found) if shared[k] >= 2 * LEAST_ACTIVE_USERS
    ]
    return hindsight
