"""Which metrics have SQL that a row could make fail, so that only those are tried beforehand."""

from collections.abc import Mapping
from typing import Any

from twyman.definitions.experiment import MetricSegment
from twyman.definitions.metric import Metric
from twyman.plan.estimands import MetricPlan
from twyman.plan.lineage import with_parts
from twyman.plan.model import Plan
from twyman.plan.shapes import Shape
from twyman.plan.staging import Staging
from twyman.sources.schema import find_column
from twyman.sources.sql_text import parse
from twyman.warehouse.dialect import Dialect, family

_COMPARISONS = ("eq", "neq", "gt", "gte", "lt", "lte", "in", "between", "like", "ilike")
_NUMBERS = ("number", "integer", "decimal", "float")


def columns_of(shape: Shape) -> set[str]:
    """The measures and attributes behind it."""
    return {amount.total.measure or amount.total.name for amount in shape.amounts}


def columns_read(metric: MetricPlan) -> set[str]:
    return {column for estimand in metric.estimands for column in columns_of(estimand.shape)}


def risky_columns(plan: Plan, staging: Staging, dialect: Dialect) -> list[str]:
    """Only a document's own metrics have any: the library reads columns whose types we set."""
    read = [(name, columns_read(metric)) for name, metric in plan.metrics.items()]
    read += [
        (segment.metric, columns_of(grouping.shape))
        for analysis in plan.analyses
        for segment, grouping in zip(
            analysis.experiment.segments, analysis.segments.values(), strict=False
        )
        if isinstance(segment, MetricSegment) and grouping.shape
    ]

    def is_risky(name: str) -> bool:
        return any(
            can_fail(sql, staging.types.get(table, {}), dialect)
            for part, metric in with_parts([name], plan.definitions.known_metrics).items()
            if part in plan.definitions.metrics
            for table, sql in _pieces(metric)
        )

    return sorted({column for name, columns in read if is_risky(name) for column in columns})


def can_fail(sql: str, types: Mapping[str, str], dialect: Dialect) -> bool:
    """Anything can, but a column, or logic over comparisons that cast no value."""

    def kind(node: Any) -> str | None:
        if node.key == "literal":
            return "text" if node.is_string else "number"
        if node.key == "boolean":
            return "boolean"
        if node.key != "column" or not (column := find_column(node.name, types)):
            return None
        group = family(dialect.engine, types[column])
        return "number" if types[column] == "number" or group in _NUMBERS else group

    def is_safe(node: Any) -> bool:
        parts = list(node.iter_expressions())
        if node.key in ("paren", "not", "and", "or"):
            return all(map(is_safe, parts))
        if node.key == "is":
            return node.expression.key == "null" and kind(node.this) is not None
        if node.key in _COMPARISONS:
            return set(map(kind, parts)) in ({"text"}, {"number"}, {"boolean"})
        return kind(node) == "boolean"

    return not (find_column(sql, types) or is_safe(parse(sql, dialect.name)))


def _pieces(metric: Metric) -> list[tuple[str, str]]:
    table = getattr(metric, "of", "")
    pieces = [(table, getattr(metric, key, None)) for key in ("where", "value", "pair")]
    pieces += [(table, step.where) for step in getattr(metric, "steps", [])]
    pieces += [(getattr(metric, "then_of", None) or table, getattr(metric, "then_where", None))]
    return [(table, sql) for table, sql in pieces if sql]
