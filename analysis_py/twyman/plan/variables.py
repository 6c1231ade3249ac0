"""What the summaries are of: values of each user, worked out from the marts' columns.

Equal variables compare equal, so each is computed once however many metrics need it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar, cast

import numpy as np

from twyman.definitions.caps import Cap

Period = Literal["during", "before", "long", "early", "late"]
# Both end at a user's first assignment, so the long history includes the pre-period.
PAST: tuple[Period, ...] = ("before", "long")
# Users exposed before this time, or None for all. It leaves out those whose window is open.
Population = int | None
Part = TypeVar("Part")


class Window(NamedTuple):
    """Which rows count, as offsets from exposure. With no `until_us`, up to the end."""

    after_us: int = 0
    until_us: int | None = None
    follow_up_us: int = 0  # how long after a row its value is known


class Total(NamedTuple):
    """Each user's sum of a measure over a period; NaN without rows.

    Without a table, it is one value of the user's first assignment.
    """

    name: str
    table: str | None = None
    measure: str = ""
    window: Window = Window()
    period: Period = "during"

    def at(self, period: Period) -> "Total":
        if period in PAST and self.table:
            return Total(f"{self.measure}__{period}", self.table, self.measure, Window(), period)
        return self._replace(period=period)


class Column(NamedTuple):
    name: str


class Variable(NamedTuple):
    """A function of arrays. Each argument is another variable, a part of one, or a constant."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class Percentile(NamedTuple):
    """Of a variable's known values in all variants. NaN with fewer than `least_values`."""

    variable: Variable
    level: float
    population: Population = None
    least_values: float = 1
    is_rough: bool = False  # any value near it will do, which spares a pass over the users


class Commonest(NamedTuple):
    """The value of a text column that has this rank, counted from 0."""

    column: Column
    rank: int


def apply(function: Callable[..., Any], *arguments: Any) -> Variable:
    return Variable(function, arguments)


def parts_of(wanted: Any, kind: type[Part]) -> Iterator[Part]:
    """Everything of a kind that some variables are made from."""
    if isinstance(wanted, kind):
        yield wanted
    if isinstance(wanted, Variable):
        yield from _parts_within(wanted, cast(type, kind))
    elif isinstance(wanted, tuple | list) and not isinstance(wanted, Total):
        for part in wanted:
            yield from parts_of(part, kind)


@lru_cache(maxsize=2**14)  # experiments share their variables, and each pass asks again
def _parts_within(variable: Variable, kind: Any) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(parts_of(variable.arguments, kind)))


def is_known(values: np.ndarray) -> np.ndarray:
    return ~np.isnan(values)


def or_zero(values: np.ndarray) -> np.ndarray:
    """The same array if nothing is missing, so that the fold can tell that they are one."""
    # Unlike `where`, these never branch on a value.
    return np.fmax(values, 0.0) + np.fmin(values, 0.0) if np.isnan(values).any() else values


def quotient(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    if (denominators == 1).all():
        return numerators.astype(float, copy=False)
    return numerators / denominators + 0 / denominators  # NaN over zero, without a branch


def scaled(variable: Any, scale: float) -> Variable:
    return variable if scale == 1 else apply(np.multiply, variable, scale)


def times(weight: Variable, variables: Sequence[Variable]) -> list[Variable]:
    return [apply(np.multiply, weight, variable) for variable in variables]


def nonzero(variable: Variable) -> Variable:
    return apply(np.not_equal, variable, 0)


def steps(values: Variable, levels: Sequence[float], is_rough: bool = False) -> list[Variable]:
    """0/1 variables that place a value among its percentiles. The first says that it exists."""
    edges = (Percentile(values, level, is_rough=is_rough) for level in levels)
    return [apply(is_known, values), *(apply(np.greater, values, edge) for edge in edges)]


def capped(values: Variable, cap: Cap, population: Population) -> Variable:
    upper, lower = cap.upper, cap.lower
    ceiling: Any = upper.value if upper else np.inf
    floor: Any = lower.value if lower else -np.inf
    if upper and upper.percentile:
        ceiling = Percentile(apply(_sizes, values, 1), upper.percentile, population)
    if lower and (level := lower.percentile):
        # A lone refund is its own percentile, so too few go by the positive values' instead.
        own = Percentile(apply(_sizes, values, -1), level, population, round(1 / (1 - level)))
        floor = apply(_floor, own, Percentile(apply(_sizes, values, 1), level, population))
    return apply(_clipped, values, floor, ceiling)


def kept_share(values: Variable, cap: Cap, population: Population) -> Variable:
    """How much of each user's value a cap leaves."""
    return apply(_share, capped(values, cap, population), values)


def _sizes(values: np.ndarray, sign: int) -> np.ndarray:
    sizes = sign * values
    return sizes + 0 / (sizes > 0)  # NaN unless positive, without a branch


def _floor(size: float, otherwise: float) -> float:
    return -(otherwise if np.isnan(size) else size)


def _clipped(values: np.ndarray, floor: float, ceiling: float) -> np.ndarray:
    return np.fmax(np.fmin(values, ceiling), floor)


def _share(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return np.where(parts == wholes, 1.0, parts / wholes)
