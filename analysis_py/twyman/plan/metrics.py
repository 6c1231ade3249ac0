"""Turns each metric into its shape, and the result rows that it yields."""

from collections.abc import Mapping

from twyman.definitions.metric import Average, FollowedBy, Funnel, Metric, OneValue, Quantile, Ratio
from twyman.plan.amounts import Amounts, window_of
from twyman.plan.estimands import Estimand, MetricPlan, Series
from twyman.plan.lineage import row_metrics, sources_of
from twyman.plan.shapes import ASSIGNMENTS, Aggregation, Shape
from twyman.plan.variables import Population


class MetricPlanner:
    def __init__(self, metrics: Mapping[str, Metric], amounts: Amounts) -> None:
        self.metrics = metrics
        self.amounts = amounts

    def shape(self, name: str) -> Shape:
        """Of the metric itself; for a quantile, of the values that it ranks."""
        metric, population = self.metrics[name], self._population(name)
        cap = getattr(metric, "cap", None)
        if isinstance(metric, Quantile) and metric.value is None:
            return self.shape(metric.of)._replace(cap=None)
        if isinstance(metric, Average | Quantile | FollowedBy):
            return Shape("average", (*self.amounts.sum_and_count(name, metric),), population, cap)
        if isinstance(metric, OneValue):  # an average over one row for each user
            return Shape("average", self.amounts.value_and_flag(name, metric), population, cap)
        if isinstance(metric, Ratio):
            y, d = (self.shape(part).amounts[0] for part in (metric.numerator, metric.denominator))
            return Shape("ratio", (y._replace(scale=y.scale * metric.scale), d), population, cap)
        if isinstance(metric, Funnel):
            return Shape("total", (self.amounts.steps(name, metric)[-1],), population)
        return Shape("total", (self.amounts.total(name, metric),), population, cap)

    def plan(self, name: str) -> MetricPlan:
        metric, shape, series = self.metrics[name], self.shape(name), None
        has_rows = shape.amounts[0].total.table is not None  # else each user has one value

        def estimand(how: Aggregation, decides: bool = True, p: float | None = None) -> Estimand:
            return Estimand(metric=name, aggregation=how, shape=shape, decides=decides, level=p)

        if isinstance(metric, Quantile):
            is_of_users = metric.value is None
            series = Series(shape, has_rows and not is_of_users, metric.scale if is_of_users else 1)
            is_pooled = has_rows and not is_of_users and metric.of != ASSIGNMENTS
            estimands = [estimand("single" if is_pooled else "user", p=metric.p)]
        elif isinstance(metric, Average | FollowedBy):
            series = Series(shape._replace(cap=None), has_rows)
            is_pooled = metric.decide_on == "single"
            estimands = [estimand("single", is_pooled), estimand("double", not is_pooled)]
        elif isinstance(metric, OneValue):
            series, estimands = Series(shape._replace(cap=None), False), [estimand("user")]
        else:
            estimands = [estimand("user" if shape.kind == "total" else "single")]
        if isinstance(metric, Funnel):
            estimands += self._steps(name, metric, shape.population)
        sources = {s for part in row_metrics(name, self.metrics) for s in sources_of(part)}
        return MetricPlan(
            name=name,
            definition=metric,
            shape=shape,
            estimands=estimands,
            sources=sorted(sources - self.amounts.dimension_tables.keys()),
            series=series,
        )

    def _population(self, name: str) -> Population:
        """A window is closed once both the run's time and its source's rows are past its end."""
        bounds = [
            self.amounts.horizons.reach_us(sources_of(part)) - until_us
            for part in row_metrics(name, self.metrics)
            if (until_us := window_of(part).until_us)
        ]
        return min(bounds, default=None)

    def _steps(self, name: str, metric: Funnel, population: Population) -> list[Estimand]:
        """Each step against all users, and against the step before."""
        reached, estimands = self.amounts.steps(name, metric), []
        for number, step in enumerate(metric.steps):
            shapes: dict[Aggregation, Shape] = {
                "user": Shape("total", (reached[number],), population)
            }
            if number:
                pair = reached[number], reached[number - 1]._replace(scale=1.0)
                shapes["single"] = Shape("ratio", pair, population)
            estimands += [
                Estimand(metric=f"{name}.{step.name}", aggregation=how, shape=shape, decides=False)
                for how, shape in shapes.items()
            ]
        return estimands
