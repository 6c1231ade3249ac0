"""A switchback's time slots: which rows they take, and what predicts their values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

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
from twyman.plan.members import region_of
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
    analyses: Sequence[Analysis],
    metrics: Mapping[str, MetricPlan],
    known: Mapping[str, Metric],
    scope: Scope,
    registry: Registry,
) -> None:
    """Sets `slots`, and asks each table for a copy of its rows under them. Raises InputError."""
    alike: dict[Switchback, list[Analysis]] = defaultdict(list)
    for analysis in analyses:
        if analysis.experiment.switchback:
            _require_metrics_of_rows(analysis, known)
            alike[analysis.experiment.switchback].append(analysis)
    for switchback, own in alike.items():
        length_us, region = round(switchback.minutes * MINUTE), region_of(switchback, scope.dialect)
        slots = {"region": region, "length_us": length_us}
        slots["washout_us"] = round(switchback.washout_minutes * MINUTE)
        readers: dict[str | None, dict[int, str]] = defaultdict(dict)
        for analysis in own:
            for total in (total for name in analysis.roles for total in metrics[name].totals):
                readers[total.table][analysis.key] = analysis.experiment_id
        for table in (table for table in registry.tables if table.name in readers):
            relation, names = table.spec["relation"], readers[table.name]
            place = f"experiments.{next(iter(names.values()))}.switchback.by"
            if switchback.by:
                scope.column(relation.get("table", relation["name"]), fold(switchback.by), place)
            table.slotted.append(table.spec | {"slots": slots | {"analysis_keys": list(names)}})

        previous = (
            f"coalesce(max(variant) over (partition by _experiment_key, {region} order by "
            f"_assigned_us range between {length_us * 3 // 2} preceding and 1 preceding), "
            f"'{MISSING}')"
        )
        column = registry.attribute("region", "label", region)
        starts = _starts(region, [analysis.experiment_id for analysis in own], scope)
        for analysis in own:
            regions = _count_regions(analysis, switchback, starts.get(analysis.experiment_id))
            analysis.slots = Slots(
                Covariate(column, "category", levels=regions),
                registry.attribute("previous variant", "label", previous),
                analysis.starts_us,
                min(max(length_us, HOUR), DAY),
            )


def _require_metrics_of_rows(analysis: Analysis, known: Mapping[str, Metric]) -> None:
    for name in analysis.roles:
        if not suits_slots(name, known):
            raise InputError(
                f"experiments.{analysis.experiment_id}: '{name}' follows users, but a switchback "
                "compares time slots. Use a sum, count, average, quantile or ratio of rows, "
                "without a window, and list the experiment's own under `metrics`."
            )


def _starts(region: str, experiments: list[str], scope: Scope) -> dict[Any, Any]:
    """By experiment, a frame of its slots' regions and times."""
    source, names = scope.staging.assignments, list(map(scope.dialect.text, experiments))
    name = "experiment_id" if "experiment_id" in source.columns else names[0]
    rows = scope.warehouse.read(
        f"select distinct {name} as experiment, {region} as region, assigned_at "
        f"from ({source.sql}) as t where user_id is not null and {name} in ({', '.join(names)})"
    )
    return dict(iter(rows.to_pandas().sort_values("assigned_at").groupby("experiment")))


def _count_regions(analysis: Analysis, switchback: Switchback, starts: Any) -> int:
    """Refuses assignments whose rows are not the starts of slots of that length."""
    if starts is None:
        return 0
    minutes = starts.groupby("region").assigned_at.diff().dt.total_seconds().dropna() / 60
    if (minutes < 0.9 * switchback.minutes).mean() > 0.1:
        raise InputError(
            f"experiments.{analysis.experiment_id}.switchback.minutes: the assignments' rows are "
            f"typically {minutes.median():.3g} minutes apart, and not {switchback.minutes:g}. Each "
            "must be the start of a slot" + ("." if switchback.by else ", or give regions as `by`.")
        )
    return min(starts.region.nunique(), MOST_REGIONS)
