"""What each metric type adds up per user, before caps, ratios and quantiles."""

from dataclasses import dataclass

from twyman.definitions.metric import (
    Average,
    FollowedBy,
    Funnel,
    Proportion,
    Quantile,
    Retention,
    RowMetric,
    Sum,
    UserTotal,
)
from twyman.plan.clock import HOUR, MINUTE
from twyman.plan.model import Period, RowTable, Total, Window
from twyman.plan.registry import Registry, indicator, only_where
from twyman.plan.scope import Scope


@dataclass(frozen=True)
class Amount:
    """A sum per user: of a measure of rows, or else one attribute of the first assignment."""

    registry: Registry
    rows: Total | None = None
    attribute: str | None = None
    is_flag: bool = False  # 1 if the sum is positive
    scale: float = 1.0

    def raw(self, period: Period = "during") -> str:
        """Null for a user without rows."""
        if self.rows:
            return self.registry.total(self.rows, period).name
        dialect = self.registry.dialect
        return (
            self.attribute
            if self.attribute and period == "during"
            else dialect.cast("null", "number")
        )

    def value(self, period: Period = "during") -> str:
        raw = self.raw(period)
        return self.scaled(indicator(f"{raw} > 0") if self.is_flag else f"coalesce({raw}, 0)")

    def scaled(self, sql: str) -> str:
        return sql if self.scale == 1 else f"{sql} * {self.registry.dialect.number(self.scale)}"


def window_of(metric: RowMetric) -> Window:
    if isinstance(metric, Retention):
        return Window(
            after_us=round(metric.after_hours * HOUR), until_us=round(metric.until_hours * HOUR)
        )
    return Window(until_us=round(metric.window_hours * HOUR) if metric.window_hours else None)


class Amounts:
    def __init__(self, registry: Registry, scope: Scope) -> None:
        self.registry = registry
        self.scope = scope

    def total(self, place: str, metric: UserTotal) -> Amount:
        where = self.scope.condition(metric.of, metric.where, f"{place}.where")
        value, written = "1", getattr(metric, "value", None)
        if isinstance(metric, Sum):
            value = self.scope.number(metric.of, metric.value, f"{place}.value")
        elif written:
            zero_counts = not isinstance(metric, Proportion)
            present = self.scope.is_present(
                metric.of, written, f"{place}.value", zero_counts=zero_counts
            )
            where = f"{where} and {present}"
        is_flag = isinstance(metric, Proportion | Retention)
        return self._amount(metric, self._table(metric), where, value, is_flag, metric.scale)

    def sum_and_count(self, place: str, metric: Average | Quantile | FollowedBy) -> list[Amount]:
        """The sum of the rows' values, and the number of rows that have one."""
        where = self.scope.condition(metric.of, metric.where, f"{place}.where")
        table: RowTable | None
        is_always_known = True
        if isinstance(metric, FollowedBy):
            table, where, value = self._followed(place, metric, where), "true", "is_followed"
        else:
            table = self._table(metric)
            value = self.scope.number(metric.of, metric.value or "", f"{place}.value")
            is_always_known = self.scope.is_always_known(metric.of, metric.value or "")
        # Scaling each row lets the histograms of these values speak the metric's units.
        if metric.scale != 1:
            value = f"{value} * {self.registry.dialect.number(metric.scale)}"
        counted = where if is_always_known else f"{where} and {value} is not null"
        return [
            self._amount(metric, table, where, value),
            self._amount(metric, table, counted, "1"),
        ]

    def steps(self, place: str, metric: Funnel) -> list[Amount]:
        """For each step, whether the user reached it, having passed the earlier ones in order."""
        conditions = [
            self.scope.condition(
                metric.of,
                step.where or f"event_name = {self.registry.dialect.text(step.name)}",
                f"{place}.steps.{step.name}",
            )
            for step in metric.steps
        ]
        where = self.scope.condition(metric.of, metric.where, f"{place}.where")
        relation = self.scope.relation(metric.of, where, *conditions)
        table = self.registry.table("funnel", relation=relation, where=where, steps=conditions)
        return [
            self._amount(metric, table, f"step = {number}", "1", True, metric.scale)
            for number in range(1, len(conditions) + 1)
        ]

    def _table(self, metric: RowMetric) -> RowTable | None:
        if metric.of == "assignments":
            return None
        relation = self.scope.relation(metric.of, metric.where, getattr(metric, "value", None))
        return self.registry.table("plain", relation=relation)

    def _followed(self, place: str, metric: FollowedBy, where: str) -> RowTable:
        then_of = metric.then_of or metric.of
        then_where = self.scope.condition(then_of, metric.then_where, f"{place}.then_where")
        return self.registry.table(
            "followed",
            relation=self.scope.relation(metric.of, where, metric.pair),
            where=where,
            later_relation=self.scope.relation(then_of, then_where, metric.pair),
            later_where=then_where,
            pair=self.scope.condition(
                metric.of, metric.pair, f"{place}.pair", earlier=metric.of, later=then_of
            ),
            # In one table a row would otherwise follow itself.
            soonest_us=int(then_of == metric.of),
            latest_us=round(metric.within_minutes * MINUTE),
        )

    def _amount(
        self,
        metric: RowMetric,
        table: RowTable | None,
        where: str,
        value: str,
        is_flag: bool = False,
        scale: float = 1.0,
    ) -> Amount:
        if table is None:
            sql = only_where(where, value)
            attribute = self.registry.attribute(self.registry.dialect.cast(sql, "number"))
            return Amount(self.registry, None, attribute, is_flag, scale)
        rows = self.registry.rows(table, value, where, window_of(metric))
        return Amount(self.registry, rows, None, is_flag, scale)
