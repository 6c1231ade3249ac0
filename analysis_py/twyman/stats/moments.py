"""All that the estimators need to know about one arm's users."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# Numbers summed at a time: few enough to stay in the processor's cache.
_CACHED_NUMBERS = 100_000
_FEWEST_USERS_AT_A_TIME = 4096


class Sampling(NamedTuple):
    """What the estimators must allow for, where moments stand for more than a simple sample."""

    freedom: float = math.inf  # the most degrees of freedom that their covariance has
    units: float = math.inf  # the most that a slope can draw on
    is_clustered: bool = False
    units_per_feature: int = 100


_SIMPLE = Sampling()


@dataclass(frozen=True)
class Moments:
    """Centred moments of some per-user variables. Those of disjoint groups merge with `+`.

    `cross` holds centred sums of products, not covariances. `third`, which switches on the skew
    correction, holds the centred sums of a²b for the first few variables, a row for each a: so
    (y³,) for one, and (y³, y²d, yd², d³) for two.
    """

    users: int
    mean: np.ndarray
    cross: np.ndarray
    third: np.ndarray | None = None
    extremes: np.ndarray | None = None  # each variable's least, and each one's most
    sampling: Sampling = _SIMPLE

    @classmethod
    def empty(cls, variables: int) -> Moments:
        """An arm without users."""
        return cls(0, np.zeros(variables), np.zeros((variables, variables)))

    @classmethod
    def from_arrays(cls, *variables: ArrayLike, third: int = 0) -> Moments:
        """From one array per variable, with third moments for the first `third`."""
        columns = [np.asarray(variable) for variable in variables]
        step = max(_CACHED_NUMBERS // len(columns), _FEWEST_USERS_AT_A_TIME)
        parts = (
            cls._of(np.array([column[start : start + step] for column in columns], float), third)
            for start in range(0, len(columns[0]), step)
        )
        return reduce(add, parts) if len(columns[0]) else cls.empty(len(columns))

    @classmethod
    @np.errstate(invalid="ignore", over="ignore")  # `is_finite` reports these
    def _of(cls, values: np.ndarray, third: int) -> Moments:
        least, most = extremes = np.array([values.min(axis=1), values.max(axis=1)])
        # A constant's mean has to be exact, or its rounding error would pass for variance.
        mean = np.where(least == most, least, values.sum(axis=1) / values.shape[1])
        values -= mean[:, None]
        # `@` would keep other threads waiting, since its result is small.
        cubes = np.dot(values[:third] ** 2, values[:third].T).ravel() if third else None
        return cls(values.shape[1], mean, np.dot(values, values.T), cubes, extremes)

    @np.errstate(invalid="ignore", over="ignore")
    def __add__(self, other: Moments) -> Moments:
        if not (self.users and other.users):
            return self if self.users else other
        users, gap = self.users + other.users, other.mean - self.mean
        mean = self.mean + gap * (other.users / users)
        cross = self.cross + other.cross + gap[:, None] * gap * (self.users * other.users / users)
        third = extremes = None
        if self.cubed and self.cubed == other.cubed:
            third = (self._cubes_about(mean) + other._cubes_about(mean)).ravel()
        if self.extremes is not None and other.extremes is not None:
            extremes = np.minimum(self.extremes, other.extremes)
            extremes[1] = np.maximum(self.extremes[1], other.extremes[1])
        return Moments(users, mean, cross, third, extremes)

    @classmethod
    def pooled(cls, groups: Sequence[Moments]) -> Moments:
        """Several disjoint groups taken together, to second moments."""
        return reduce(add, (Moments(group.users, group.mean, group.cross) for group in groups))

    @property
    def covariance(self) -> np.ndarray:
        """The sample covariance; zero for fewer than two users."""
        return self.cross / max(self.users - 1, 1)

    @property
    def is_finite(self) -> bool:
        """No product is larger than the larger square."""
        return all(map(math.isfinite, self.mean.tolist() + self.cross.diagonal().tolist()))

    def select(self, variables: Sequence[int], third: int = 2) -> Moments:
        """Those variables in that order, with what third moments the first `third` have."""
        index, pairs, cubes = _positions(tuple(variables), len(self.mean), self.cubed, third)
        thirds = self.third.take(cubes) if self.third is not None and len(cubes) else None
        ends = None if self.extremes is None else self.extremes.take(index, 1)
        mean, cross = self.mean.take(index), self.cross.take(pairs)
        return Moments(self.users, mean, cross, thirds, ends, self.sampling)

    def transform(self, matrix: ArrayLike) -> Moments:
        """The moments of `matrix @ variables`, one new variable a row, without third moments."""
        weights = np.asarray(matrix, dtype=float)
        cross = weights @ self.cross @ weights.T
        return Moments(self.users, weights @ self.mean, cross, sampling=self.sampling)

    def sampled(self, sampling: Sampling) -> Moments:
        return replace(self, sampling=sampling)

    @property
    def units(self) -> int:
        """The independent ones that it is worth."""
        return int(min(self.users, self.sampling.units))

    @property
    def cubed(self) -> int:
        return 0 if self.third is None else math.isqrt(len(self.third))

    def _cubes_about(self, centre: np.ndarray) -> np.ndarray:
        assert self.third is not None
        size = self.cubed
        gap, cross = (self.mean - centre)[:size], self.cross[:size, :size]
        squares = (cross.diagonal() + self.users * gap**2)[:, None]
        return self.third.reshape(size, size) + squares * gap + 2 * gap[:, None] * cross


@lru_cache(maxsize=4096)  # every arm of every cohort selects the same
def _positions(
    variables: tuple[int, ...], size: int, cubed: int, third: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where those variables' means, products and third moments are, in flat arrays."""
    index = np.array(variables, dtype=np.intp)
    outcomes = index[: min(third, int(np.argmin([*(index < cubed), False])))]
    return index, index[:, None] * size + index, (outcomes[:, None] * cubed + outcomes).ravel()
