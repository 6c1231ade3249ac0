"""The chance that a score first crosses a boundary at each look, by numerical integration.

The scores are standard normal, and two are correlated as the root of the ratio of their times on a
clock. For an effect, take the mean score that it gives away from the boundaries.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

# Looks that are closer on the clock than this are too alike for the nodes to resolve.
LEAST_GROWTH = 1.01
_NODES = 160
_REACH = 6.5  # standard deviations


@dataclass(frozen=True)
class Survivors:
    """The experiments that have not stopped yet: where, and how many."""

    clock: float = 0.0
    scores: np.ndarray = field(default_factory=lambda: np.zeros(1))
    masses: np.ndarray = field(default_factory=lambda: np.ones(1))

    def above(self, clock: float, score: float) -> float:
        """The chance of reaching the next look, and of being over that score there."""
        means, spread = self._step(clock)
        return float(self.masses @ ndtr((means - score) / spread))

    def below(self, clock: float, score: float) -> float:
        means, spread = self._step(clock)
        return float(self.masses @ ndtr((score - means) / spread))

    def cut(self, clock: float, chance: float, side: int) -> float:
        """The score above which (`side` 1), or below which (-1), the next look has that chance."""
        if not 0 < chance < self.masses.sum():
            return side * (math.inf if chance <= 0 else -math.inf)
        tail, (means, spread) = self.above if side > 0 else self.below, self._step(clock)
        offset = -side * spread * ndtri(chance / self.masses.sum())
        ends = means.min() + offset - 1e-6, means.max() + offset + 1e-6
        return root(lambda score: tail(clock, score) - chance, *ends)

    def after(self, clock: float, low: float, high: float) -> Survivors:
        """Those that are between two scores at the next look."""
        low, high = max(low, min(0.0, high) - _REACH), min(high, max(0.0, low) + _REACH)
        (nodes, weights), half = _quadrature(), max(high - low, 0.0) / 2
        scores, (means, spread) = low + half * (nodes + 1), self._step(clock)
        density = np.exp(-(((scores[:, None] - means) / spread) ** 2) / 2) @ self.masses
        masses = half * weights * density / (spread * math.sqrt(2 * math.pi))
        return Survivors(clock, scores, masses)

    def _step(self, clock: float) -> tuple[np.ndarray, float]:
        kept = self.clock / clock
        return self.scores * math.sqrt(kept), math.sqrt(1 - kept)


def root(function: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import brentq  # slow to import, and most runs never need it

    return float(brentq(function, low, high, xtol=1e-7))


@cache
def _quadrature() -> tuple[np.ndarray, np.ndarray]:
    return np.polynomial.legendre.leggauss(_NODES)
