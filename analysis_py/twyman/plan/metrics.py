"""Turns each metric into the result rows that it yields and the variables behind them."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from twyman.definitions.metric import Average, FollowedBy, Funnel, Metric, Quantile, Ratio
from twyman.plan.amounts import Amount, Amounts
from twyman.plan.model import Estimand, MetricPlan, Period
from twyman.plan.registry import Registry
from twyman.plan.series import SeriesPlanner
from twyman.plan.shapes import Shape
from twyman.stats.features import STEP_LEVELS


class MetricPlanner:
    def __init__(
        self, metrics: Mapping[str, Metric], amounts: Amounts, series: SeriesPlanner, as_of_us: int
    ) -> None:
        self.metrics = metrics
        self.amounts = amounts
        self.registry: Registry = amounts.registry
        self.series = series
        self.as_of_us = as_of_us

    def shape(self, name: str) -> Shape:
        """Of the metric itself; for a quantile, of the values that it ranks."""
        metric, place = self.metrics[name], f"metrics.{name}"
        cap = getattr(metric, "cap", None)
        if isinstance(metric, Quantile) and metric.value is None:
            return self.shape(metric.of)
        if isinstance(metric, Average | Quantile | FollowedBy):
            amounts = self.amounts.sum_and_count(place, metric)
            return Shape(self.registry, "average", amounts, self.as_of_us, cap)
        if isinstance(metric, Ratio):
            y, d = (self.shape(part).amounts[0] for part in (metric.numerator, metric.denominator))
            amounts = [replace(y, scale=y.scale * metric.scale), d]
            return Shape(self.registry, "ratio", amounts, self.as_of_us, cap)
        if isinstance(metric, Funnel):
            return self._reached(self.amounts.steps(place, metric)[-1])
        return Shape(
            self.registry, "total", [self.amounts.total(place, metric)], self.as_of_us, cap
        )

    def plan(self, name: str, *, is_watched: bool, is_guardrail: bool) -> MetricPlan:
        metric, shape = self.metrics[name], self.shape(name)
        parts = [shape.variable(amount.value()) for amount in shape.amounts]
        plan = MetricPlan(
            name=name,
            definition=metric,
            population=shape.population,
            window=shape.window,
            estimands=[],
            user_value=self.registry.within(shape.population, shape.user_value()),
            totals=[self.registry.total(amount.rows) for amount in shape.amounts if amount.rows],
            numerator=parts[0],
            denominator=parts[1] if len(parts) > 1 else None,
        )
        self.registry.need_moments(shape.population, parts)
        if isinstance(metric, Quantile):
            self._add_quantile(plan, metric, shape)
        elif isinstance(metric, Funnel):
            plan.estimands = [shape.estimand(name, "user"), *self._steps(name, metric)]
        elif isinstance(metric, Average | FollowedBy):
            self._add_average(plan, metric.decide_on, shape, is_guardrail)
        else:
            plan.estimands = [shape.estimand(name, "user" if shape.kind == "total" else "single")]
        if is_watched and shape.has_history:
            self._add_diagnostics(plan, shape)
        return plan

    def _reached(self, step: Amount) -> Shape:
        return Shape(self.registry, "total", [step], self.as_of_us)

    def _steps(self, name: str, metric: Funnel) -> list[Estimand]:
        """Each step against all users, and against the step before."""
        steps = self.amounts.steps(f"metrics.{name}", metric)
        estimands = []
        for step, (previous, reached) in zip(metric.steps, pairwise([None, *steps]), strict=True):
            assert reached is not None
            row = f"{name}.{step.name}"
            estimands.append(self._reached(reached).estimand(row, "user", decides=False))
            if previous:
                pair = [reached, replace(previous, scale=1.0)]
                onward = Shape(self.registry, "ratio", pair, self.as_of_us)
                estimands.append(onward.estimand(row, "single", decides=False))
        return estimands

    def _add_average(self, plan: MetricPlan, decide_on: str, shape: Shape, trims: bool) -> None:
        single = shape.estimand(plan.name, "single", decide_on == "single")
        double = shape.estimand(plan.name, "double", decide_on == "double")
        plan.estimands = [single, double]
        # Their divergence is tested jointly.
        self.registry.need_moments(plan.population, [*single.outcomes, *double.outcomes])
        if trims:
            plan.series_key = self.series.of_rows(shape).key

    def _add_quantile(self, plan: MetricPlan, metric: Quantile, shape: Shape) -> None:
        is_of_users = metric.value is None
        series = (
            self.series.of_users(shape, metric.scale) if is_of_users else self.series.of_rows(shape)
        )
        self.series.add_level(series, metric.p)
        plan.series_key = series.key
        plan.estimands = [
            Estimand(
                metric=plan.name, aggregation="single" if series.rows else "user", level=metric.p
            )
        ]

    def _add_diagnostics(self, plan: MetricPlan, shape: Shape) -> None:
        plan.before_steps = self.registry.steps(shape.user_value("before"), sorted(STEP_LEVELS))
        self.registry.need_sums(plan.population, plan.before_steps)
        if isinstance(plan.definition, Quantile) or plan.window.until_us:
            return
        observed = f"late_ends_us <= least(ends_us, {self.as_of_us})"
        plan.novelty_population = self.registry.population(observed)
        halves: tuple[Period, ...] = ("early", "late")
        plan.early_and_late = [
            self.registry.variable(amount.value(period))
            for period in halves
            for amount in shape.amounts
        ]
        self.registry.need_moments(plan.novelty_population, plan.early_and_late)
