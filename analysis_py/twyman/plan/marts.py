"""The columns that `user_metrics` and `page_metrics` show, under the metrics' own names."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from twyman.plan.estimands import MetricPlan
from twyman.plan.model import Analysis
from twyman.plan.shapes import Amount, Shape
from twyman.plan.variables import Period, Total
from twyman.warehouse.dialect import Dialect

_OWN_COLUMNS = (
    "experiment_id",
    "user_id",
    "variant",
    "unit_id",
    "phase",
    "exposed_at",
    "occurred_at",
)
_LONGEST_NAME = {"postgres": 63}  # in bytes


def kept_measures(
    analyses: list[Analysis], metrics: Mapping[str, MetricPlan]
) -> dict[str, list[str]]:
    """By table, the measures that are needed row by row: for quantiles, or day by day."""
    kept: dict[str, dict[str, None]] = defaultdict(dict)
    for analysis in analyses:
        for metric in (metrics[name] for name in analysis.roles):
            totals = metric.totals if metric.name in analysis.watched else []
            if analysis.needs_histograms(metric) and metric.series:
                totals += [v for v in [metric.series.values()] if isinstance(v, Total)]
            for total in totals:
                kept[total.table or ""][total.measure] = None
    return {table: list(measures) for table, measures in kept.items()}


def user_columns(metrics: Mapping[str, MetricPlan], dialect: Dialect) -> dict[str, str]:
    """Each metric's own name comes first, so that it never yields to another's suffix."""
    means = {name: m.shape for name, m in metrics.items() if m.deciding.level is None}
    columns = [(name, "", _value(shape, "during", dialect)) for name, shape in means.items()]
    columns += [(name, *part) for name, shape in means.items() for part in _parts(shape, dialect)]
    return _named(columns, dialect)


def page_columns(metrics: Mapping[str, MetricPlan], dialect: Dialect) -> dict[str, str]:
    rows = {name: m.series.values() for name, m in metrics.items() if m.deciding.level and m.series}
    return _named([(n, "", v.measure) for n, v in rows.items() if isinstance(v, Total)], dialect)


def _parts(shape: Shape, dialect: Dialect) -> Iterator[tuple[str, str]]:
    if shape.has_history:
        yield "__before", _value(shape, "before", dialect)
    for side, amount in zip(("numerator", "denominator"), shape.amounts, strict=False):
        if shape.kind != "total":
            yield f"__{side}", _once_closed(shape, _amount(amount, "during", dialect))


def _value(shape: Shape, period: Period, dialect: Dialect) -> str:
    y, *rest = (_amount(amount, period, dialect) for amount in shape.amounts)
    value = f"{dialect.cast(y, 'number')} / nullif({rest[0]}, 0)" if rest else y
    return _once_closed(shape, value) if period == "during" else value


def _amount(amount: Amount, period: Period, dialect: Dialect) -> str:
    column = amount.total.at(period).name if amount.total.table or period == "during" else "null"
    sql = (
        f"case when {column} > 0 then 1 else 0 end" if amount.is_flag else f"coalesce({column}, 0)"
    )
    if amount.limit:
        limit = dialect.number(amount.limit)
        sql = f"case when {column} < {limit} then {column} else {limit} end"
    return sql if amount.scale == 1 else f"{sql} * {dialect.number(amount.scale)}"


def _once_closed(shape: Shape, sql: str) -> str:
    bound = shape.population
    is_closed = f"exposed_us < least({bound}, analyses.stopped_us - {shape.window_us})"
    return sql if bound is None else f"case when {is_closed} then {sql} end"


def _named(columns: list[tuple[str, str, str]], dialect: Dialect) -> dict[str, str]:
    """From (name, suffix, SQL). SQL ignores letter case, so a name may need an underscore."""
    named, taken = {}, set(_OWN_COLUMNS)
    longest = _LONGEST_NAME.get(dialect.name)
    for name, suffix, sql in columns:
        while True:
            stem = name.encode()[: longest and longest - len(suffix)].decode(errors="ignore")
            if (stem + suffix).lower() not in taken:
                break
            suffix += "_"
        taken.add((stem + suffix).lower())
        named[dialect.quote(stem + suffix)] = sql
    return named
