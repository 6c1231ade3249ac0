"""What a score says about the effect, given that a stopping rule chose the look.

Outcomes are ranked stagewise: an earlier win beats any later outcome, and an earlier futile stop
is beaten by any.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from operator import sub

import numpy as np
from scipy.special import ndtr, ndtri

from twyman.stats.crossing import root
from twyman.stats.spending import Gate, exits


class Stagewise:
    """An effect is given as the score that it would have on average at the last look."""

    def __init__(self, passed: Sequence[Gate], last: Gate, score: float) -> None:
        unit = last.information
        *self._passed, self._last = (
            gate._replace(information=gate.information / unit if unit else 1.0)
            for gate in [*(g for g in passed if g.is_open), last._replace(low=score, high=score)]
        )
        self.score = score
        self.interval = cache(self._interval)

    @cached_property
    def median(self) -> float:
        """As likely to be over the true effect as under it."""
        return self._solve(lambda effect: sub(*self._tails(effect, self._passed)))

    @cached_property
    def p_value(self) -> float:
        """Two-sided; under alpha exactly when `interval(alpha)` leaves out zero."""
        return min(2 * float(ndtr(min(self._better(0.0), self._worse(0.0)))), 1.0)

    def _interval(self, alpha: float) -> tuple[float, float]:
        edge = float(ndtri(alpha / 2))
        low = self._solve(lambda effect: self._better(effect) - edge)
        return low, self._solve(lambda effect: edge - self._worse(effect))

    def _better(self, effect: float) -> float:
        """Like the boundary for a win, it does not count on futile stops."""
        return self._tails(effect, [gate._replace(low=-math.inf) for gate in self._passed])[0]

    def _worse(self, effect: float) -> float:
        return self._tails(effect, self._passed)[1]

    def _tails(self, effect: float, passed: list[Gate]) -> list[float]:
        """The chance of an outcome at least as good, and of one at least as bad, as normal scores.

        Each is taken on the clock that makes it the larger.
        """
        gates = [*passed, self._last]
        clocks = [gates]
        if not math.isclose(gates[0].clock / self._last.clock, gates[0].information):
            clocks.append([gate.unhurried for gate in gates])
        chances = np.max([exits(own, effect).sum(axis=0) for own in clocks], axis=0)
        return ndtri(chances.clip(1e-300, 1 - 1e-15)).tolist()

    def _solve(self, rising: Callable[[float], float]) -> float:
        rising, low, high = cache(rising), self.score - 3, self.score + 3
        while rising(low) > 0:
            low -= 3
        while rising(high) < 0:
            high += 3
        return root(rising, low, high)
