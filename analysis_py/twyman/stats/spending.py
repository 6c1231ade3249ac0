"""Boundaries for stopping early, which spend the error rates as information comes in.

Scores are turned so that positive is better, and `alpha` is one-sided.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from twyman.stats.crossing import LEAST_GROWTH, Survivors, root

_MOST_PLANNED_LOOKS = 28  # more would change the planned information by under 1%


class Gate(NamedTuple):
    """One look's boundaries. An infinite one cannot be crossed."""

    information: float
    share: float  # of the planned information, up to 1
    low: float = -math.inf
    high: float = math.inf

    @property
    def is_open(self) -> bool:
        """Whether the look counts."""
        return self.high < math.inf


class Rule(NamedTuple):
    alpha: float
    beta: float
    mde: float | None  # without it nothing is futile, and days stand in for the planned information
    first_day: float
    days: float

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
        return _drift(self.alpha, self.beta, min(self.first_day / self.days, 0.9), max(looks, 2))

    @property
    def inflation(self) -> float:
        """The planned information over that of a single look with the same power."""
        return float(self.drift / (ndtri(self.alpha) + ndtri(self.beta))) ** 2

    def gates(self, looks: Iterable[tuple[float, float]]) -> Iterator[Gate]:
        """From each look's day and information. A look on the last day spends what is left."""
        planned = self.planned_information
        wins, losses = Spender(), Spender(self.mde or 0.0, side=-1)
        for day, information in looks:
            share = min(information / planned if planned else day / self.days, 1.0)
            is_last = day >= self.days or (share == 1 and wins.spent < self.alpha)
            has_grown = information > LEAST_GROWTH * wins.information
            if not (information and wins.spent < self.alpha and (has_grown or is_last)):
                yield Gate(information, share)
                continue
            high = wins.spend(information, self.alpha * (1 if is_last else share**2))
            low = -math.inf
            if planned and share == 1:
                low = high
            elif planned and has_grown:
                low = min(losses.spend(information, self.beta * share**2, high), high)
            yield Gate(information, share, low, high)

    def expected(self, looks: Sequence[tuple[float, float]], effect: float) -> tuple[float, float]:
        """The mean day of the decision under a true effect, and the chance that it is a win."""
        left, length, won, before = Survivors(effect), 0.0, 0.0, 0.0
        for (day, _), gate in zip(looks, self.gates(looks), strict=True):
            length, before = length + (day - before) * float(left.masses.sum()), day
            if gate.is_open:
                information = max(gate.information, LEAST_GROWTH * left.information)
                won += left.above(information, gate.high)
                left = left.after(information, gate.low, gate.high)
        return length, won


class Spender:
    """Sets one side's boundary, look after look. Wins ignore futility, which so binds no one."""

    def __init__(self, effect: float = 0.0, side: int = 1) -> None:
        self._left, self._side, self.spent = Survivors(effect), side, 0.0

    @property
    def information(self) -> float:
        return self._left.information

    def spend(self, information: float, total: float, ceiling: float = math.inf) -> float:
        """The score at which the chance of having crossed by now is `total`."""
        chance, self.spent = total - self.spent, total
        if information <= self.information:
            # This look's correlation with the others is unknown, and Bonferroni needs none.
            return float(-self._side * ndtri(max(chance, 0.0)))
        information = max(information, LEAST_GROWTH * self.information)
        score = self._left.cut(information, chance, self._side)
        ends = (-math.inf, score) if self._side > 0 else (min(score, ceiling), ceiling)
        self._left = self._left.after(information, *ends)
        return score


def passing_scores(looks: Iterable[tuple[float, float]], alpha: float) -> Iterator[float]:
    """A guardrail's critical value at each look, from its share of the days and its information.

    Information is taken to grow at least as the days do, which can only raise the values.
    """
    spender, assumed, before = Spender(), 1.0, None
    for share, information in looks:
        if before:
            assumed *= max(share / before[0], information / before[1] if before[1] else 0.0)
        before = share, information
        assumed = max(assumed, LEAST_GROWTH * spender.information)
        yield spender.spend(assumed, alpha * share**2)


@cache
def _drift(alpha: float, beta: float, first_share: float, looks: int) -> float:
    """Where the two boundaries meet at the last look, if information comes in evenly."""
    shares = np.linspace(first_share, 1, min(looks, 1 + int(50 * (1 - first_share)))).tolist()
    wins = Spender()
    highs = [wins.spend(share, alpha * share**2) for share in shares]

    def excess_beta(drift: float) -> float:
        left, spent = Survivors(drift), 0.0
        for share, high in zip(shares[:-1], highs, strict=False):
            low = min(left.cut(share, beta * share**2 - spent, -1), high)
            left, spent = left.after(share, low, high), spent + left.below(share, low)
        return spent + left.below(1, highs[-1]) - beta

    single_look = float(-ndtri(alpha) - ndtri(beta))
    return root(excess_beta, single_look, 2 * single_look + 1)
