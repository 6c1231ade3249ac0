"""All that the estimators need to know about one arm's users."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

# A difference this much smaller than its operands is rounding error left by a long sum.
_CANCELLATION = 1e-10
# Users summed at a time: few enough to stay in the processor's cache.
_BLOCK = 16_384


@dataclass(frozen=True)
class Moments:
    """Centred moments of some per-user variables: outcomes first, then features.

    `cross` holds centred sums of products, not covariances. `third`, which switches on the skew
    correction, holds centred sums too: (y³,) or (y³, y²d, yd², d³), where y and d are the first
    two variables.
    """

    users: int
    mean: np.ndarray
    cross: np.ndarray
    third: np.ndarray | None = None

    @classmethod
    def empty(cls, variables: int) -> Moments:
        """An arm without users."""
        return cls(0, np.zeros(variables), np.zeros((variables, variables)))

    @classmethod
    def from_arrays(cls, *variables: ArrayLike, third: int = 0) -> Moments:
        """From one array per variable, with third moments for the first `third` (0 to 2)."""
        columns = [np.asarray(variable) for variable in variables]
        size, users = len(columns), len(columns[0])
        if users == 0:
            return cls.empty(size)
        sums, products, cubes = np.zeros(size), np.zeros((size, size)), np.zeros((third, third))
        with np.errstate(invalid="ignore", over="ignore"):  # `is_finite` reports these
            shift = np.array([column[:_BLOCK].mean(dtype=float) for column in columns])
            for start in range(0, users, _BLOCK):
                block = np.array([column[start : start + _BLOCK] for column in columns], float)
                block -= shift[:, None]
                sums += block.sum(axis=1)
                products += block @ block.T
                cubes += block[:third] ** 2 @ block[:third].T
            return cls.from_sums(users, shift, sums, products, cubes.ravel() if third else None)

    @classmethod
    def from_sums(
        cls,
        users: int,
        shift: ArrayLike,
        sums: ArrayLike,
        products: ArrayLike,
        third: ArrayLike | None = None,
    ) -> Moments:
        """From sums over users of z = value - shift, where any shift near the mean will do.

        `sums` is Σz, `products` the full symmetric matrix Σzz', and `third` is (Σy³,) or
        (Σy³, Σy²d, Σyd², Σd³) of the shifted first two variables.
        """
        shift, raw = np.asarray(shift, dtype=float), np.asarray(products, dtype=float)
        if users == 0:
            return cls.empty(len(raw))
        offset = np.asarray(sums, dtype=float) / users
        cross = raw - users * (offset[:, None] * offset)
        constant = cross.diagonal() < _CANCELLATION * raw.diagonal()
        if constant.any():
            cross[constant, :] = cross[:, constant] = 0.0
        cubes = None if third is None else _centred_cubes(users, offset, raw, third)
        return cls(int(users), _snap(shift + offset, shift), cross, cubes)

    @classmethod
    def pooled(cls, groups: Sequence[Moments]) -> Moments:
        """The moments of several disjoint groups taken together, without third moments."""
        users = np.array([group.users for group in groups])
        means = np.array([group.mean for group in groups])
        if not users.any():
            return cls.empty(means.shape[1])
        mean = users @ means / users.sum()
        gaps = means - mean
        cross = sum((group.cross for group in groups), (gaps.T * users) @ gaps)
        return cls(int(users.sum()), mean, cross)

    @property
    def covariance(self) -> np.ndarray:
        """The sample covariance; zero for fewer than two users."""
        return self.cross / max(self.users - 1, 1)

    @cached_property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.mean).all() and np.isfinite(self.cross).all())

    def select(self, variables: Sequence[int]) -> Moments:
        """Those variables, in that order. Third moments follow variables that keep their place."""
        index = list(variables)
        third = None
        if self.third is not None and index[:1] == [0]:
            third = self.third if index[:2] == [0, 1] else self.third[:1]
        return Moments(self.users, self.mean[index], self.cross[index][:, index], third)

    def transform(self, matrix: ArrayLike) -> Moments:
        """The moments of `matrix @ variables`, one new variable a row, without third moments."""
        weights = np.asarray(matrix, dtype=float)
        return Moments(self.users, weights @ self.mean, weights @ self.cross @ weights.T)


_TRIPLES = ((0, 0, 0), (0, 0, 1), (0, 1, 1), (1, 1, 1))


def _centred_cubes(users: int, offset: np.ndarray, raw: np.ndarray, third: ArrayLike) -> np.ndarray:
    mean, pairs = offset[:2].tolist(), raw[:2, :2].tolist()  # NumPy's scalars are slow
    corrections = [
        2 * users * mean[a] * mean[b] * mean[c]
        - mean[a] * pairs[b][c]
        - mean[b] * pairs[a][c]
        - mean[c] * pairs[a][b]
        for a, b, c in _TRIPLES[: np.size(third)]
    ]
    return np.add(third, corrections)


def _snap(mean: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Keep a mean of zero exact: 1e-17 in control would give an enormous lift instead of none."""
    return np.where(np.abs(mean) < _CANCELLATION * np.abs(shift), 0.0, mean)
