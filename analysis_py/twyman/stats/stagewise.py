"""What a score says about the effect, given that a stopping rule chose the look.

Outcomes are ranked stagewise: an earlier win beats any later outcome, and an earlier futile stop
is beaten by any.
"""

import math
from collections.abc import Sequence

from twyman.stats.crossing import LEAST_GROWTH, Survivors, root
from twyman.stats.spending import Gate


class Stagewise:
    """An effect is given as the score that it would have on average at the last look."""

    def __init__(self, passed: Sequence[Gate], information: float, score: float) -> None:
        passed = [gate for gate in passed if gate.is_open]
        # The last look is taken even if information has fallen, and its error is then the unit.
        last = max(information, LEAST_GROWTH * passed[-1].information) if passed else information
        self._gates = [gate._replace(information=gate.information / last) for gate in passed]
        self.score = score
        self._survivors: dict[tuple[int, bool], list[Survivors]] = {}

    @property
    def median(self) -> float:
        """As likely to be over the true effect as under it."""
        return self._solve(0.5, heeds_futility=True)

    def interval(self, alpha: float) -> tuple[float, float]:
        """Like the boundary for a win, its lower end does not count on futile stops."""
        low = self._solve(alpha / 2, heeds_futility=False)
        return low, self._solve(1 - alpha / 2, heeds_futility=True)

    @property
    def p_value(self) -> float:
        """Two-sided; under alpha exactly when `interval(alpha)` leaves out zero."""
        better, worse = self._tails(0.0, False)[0], self._tails(0.0, True)[1]
        return min(2 * better, 2 * worse, 1.0)

    def _solve(self, chance: float, *, heeds_futility: bool) -> float:
        def excess(effect: float) -> float:
            return self._tails(effect, heeds_futility)[0] - chance

        low, high = self.score - 3, self.score + 3
        while excess(low) > 0:
            low -= 3
        while excess(high) < 0:
            high += 3
        return root(excess, low, high)

    def _tails(self, effect: float, heeds_futility: bool) -> tuple[float, float]:
        """The chance of an outcome that is at least as good, and of one at least as bad."""
        gates = [g if heeds_futility else g._replace(low=-math.inf) for g in self._gates]
        key = nearby, _ = 3 * round(effect / 3), heeds_futility
        if key not in self._survivors:
            found = self._survivors[key] = [Survivors(nearby)]
            for gate in gates:
                found.append(found[-1].after(gate.information, gate.low, gate.high))
        better = worse = 0.0
        last = Gate(1.0, 1.0, self.score, self.score)
        for gate, left in zip([*gates, last], self._survivors[key], strict=True):
            left = left.under(effect)
            better += left.above(gate.information, gate.high)
            worse += left.below(gate.information, gate.low)
        return better, worse
