"""Totals of clusters of users, and what leaving out each cluster would do to their means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twyman.stats.moments import Moments

# The largest units are kept one by one. Among more than this, a smaller one has no leverage.
_MOST_KEPT = 512


class Spread(NamedTuple):
    """How some means would vary from sample to sample."""

    covariance: np.ndarray
    cubes: np.ndarray | None  # third cumulants, laid out as in `Moments`
    concentration: float  # the sum of the units' squared shares of the users
    freedom: float  # by the units' sizes
    tail_freedom: float  # by how heavy the tails of the first mean, or of the ratio, look


@dataclass(frozen=True)
class Units:
    """Each unit's totals of some variables, and lastly its number of users. They merge with `+`.

    `least_users` is the smallest power of two that leaves few enough units in `large`, so that
    nothing depends on how the units were divided into blocks.
    """

    large: np.ndarray  # a row for each variable, and a column for each unit
    small: Moments
    cubed: int
    least_users: int = 1

    @classmethod
    def of(cls, variables: Sequence[np.ndarray], unit_codes: np.ndarray, cubed: int) -> Units:
        order = np.argsort(unit_codes, kind="stable")
        starts = np.flatnonzero(np.diff(unit_codes[order], prepend=-1))
        values = np.array([*variables, np.ones(len(order))], float)[:, order]
        with np.errstate(invalid="ignore", over="ignore"):
            totals = np.add.reduceat(values, starts, axis=1)
        return cls(totals, Moments.empty(len(totals)), cubed)._thinned()

    def __add__(self, other: Units) -> Units:
        large, least = np.hstack([self.large, other.large]), self.least_users
        least = max(least, other.least_users)
        return Units(large, self.small + other.small, self.cubed, least)._thinned()

    def _thinned(self) -> Units:
        least, sizes = self.least_users, self.large[-1]
        while (sizes >= least).sum() > _MOST_KEPT:
            least *= 2
        if (is_large := sizes >= least).all():
            return self
        small = self.small + Moments.from_arrays(*self.large[:, ~is_large], third=self.cubed)
        return Units(self.large[:, is_large], small, self.cubed, least)

    @property
    def count(self) -> int:
        return self.large.shape[1] + self.small.users

    def select(self, variables: Sequence[int], third: int) -> Units:
        chosen, cubed = [*variables, len(self.large) - 1], min(third, len(variables))
        return Units(self.large[chosen], self.small.select(chosen, cubed), cubed, self.least_users)

    @np.errstate(all="ignore")  # what is not finite is reported as `invalid_input`
    def jackknife(self, users: Moments, ratio_of: np.ndarray | None) -> Spread:
        """`users` is of the same variables. For a ratio of the first two, `ratio_of` has their
        means over all phases, on the scale of these users' part in them."""
        cubed, denominator = users.cubed, 0 if ratio_of is None else ratio_of[1]
        centring = np.column_stack([np.eye(len(users.mean)), -users.mean])
        centring[users.cross.diagonal() == 0] = 0  # or rounding error would pass for variance
        pulls, basis = centring @ self.large / (users.users - self.large[-1]), -1
        if denominator:
            pulls /= np.maximum(1 - pulls[1] / denominator, 1e-9)
            is_shared = np.count_nonzero(self.large[1] > 0) + self.small.users > 1
            basis = 1 if is_shared and self.large[1].min(initial=0) >= 0 < users.mean[1] else -1
        small, others = self.small, users.users - self.small.mean[-1]
        squares = small.cross + small.users * np.outer(small.mean, small.mean)
        cubes = (pulls[:cubed] ** 2 @ pulls[:cubed].T).ravel() if cubed else None
        if cubes is not None and small.third is not None:
            cubes += (
                small.third / others**3
            )  # of the totals, which suits the rare events that need it
        sizes, outcome = self.large[-1], pulls[:1].sum(axis=0)
        if ratio_of is not None and denominator:
            outcome = outcome - ratio_of[0] / denominator * pulls[1]
        return Spread(
            pulls @ pulls.T + centring @ squares @ centring.T / others**2,
            cubes,
            (sizes @ sizes + squares[-1, -1]) / users.users**2,
            _freedom(self.large[basis], small.users * small.mean[basis], squares[basis, basis]),
            np.inf if small.users else _tail_freedom(outcome),
        )


def _freedom(large: np.ndarray, small_total: float, small_squares: float) -> float:
    """Bell and McCaffrey's, were each unit's variance in proportion to its size."""
    total = large.sum() + small_total
    shares, rest = large / total, small_squares / total**2
    weighted = shares / (1 - shares) ** 2
    mean = weighted @ (1 - shares) + small_total / total
    variance = weighted**2 @ (1 - 2 * shares) + rest + (weighted @ shares + rest) ** 2
    return float(np.fmax(mean**2 / variance, 1.0))


def _tail_freedom(pulls: np.ndarray) -> float:
    """That of the chi-square which is as unsteady as the sum of their squares."""
    squares = pulls**2
    return float(np.fmin(2 * squares.sum() ** 2 / (len(squares) * squares.var()), np.inf))
