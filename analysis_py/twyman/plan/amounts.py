"""What each metric type adds up per user, before caps, ratios and quantiles."""

from itertools import combinations

from twyman.definitions.metric import (
    ActiveDays,
    Average,
    CountDistinct,
    FollowedBy,
    Funnel,
    OneValue,
    Proportion,
    Quantile,
    Retention,
    RowMetric,
    Sum,
    TimeTo,
    UserTotal,
)
from twyman.plan.clock import HOUR, MINUTE
from twyman.plan.horizons import Horizons
from twyman.plan.lineage import sources_of
from twyman.plan.registry import Registry, RowTable, only_where
from twyman.plan.scope import Scope
from twyman.plan.shapes import ASSIGNMENTS, Amount
from twyman.plan.variables import Total, Window


def window_of(metric: RowMetric) -> Window:
    if isinstance(metric, Retention):
        return Window(round(metric.after_hours * HOUR), round(metric.until_hours * HOUR))
    until_us = round(metric.window_hours * HOUR) if metric.window_hours else None
    follow_up_us = round(metric.within_minutes * MINUTE) if isinstance(metric, FollowedBy) else 0
    return Window(0, until_us, follow_up_us)


class Amounts:
    """With `every_assignment`, a user's assignment rows all count, and not only the first."""

    def __init__(
        self, registry: Registry, scope: Scope, horizons: Horizons, every_assignment: bool
    ) -> None:
        self.registry = registry
        self.scope = scope
        self.horizons = horizons
        self.every_assignment = every_assignment
        self.dimension_tables = scope.staging.dimensions.tables

    def total(self, name: str, metric: UserTotal) -> Amount:
        place = f"metrics.{name}"
        where, table = self._where(name, metric), self._table(name, metric)
        role, value, written = "count", "1", getattr(metric, "value", None)
        if isinstance(metric, ActiveDays):
            role, value = "distinct", "_local_day"
        elif isinstance(metric, TimeTo):
            role, value = "wait", "_row_us"
        elif isinstance(metric, CountDistinct):
            key = self.scope.comparable(metric.of, metric.value, f"{place}.value")
            role, where = "distinct", f"{where} and {key} is not null"
            # Numbering a user's values keeps them apart exactly, whatever their type.
            ranks = f"dense_rank() over (partition by _owner_key order by {only_where(where, key)})"
            value = ranks if table else "1"
        elif isinstance(metric, Sum):
            role, value = "total", self.scope.number(metric.of, metric.value, f"{place}.value")
        elif written:
            zero_counts = not isinstance(metric, Proportion)
            present = self.scope.is_present(
                metric.of, written, f"{place}.value", zero_counts=zero_counts
            )
            where = f"{where} and {present}"
        total = self._total(name, role, metric, table, where, value)
        limit = metric.window_hours if isinstance(metric, TimeTo) else None
        return Amount(total, isinstance(metric, Proportion | Retention), metric.scale, limit)

    def value_and_flag(self, name: str, metric: OneValue) -> tuple[Amount, Amount]:
        """The value of one of the user's rows, and whether there is one."""
        where, table = self._where(name, metric), self._table(name, metric)
        value = self.scope.number(metric.of, metric.value, f"metrics.{name}.value")
        total = self._total(name, metric.type, metric, table, where, value)
        rows = self._total(name, "count", metric, table, f"{where} and {value} is not null", "1")
        return Amount(total, scale=metric.scale), Amount(rows, is_flag=True)

    def sum_and_count(self, name: str, metric: Average | Quantile | FollowedBy) -> list[Amount]:
        """The sum of the rows' values, and the number of rows that have one."""
        place = f"metrics.{name}"
        where = self._where(name, metric)
        table: RowTable | None
        is_always_known = True
        if isinstance(metric, FollowedBy):
            table, where, value = self._followed(name, metric, where), "true", "is_followed"
        else:
            table = self._table(name, metric)
            value = self.scope.number(metric.of, metric.value or "", f"{place}.value")
            is_always_known = self.scope.is_always_known(metric.of, metric.value or "")
        # Scaling each row lets the histograms of these values speak the metric's units.
        if metric.scale != 1:
            value = f"{value} * {self.scope.dialect.number(metric.scale)}"
        counted = where if is_always_known else f"{where} and {value} is not null"
        return [
            Amount(self._total(name, "numerator", metric, table, where, value)),
            Amount(self._total(name, "denominator", metric, table, counted, "1")),
        ]

    def steps(self, name: str, metric: Funnel) -> list[Amount]:
        """For each step, whether the user reached it, having passed the earlier ones in order."""
        conditions = [
            self.scope.condition(
                metric.of,
                step.where or f"event_name = {self.scope.dialect.text(step.name)}",
                f"metrics.{name}.steps.{step.name}",
            )
            for step in metric.steps
        ]
        where = self._where(name, metric)
        table = self.registry.table(
            name,
            "funnel",
            relation=self.scope.relation(metric.of, where, *conditions),
            where=where,
            steps=conditions,
            rivals=_rival_steps(metric),
        )
        totals = (
            self._total(f"{name} {step.name}", "count", metric, table, f"step = {number}", "1")
            for number, step in enumerate(metric.steps, 1)
        )
        return [Amount(total, True, metric.scale) for total in totals]

    def _where(self, name: str, metric: RowMetric) -> str:
        where = self.scope.condition(metric.of, metric.where, f"metrics.{name}.where")
        is_listed = self.dimension_tables.get(metric.of)
        return f"{is_listed} and {where}" if is_listed else where

    def _table(self, name: str, metric: RowMetric) -> RowTable | None:
        if metric.of in self.dimension_tables:
            return None
        if metric.of == ASSIGNMENTS:
            return self.registry.table(ASSIGNMENTS, ASSIGNMENTS) if self.every_assignment else None
        relation = self.scope.relation(metric.of, metric.where, getattr(metric, "value", None))
        if isinstance(metric, Retention):  # the allowance for late exposure would make it early
            return self.registry.table(name, "plain", relation=relation | {"is_exact": True})
        if isinstance(metric, CountDistinct):  # so that no other metric's rows are sorted for it
            return self.registry.table(name, "plain", relation=relation, ranked=metric.value)
        return self.registry.table(metric.of, "plain", relation=relation)

    def _followed(self, name: str, metric: FollowedBy, where: str) -> RowTable:
        place, then_of = f"metrics.{name}", metric.then_of or metric.of
        then_where = self.scope.condition(then_of, metric.then_where, f"{place}.then_where")
        return self.registry.table(
            name,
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
            reach_us=self.horizons.reach_us(sources_of(metric)),
        )

    def _total(
        self, name: str, role: str, metric: RowMetric, table: RowTable | None, where: str, sql: str
    ) -> Total:
        if table is None:
            number = self.scope.dialect.cast(only_where(where, sql), "number")
            return Total(self.registry.attribute(name, role, number))
        total = self.registry.total(name, role, table, sql, where, window_of(metric))
        if table.name != ASSIGNMENTS:
            self.registry.add_history(total)
        return total


def _rival_steps(metric: Funnel) -> list[list[int]]:
    """Sets of steps, by number, that one instant can pass only if it has a row for each.

    Steps with different event names never compete for a row.
    """
    numbers = range(1, len(metric.steps) + 1)
    small = [list(steps) for size in (2, 3) for steps in combinations(numbers, size)]
    runs = [list(numbers[a - 1 : b]) for a, b in combinations(numbers, 2) if b - a > 2]
    rivals = [steps for steps in small + runs if any(metric.steps[n - 1].where for n in steps)]
    return [[number] for number in numbers] + rivals
