"""Boundaries for stopping early, which spend the error rates as information comes in.

Scores are turned so that positive is better, and `alpha` is one-sided.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from twyman.stats.crossing import LEAST_GROWTH, Survivors, root

_MOST_PLANNED_LOOKS = 28  # more would change the planned information by under 1%
# Error rates are spent as powers of the share. Lower ones stop sooner but need a longer plan. Wins
# get the higher, since an early one is the likeliest to be novelty.
_WINS, _LOSSES = 1.5, 0.75


class Look(NamedTuple):
    day: float
    information: float  # in any unit
    to_lift: float = 1.0  # turns it into the lift's. Zero if unknown, and then days stand in
    turnover: float = 1.0  # how far the clock has run ahead of information: see `turnover`


class Gate(NamedTuple):
    """One look's boundaries. An infinite one cannot be crossed."""

    information: float  # a true effect's mean score goes as its root
    clock: float  # two looks' scores are correlated as the root of their ratio
    share: float  # of the planned information, up to 1
    low: float = -math.inf
    high: float = math.inf

    @property
    def is_open(self) -> bool:
        """Whether the look counts."""
        return self.high < math.inf

    @property
    def unhurried(self) -> "Gate":
        """With scores as alike as they can be. The truth lies between this clock and the rule's."""
        return self._replace(clock=self.information)


class Rule(NamedTuple):
    alpha: float
    beta: float
    mde: float | None  # without it nothing is futile, and days stand in for the planned information
    first_day: float
    days: float
    pace: float = 1  # the clock runs at least as fast as this power of the days

    @classmethod
    def of(
        cls, alpha: float, power: float, variants: int, mde: float | None, first: float, days: float
    ) -> "Rule":
        """From a two-sided alpha, which the variants other than control share equally."""
        return cls(alpha / 2 / (variants - 1), 1 - power, mde, first, days)

    @property
    def planned_information(self) -> float | None:
        """What gives the power at `mde`."""
        return self.mde and (self.drift / self.mde) ** 2

    @property
    def drift(self) -> float:
        """The score that `mde` gives on average, at the planned information."""
        looks = min(math.ceil(self.days - self.first_day) + 1, _MOST_PLANNED_LOOKS)
        first_share = min(self.first_day / self.days, 0.9)
        return _drift(self.alpha, self.beta, first_share, max(looks, 2), max(self.pace, 1))

    @property
    def inflation(self) -> float:
        """The planned information over that of a single look with the same power."""
        return float(self.drift / (ndtri(self.alpha) + ndtri(self.beta))) ** 2

    def gates(self, looks: Iterable[tuple[float, float] | Look]) -> Iterator[Gate]:
        """A look on the last day spends what is left."""
        planned, counted = self.planned_information, None
        wins, losses = Spender(), Spender(side=-1)
        for look in starmap(Look, looks):
            day, information, to_lift, _ = look
            is_sized, share = False, min(day / self.days, 1.0)
            if planned and to_lift:
                is_sized, share = True, min(information * to_lift / planned, 1.0)
            clock = wins.clock * _growth(counted, look, self.pace) if counted else 1.0
            is_last, due = day >= self.days or share == 1, self.alpha * share**_WINS
            has_grown = information > 0 and clock > LEAST_GROWTH * wins.clock and due > wins.spent
            if not (wins.spent < self.alpha and (has_grown or is_last)):
                yield Gate(information, clock, share)
                continue
            low, high = -math.inf, wins.spend(clock, self.alpha if is_last else due)
            if is_sized and share == 1:
                low = high
            elif is_sized and has_grown:
                hoped = self.drift * math.sqrt(share)  # the mean score under `mde`
                shortfall = losses.spend(share, self.beta * share**_LOSSES, high - hoped)
                low = min(hoped + shortfall, high)
            counted = look
            yield Gate(information, clock, share, low, high)

    def expected(self, looks: Sequence[tuple[float, float]], effect: float) -> tuple[float, float]:
        """The mean day of the decision under a true effect, and the chance that it is a win."""
        gates = zip(looks, self.gates(looks), strict=True)
        days, counted = zip(*((day, gate) for (day, _), gate in gates if gate.is_open), strict=True)
        wins, losses = exits([gate.unhurried for gate in counted], effect).T
        going_on = 1 - np.cumsum(wins + losses)[:-1]
        return float(days[0] + going_on @ np.diff(days)), float(wins.sum())


class Spender:
    """Sets one side's boundary, look after look. Wins ignore futility, which so binds no one."""

    def __init__(self, side: int = 1) -> None:
        self._left, self._side, self.spent = Survivors(), side, 0.0

    @property
    def clock(self) -> float:
        return self._left.clock

    def spend(self, clock: float, total: float, ceiling: float = math.inf) -> float:
        """The score at which the chance of having crossed by now is `total`."""
        chance, self.spent = total - self.spent, total
        if clock <= self.clock:
            # This look's correlation with the others is unknown, and Bonferroni needs none.
            return float(-self._side * ndtri(max(chance, 0.0)))
        clock = max(clock, LEAST_GROWTH * self.clock)
        score = self._left.cut(clock, chance, self._side)
        ends = (-math.inf, score) if self._side > 0 else (min(score, ceiling), ceiling)
        self._left = self._left.after(clock, *ends)
        return score


def exits(gates: Sequence[Gate], effect: float) -> np.ndarray:
    """For each look, the chances of stopping there with a win, and as futile."""
    left, chances = Survivors(), []
    for gate in gates:
        clock = max(gate.clock, LEAST_GROWTH * left.clock) or 1.0
        mean = effect * math.sqrt(gate.information)
        low, high = gate.low - mean, gate.high - mean
        chances.append((left.above(clock, high), left.below(clock, low)))
        if len(chances) < len(gates):
            left = left.after(clock, low, high)
    return np.array(chances)


def passing_scores(
    looks: Iterable[tuple[float, float] | Look], alpha: float, pace: float = 1
) -> Iterator[float]:
    """A guardrail's critical value at each look, from its share of the days and its information."""
    spender, before = Spender(), None
    for look in starmap(Look, looks):
        growth = max(_growth(before, look, max(pace, 1)), LEAST_GROWTH) if before else 0.0
        yield spender.spend(spender.clock * growth or 1.0, alpha * look.day**_WINS)
        before = look


def turnover(unconverted: float, among_earlier: float) -> float:
    """How much more than information the clock grows in a step, for a share who ever convert.

    It takes the shares who have not, of all users and of those at the look before. Where these
    differ, the noise is in the newest users, and is gone once they too have converted.
    """
    return max(unconverted / among_earlier, 1.0) ** 2


def _growth(before: Look, look: Look, pace: float) -> float:
    """Of the clock. One that runs too fast can only widen the boundaries."""
    gained = look.information / before.information if before.information else 0.0
    return max(gained * look.turnover / before.turnover, (look.day / before.day) ** pace)


@cache
def _drift(alpha: float, beta: float, first_share: float, looks: int, pace: float) -> float:
    """Where the two boundaries meet at the last look, if information comes in evenly.

    The pace widens the boundary for a win, but is not counted on for more chances to cross it.
    """
    shares = np.linspace(first_share, 1, min(looks, 1 + int(50 * (1 - first_share)))).tolist()
    wins = Spender()
    highs = [wins.spend(share**pace, alpha * share**_WINS) for share in shares]

    def excess_beta(drift: float) -> float:
        left, spent = Survivors(), 0.0
        for share, high in zip(shares[:-1], highs, strict=False):
            top = high - drift * math.sqrt(share)
            low = min(left.cut(share, beta * share**_LOSSES - spent, -1), top)
            left, spent = left.after(share, low, top), spent + left.below(share, low)
        return spent + left.below(1, highs[-1] - drift) - beta

    single_look = float(-ndtri(alpha) - ndtri(beta))
    return root(excess_beta, single_look, 2 * single_look + 1)
