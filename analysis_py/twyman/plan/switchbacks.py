"""A switchback's time slots: which rows they take, and what predicts their values."""

from collections.abc import Mapping

from twyman.definitions.design import Switchback
from twyman.definitions.metric import (
    Average,
    Count,
    CountDistinct,
    Metric,
    OneValue,
    Quantile,
    Sum,
)
from twyman.errors import InputError
from twyman.plan.clock import DAY, HOUR, MINUTE
from twyman.plan.estimands import MetricPlan
from twyman.plan.lineage import row_metrics
from twyman.plan.model import Analysis
from twyman.plan.registry import Registry
from twyman.plan.scope import Scope
from twyman.plan.traits import MISSING, Covariate, Slots
from twyman.sources.schema import fold

MOST_REGIONS = 200
_OF_ROWS = (Sum, Count, CountDistinct, Average, OneValue, Quantile)


def suits_slots(name: str, known: Mapping[str, Metric]) -> bool:
    """Whether it means something for a time slot, and not only for a user."""
    parts = row_metrics(name, known)
    return all(isinstance(part, _OF_ROWS) and not part.window_hours for part in parts)


def plan_slots(
    analysis: Analysis,
    metrics: Mapping[str, MetricPlan],
    known: Mapping[str, Metric],
    scope: Scope,
    registry: Registry,
) -> Slots | None:
    """Asks each table that it reads for a copy of its rows under their slots. Raises InputError."""
    switchback, place = analysis.experiment.switchback, f"experiments.{analysis.experiment_id}"
    if switchback is None:
        return None
    for name in analysis.roles:
        if not suits_slots(name, known):
            raise InputError(
                f"{place}: '{name}' follows users, but a switchback compares time slots. Use a "
                "sum, count, average, quantile or ratio of rows, without a window, and list the "
                "experiment's own under `metrics`."
            )
    length_us, by = round(switchback.minutes * MINUTE), switchback.by and fold(switchback.by)
    region = scope.dialect.quote(by) if by else scope.dialect.cast("'all'", "text")
    slots = {"analysis_key": analysis.key, "region": region, "length_us": length_us}
    slots["washout_us"] = round(switchback.washout_minutes * MINUTE)
    read = {total.table for name in analysis.roles for total in metrics[name].totals}
    for table in (table for table in registry.tables if table.name in read):
        relation = table.spec["relation"]
        if by:
            scope.column(relation.get("table", relation["name"]), by, f"{place}.switchback.by")
        table.slotted.append(table.spec | {"slots": slots})

    previous = (
        f"max(variant) over (partition by _experiment_key, {region} order by _assigned_us "
        f"range between {length_us * 3 // 2} preceding and 1 preceding)"
    )
    regions = _count_regions(analysis, switchback, region, scope)
    return Slots(
        Covariate(registry.attribute("region", "label", region), "category", levels=regions),
        registry.attribute("previous variant", "label", f"coalesce({previous}, '{MISSING}')"),
        analysis.starts_us,
        min(max(length_us, HOUR), DAY),
    )


def _count_regions(analysis: Analysis, switchback: Switchback, region: str, scope: Scope) -> int:
    """Refuses assignments whose rows are not the starts of slots of that length."""
    source, dialect = scope.staging.assignments, scope.dialect
    is_own = f"experiment_id = {dialect.text(analysis.experiment_id)}"
    rows = scope.warehouse.read(
        f"select distinct {region} as region, assigned_at from ({source.sql}) as t "
        f"where user_id is not null and {is_own if 'experiment_id' in source.columns else 'true'}"
    )
    frame = rows.to_pandas().sort_values("assigned_at")
    minutes = frame.groupby("region").assigned_at.diff().dt.total_seconds().dropna() / 60
    if (minutes < 0.9 * switchback.minutes).mean() > 0.1:
        raise InputError(
            f"experiments.{analysis.experiment_id}.switchback.minutes: the assignments' rows are "
            f"typically {minutes.median():.3g} minutes apart, and not {switchback.minutes:g}. Each "
            "must be the start of a slot" + ("." if switchback.by else ", or give regions as `by`.")
        )
    return min(frame.region.nunique(), MOST_REGIONS)
