"""What each pass takes from a block. Every summary merges with another block's by `+`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from twyman.plan.estimands import Series
from twyman.plan.variables import Percentile, Population, Total, Variable
from twyman.stats.bins import COARSE, Bins, Refinement
from twyman.stats.quantiles import count_columns
from twyman.summaries.days import day_by_day
from twyman.summaries.neighbours import beside_neighbours, shared_users
from twyman.summaries.requests import Request
from twyman.summaries.users import EVERYONE, CohortKey, Users

Found = Iterator[tuple[Any, Any]]  # keys and summaries


class Distribution(NamedTuple):
    """Some values of a cohort: in one variant, or without one in all of them."""

    values: Total | Variable
    population: Population
    cohort: CohortKey = EVERYONE
    variant: int | None = None

    @classmethod
    def of(cls, series: Series, cohort: CohortKey, variant: int | None) -> "Distribution":
        """Values before exposure are pooled over the variants."""
        values = series.values("before") if variant is None else series.values()
        return cls(values, series.shape.population, cohort, variant)

    @classmethod
    def behind(cls, percentile: Percentile) -> "Distribution":
        return cls(percentile.variable, percentile.population)


@dataclass
class Hindsight:
    """What earlier passes over all the blocks have settled for the next."""

    known: dict[Any, Any] = field(default_factory=dict)  # percentiles, commonest values, weights
    ranges: dict[Distribution, list[np.ndarray]] = field(default_factory=dict)  # to be refined
    thresholds: dict[tuple[Series, CohortKey, int | None], list[float]] = field(
        default_factory=dict
    )
    neighbours: list[int] = field(default_factory=list)


def phase_look(users: Users, request: Request, _: Hindsight) -> Found:
    """How many users and units each phase has, from which its rows get their weight."""
    for population, cohort in {
        (s.shape.population, c) for s, c in _series_by_cohort(users, request)
    }:
        for variant, members in users.arms(cohort, population).items():
            cells = users.moments([users.variants[members]], members)
            yield ("phases", cohort, population, variant), cells


def first_look(users: Users, request: Request, hindsight: Hindsight) -> Found:
    """Coarse histograms, the counts of each text, and the users shared with other experiments."""
    wanted = set(map(Distribution.behind, request.percentiles))
    for series, cohort in _series_by_cohort(users, request):
        pooled = [None] if request.levels(series, False).before else []
        wanted.update(Distribution.of(series, cohort, v) for v in [*users.cohorts[cohort], *pooled])
    for distribution in wanted:
        for values, weight in _values(users, distribution):
            yield distribution, Bins.of(values, COARSE) * weight
    for column in {commonest.column for commonest in request.commonest}:
        codes, names = users[column]
        for members in users.arms(EVERYONE, None).values():
            counts = np.bincount(codes[members]).tolist()
            yield column, Counter({names[code]: n for code, n in enumerate(counts) if n})
    if request.neighbours:
        yield "shared", shared_users(users, request)


def closer_look(users: Users, _: Request, hindsight: Hindsight) -> Found:
    for distribution, ranges in hindsight.ranges.items():
        for values, weight in _values(users, distribution):
            yield distribution, Refinement.of(values, ranges) * weight


def last_look(users: Users, request: Request, hindsight: Hindsight) -> Found:
    yield from closer_look(users, request, hindsight)
    for number, (population, variables, cubed) in enumerate(request.groups):
        columns, positions = _distinct([users[variable] for variable in variables])
        third = len(set(positions[:cubed]))
        for cohort in users.cohorts:
            for variant, members in users.arms(cohort, population).items():
                moments = users.moments([column[members] for column in columns], members, third)
                yield ("moments", number, cohort, variant), moments.select(positions, cubed)
    yield from _counts(users, request, hindsight.thresholds)
    yield from beside_neighbours(users, request, hindsight.neighbours)
    yield from day_by_day(users, request)


def _distinct(columns: list[np.ndarray]) -> tuple[list[np.ndarray], list[int]]:
    """Each array once, and where each given one is. With a row per user, most are 1 or repeats."""
    keys = [0 if c[0] == c[-1] == 1 and c.min() == c.max() else id(c) for c in columns]
    distinct = dict(zip(keys, columns, strict=True))
    if 2 * len(distinct) > len(columns):  # too few repeats to matter
        return columns, list(range(len(columns)))
    return list(distinct.values()), list(map(list(distinct).index, keys))


def _series_by_cohort(users: Users, request: Request) -> Iterator[tuple[Series, CohortKey]]:
    for series, levels in request.series.items():
        yield from ((series, cohort) for cohort in (users.cohorts if levels else [EVERYONE]))


def _values(users: Users, distribution: Distribution) -> list[tuple[np.ndarray, float]]:
    """In at least one part, each with its weight."""
    values, population, cohort, variant = distribution
    runs = users.runs(values)
    if variant is None:
        arms = users.arms(cohort, population).values()
        return [(np.concatenate([np.empty(0), *(runs.take(m).values for m in arms)]), 1.0)]
    parts = users.weighted(cohort, population)
    chosen = [
        (runs.take(members).values, weight) for key, members, weight in parts if key == variant
    ]
    return chosen or [(np.empty(0), 1.0)]


def _counts(users: Users, request: Request, thresholds: Mapping[Any, list[float]]) -> Found:
    """Moments of users' counts under the thresholds, which give a quantile its precision."""
    for series, cohort in _series_by_cohort(users, request):
        arms = users.arms(cohort, series.shape.population) if request.series[series] else {}
        for variant, members in arms.items():
            features: list[np.ndarray] = []
            if limits := thresholds.get((series, cohort, None)):
                earlier = users.runs(series.values("before")).take(members)
                features = count_columns(earlier, limits)
            others = [*request.analysis.quantile_features, *request.long_steps(series)]
            features += [users[x][members] for x in others]
            rows, key = users.runs(series.values()).take(members), (series, cohort, variant)
            columns = [*count_columns(rows, thresholds[key]), *features]
            yield ("counts", *key), users.moments(columns, members)
