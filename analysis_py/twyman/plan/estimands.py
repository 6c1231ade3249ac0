"""What is estimated for each metric, and from which variables."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from twyman.definitions.caps import Cap
from twyman.definitions.metric import Funnel, Metric, Proportion, Retention
from twyman.plan.reductions import reduction_of
from twyman.plan.shapes import ASSIGNMENTS, Aggregation, Shape
from twyman.plan.variables import (
    Period,
    Population,
    Total,
    Variable,
    apply,
    kept_share,
    scaled,
    steps,
    times,
)
from twyman.stats.features import STEP_LEVELS

# Each level costs a count per row, so rows get a sparser curve than users do.
ROW_CURVE = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99)
USER_STEPS = (*STEP_LEVELS, 0.05, 0.99)
_LONG_STEPS = STEP_LEVELS[:7]
_TRIAL_CAP = Cap(percentile=0.99)


class Series(NamedTuple):
    """Values that get histograms: the rows behind an average, or else each user's own value."""

    shape: Shape
    is_of_rows: bool
    scale: float = 1.0

    @property
    def curve(self) -> tuple[float, ...]:
        return ROW_CURVE if self.is_of_rows and self.shape.has_history else USER_STEPS

    def values(self, period: Period = "during") -> Total | Variable:
        if self.is_of_rows:
            return self.shape.amounts[0].total.at(period)
        return scaled(self.shape.user_value(period), self.scale)

    def long_features(self, time_left: Variable | None) -> list[Variable]:
        """Steps of each user's long-run value. They need totals only, and none of the old rows."""
        value = self.shape.user_value("long")
        if self.is_of_rows:
            rows = self.shape.amounts[1].value("long")
            expected_rows = apply(np.multiply, time_left, rows) if time_left else rows
            return times(expected_rows, steps(value, _LONG_STEPS, is_rough=True))
        if time_left and self.shape.kind == "total":
            expected = apply(np.multiply, time_left, value)
            return [time_left, *steps(expected, _LONG_STEPS, is_rough=True)]
        return steps(value, _LONG_STEPS, is_rough=True)


class Estimand(BaseModel):
    """One kind of result row: a mean, a ratio of two means, or a quantile."""

    metric: str  # the row's name; `<funnel>.<step>` for a step
    aggregation: Aggregation
    shape: Shape
    decides: bool = True
    level: float | None = None

    @cached_property
    def outcomes(self) -> list[Variable]:
        """(y) or (y, d); none for a quantile."""
        return [] if self.level else self.shape.outcomes(self.aggregation)

    @cached_property
    def features(self) -> list[Variable]:
        return [] if self.level else self.shape.features(self.aggregation)

    @cached_property
    def contributors(self) -> Variable | None:
        """A 0/1 variable, where only some users have a value."""
        return self.shape.has_rows() if self.shape.kind == "average" and not self.level else None

    @cached_property
    def uncapped(self) -> "Estimand | None":
        if self.level or self.shape.cap is None:
            return None
        shape = self.shape._replace(cap=None)
        return Estimand(metric=self.metric, aggregation=self.aggregation, shape=shape)


class MetricPlan(BaseModel):
    name: str
    definition: Metric
    shape: Shape  # for a quantile, of the values that it ranks
    estimands: list[Estimand]
    sources: list[str]  # of its timed rows: `events`, and fact tables
    series: Series | None = None
    error: str | None = None  # why its SQL failed, which leaves its columns blank

    @cached_property
    def deciding(self) -> Estimand:
        return next(estimand for estimand in self.estimands if estimand.decides)

    @property
    def population(self) -> Population:
        return self.shape.population

    @cached_property
    def numerator(self) -> Variable:
        return self.shape.amounts[0].value()

    @cached_property
    def denominator(self) -> Variable | None:
        return self.shape.amounts[1].value() if self.shape.amounts[1:] else None

    @property
    def totals(self) -> list[Total]:
        """Those of timed rows."""
        return [a.total for a in self.shape.amounts if a.total.table not in (None, ASSIGNMENTS)]

    @cached_property
    def before_steps(self) -> list[Variable]:
        """0/1: has a pre-period value, and is above each percentile."""
        has_history = self.shape.has_history
        return steps(self.shape.user_value("before"), sorted(STEP_LEVELS)) if has_history else []

    @cached_property
    def early_and_late(self) -> list[Variable]:
        """(y early, y late), or (y, d early, y, d late). None for a quantile or with a window."""
        if self.deciding.level or self.shape.has_window or not self.shape.has_history:
            return []
        if reduction_of(self.shape.amounts[0].total.measure) in ("first", "last"):
            return []  # the other half's would be another thing altogether
        halves: tuple[Period, ...] = ("early", "late")
        return [amount.value(period) for period in halves for amount in self.shape.amounts]

    @cached_property
    def unbounded(self) -> list[Variable]:
        """The outcomes in which a user can be extreme. A pooled ratio's denominator is one."""
        estimand = self.deciding
        if isinstance(self.definition, Proportion | Retention | Funnel) or estimand.uncapped:
            return []
        return estimand.outcomes[: 2 if estimand.aggregation == "single" else 1]

    @cached_property
    def trial_cap(self) -> list[Variable]:
        """The outcomes under a cap at p99, and lastly whether it touched the user."""
        if not self.unbounded:
            return []
        shares = [kept_share(values, _TRIAL_CAP, self.population) for values in self.unbounded]
        share = apply(np.minimum, *shares) if shares[1:] else shares[0]
        shrunk = [apply(np.multiply, values, share) for values in self.unbounded]
        return [*shrunk, *self.deciding.outcomes[len(shrunk) :], apply(np.less, share, 1)]
