"""The three shapes of a user's value: a total, a ratio of totals, and an average of rows."""

from typing import Literal, NamedTuple

import numpy as np

from twyman.definitions.caps import Cap
from twyman.plan import variables
from twyman.plan.variables import PAST, Period, Population, Total, Variable, apply, scaled, times

Aggregation = Literal["user", "single", "double"]
ASSIGNMENTS = "assignments"


class Amount(NamedTuple):
    total: Total
    is_flag: bool = False  # 1 if the total is positive
    scale: float = 1.0
    limit: float | None = None  # the most, which is also the value of a user without rows

    def value(self, period: Period = "during") -> Variable:
        total = self.total.at(period)
        if self.limit:
            return scaled(apply(np.fmin, total, self.limit), self.scale)
        value = apply(np.greater, total, 0) if self.is_flag else apply(variables.or_zero, total)
        return scaled(value, self.scale)


class Shape(NamedTuple):
    kind: Literal["total", "ratio", "average"]
    amounts: tuple[Amount, ...]  # the numerator, then any denominator
    population: Population
    cap: Cap | None = None

    @property
    def has_history(self) -> bool:
        return any(amount.total.table not in (None, ASSIGNMENTS) for amount in self.amounts)

    @property
    def has_window(self) -> bool:
        return any(amount.total.window.until_us for amount in self.amounts)

    @property
    def window_us(self) -> int:
        return max(amount.total.window.until_us or 0 for amount in self.amounts)

    def user_value(self, period: Period = "during") -> Variable:
        """NaN where a user has none: a ratio over zero, or any value without a pre-period."""
        first, *rest = self.amounts
        if rest:
            return apply(variables.quotient, first.value(period), rest[0].value(period))
        if period in PAST:
            return apply(np.multiply, first.total.at(period), first.scale)
        return first.value(period)

    def has_rows(self, period: Period = "during") -> Variable:
        return apply(variables.is_known, self.amounts[-1].total.at(period))

    def outcomes(self, aggregation: Aggregation, period: Period = "during") -> list[Variable]:
        """(y) or (y, d). The pre-period has a cap of its own, since treatment moves the other."""
        y, *rest = (amount.value(period) for amount in self.amounts)
        if self.kind == "total":
            return [self._capped(y)]
        if self.kind == "ratio" and self.cap:
            # Both sides shrink together, so that a cap leaves the user's own ratio as it was.
            share = variables.kept_share(y, self.cap, self.population)
            return [self._capped(y), apply(np.multiply, rest[0], share)]
        mean = self._capped(apply(variables.or_zero, self.user_value(period)))
        if aggregation == "double":
            return [mean, self.has_rows(period)]
        return [apply(np.multiply, mean, rest[0]) if self.cap else y, rest[0]]

    def features(self, aggregation: Aggregation) -> list[Variable]:
        """The pre-period's values, which reduce the outcomes' variance."""
        if not self.has_history:
            return []
        return list(dict.fromkeys([*self._past(aggregation, "before"), self.has_rows("before")]))

    def long_features(self, aggregation: Aggregation, time_left: Variable | None) -> list[Variable]:
        """A total grows with the user's long-run rate times the time left. A user's mean does not.

        They are not capped unless the outcome is, since heavy users tend to stay heavy.
        """
        past = self._past(aggregation, "long")
        if time_left is None or aggregation == "double":
            return past
        return [*times(time_left, past), time_left, *past]

    def _past(self, aggregation: Aggregation, period: Period) -> list[Variable]:
        if self.kind == "total" and self.amounts[0].is_flag:
            # How often is a better predictor than whether.
            return [apply(np.log1p, Amount(self.amounts[0].total).value(period))]
        return self.outcomes(aggregation, period)

    def _capped(self, values: Variable) -> Variable:
        return variables.capped(values, self.cap, self.population) if self.cap else values
