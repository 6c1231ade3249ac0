"""Arms whose users came in phases with different splits, or in clusters, or both.

Each becomes the moments of a simple sample whose means are just as uncertain. So every estimator
and test that reads moments is stratified and clustered, without knowing it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from twyman.stats.moments import Moments, Sampling
from twyman.stats.units import Spread, Units


class Cell(NamedTuple):
    """One arm's users in one phase."""

    users: Moments
    units: Units  # without clusters, each user is one

    @property
    def is_clustered(self) -> bool:
        return self.units.count < self.users.users

    def spread(self, ratio_of: np.ndarray | None) -> Spread:
        """Users alone give a mean its usual variance. A few clusters cannot show their tails."""
        found, count = self.units.jackknife(self.users, ratio_of), self.users.users
        if self.is_clustered:
            return found._replace(tail_freedom=np.inf)
        return found._replace(covariance=found.covariance * (count - 1) / count)


class Cells(dict[int, Cell]):
    """One arm's, by phase. Those of disjoint units merge with `+`."""

    def __add__(self, other: Cells) -> Cells:
        merged = Cells(self | other)
        for phase in self.keys() & other.keys():
            (users, units), (more_users, more_units) = self[phase], other[phase]
            merged[phase] = Cell(users + more_users, units + more_units)
        return merged

    def select(self, variables: Sequence[int], third: int = 2) -> Cells:
        return Cells(
            (phase, Cell(users.select(variables, third), units.select(variables, third)))
            for phase, (users, units) in self.items()
        )


def phase_shares(arms: Sequence[Cells]) -> dict[int, float]:
    """Each phase's share of the users. One in which an arm has under two units is left out."""
    present = [arm for arm in arms if arm]
    phases = sorted({phase for arm in present for phase in arm})
    users = {
        phase: sum(arm[phase].users.users for arm in present)
        for phase in phases
        if all(phase in arm and arm[phase].units.count > 1 for arm in present)
    }
    return {phase: count / sum(users.values()) for phase, count in users.items()}


def counted(arms: Sequence[Cells]) -> list[Cells]:
    """Without the phases that are left out, unless that would leave nothing to describe."""
    shares = phase_shares(arms)
    return [
        Cells((p, cell) for p, cell in arm.items() if p in shares or not shares) for arm in arms
    ]


def described(arm: Cells, variables: int) -> Moments:
    """Of the users themselves."""
    return reduce(add, (cell.users for cell in arm.values()), Moments.empty(variables))


def combined(arms: Sequence[Cells], variables: int, is_ratio: bool) -> list[Moments]:
    """Every arm weighs the phases alike. A ratio's denominator is the second variable."""
    shares, arms = phase_shares(arms), counted(arms)
    cells = [cell for arm in arms for cell in arm.values()]
    is_simple = len({phase for arm in arms for phase in arm}) < 2
    if is_simple and not any(cell.is_clustered for cell in cells):
        return [described(arm, variables) for arm in arms]
    if not shares:
        return [_unmeasured(described(arm, variables)) for arm in arms]
    return [_weighted(arm, shares, is_ratio) if arm else Moments.empty(variables) for arm in arms]


def _unmeasured(users: Moments) -> Moments:
    """It has a value to show, and no way to tell its precision."""
    return Moments(min(users.users, 1), users.mean, np.zeros_like(users.cross))


@np.errstate(invalid="ignore", over="ignore")
def _weighted(arm: Cells, shares: Mapping[int, float], is_ratio: bool) -> Moments:
    weights, cells = np.array(list(shares.values())), [arm[phase] for phase in shares]
    means = np.array([cell.users.mean for cell in cells])
    mean = np.where((means == means[0]).all(axis=0), means[0], weights @ means)
    spreads = [
        cell.spread(mean[:2] / weight if is_ratio else None)
        for cell, weight in zip(cells, weights, strict=True)
    ]
    covariances, cubes, concentrations, by_sizes, by_tails = zip(*spreads, strict=True)
    parts = weights**2 * concentrations
    users = max(round(1 / parts.sum()), 2)
    freedoms = by_sizes, np.clip(by_tails, 1, by_sizes)
    worth, freedom = (float(parts.sum() ** 2 / (parts**2 / each).sum()) for each in freedoms)
    cross = np.tensordot(weights**2, covariances, 1) * users * (users - 1)
    has_cubes = all(each is not None for each in cubes)
    third = weights**3 @ np.array(cubes) * float(users) ** 3 if has_cubes else None
    sampling = Sampling(freedom, worth + 1, any(cell.is_clustered for cell in cells))
    moments = Moments(users, mean, cross, third, None, sampling)
    return _unmeasured(moments) if is_ratio and sum(map(_holders, cells)) == 1 else moments


def _holders(cell: Cell) -> int:
    """How many units may have some of a ratio's denominator."""
    return int(np.count_nonzero(cell.units.large[1])) + cell.units.small.users
