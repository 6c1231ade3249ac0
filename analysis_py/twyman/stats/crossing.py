"""The chance that a score first crosses a boundary at each look, by numerical integration.

Information is one over the estimate's variance. A score's mean is the effect times the root of
its information, and the estimates have independent increments.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

# Looks that differ by less information than this are too alike for the nodes to resolve.
LEAST_GROWTH = 1.01
_NODES = 160
_REACH = 6.5  # standard deviations


@dataclass(frozen=True)
class Survivors:
    """The experiments that have not stopped yet, under one true effect: where, and how many."""

    effect: float = 0.0
    information: float = 0.0
    scores: np.ndarray = field(default_factory=lambda: np.zeros(1))
    masses: np.ndarray = field(default_factory=lambda: np.ones(1))

    def above(self, information: float, score: float) -> float:
        """The chance of reaching the next look, and of being over that score there."""
        means, spread = self._step(information)
        return float(self.masses @ ndtr((means - score) / spread))

    def below(self, information: float, score: float) -> float:
        means, spread = self._step(information)
        return float(self.masses @ ndtr((score - means) / spread))

    def cut(self, information: float, chance: float, side: int) -> float:
        """The score above which (`side` 1), or below which (-1), the next look has that chance."""
        if not 0 < chance < self.masses.sum():
            return side * (math.inf if chance <= 0 else -math.inf)
        tail, (means, spread) = self.above if side > 0 else self.below, self._step(information)
        offset = -side * spread * ndtri(chance / self.masses.sum())
        ends = means.min() + offset - 1e-6, means.max() + offset + 1e-6
        return root(lambda score: tail(information, score) - chance, *ends)

    def after(self, information: float, low: float, high: float) -> Survivors:
        """Those that are between two scores at the next look."""
        centre = self.effect * math.sqrt(information)
        low, high = max(low, min(centre, high) - _REACH), min(high, max(centre, low) + _REACH)
        (nodes, weights), half = _quadrature(), max(high - low, 0.0) / 2
        scores, (means, spread) = low + half * (nodes + 1), self._step(information)
        density = np.exp(-(((scores[:, None] - means) / spread) ** 2) / 2) @ self.masses
        masses = half * weights * density / (spread * math.sqrt(2 * math.pi))
        return Survivors(self.effect, information, scores, masses)

    def under(self, effect: float) -> Survivors:
        """The same under a nearby effect, by the likelihood ratio."""
        size = math.sqrt(self.information)
        log_ratio = (
            (effect - self.effect) * size * (self.scores - (effect + self.effect) * size / 2)
        )
        masses = self.masses * np.exp(np.minimum(log_ratio, 700))
        return Survivors(effect, self.information, self.scores, masses)

    def _step(self, information: float) -> tuple[np.ndarray, float]:
        kept, gained = self.information / information, information - self.information
        drift = self.effect * gained / math.sqrt(information)
        return self.scores * math.sqrt(kept) + drift, math.sqrt(1 - kept)


def root(function: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import brentq  # slow to import, and most runs never need it

    return float(brentq(function, low, high, xtol=1e-7))


@cache
def _quadrature() -> tuple[np.ndarray, np.ndarray]:
    return np.polynomial.legendre.leggauss(_NODES)
