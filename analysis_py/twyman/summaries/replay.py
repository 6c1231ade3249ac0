"""Summaries as each earlier night's run would have had them, whether or not it was made.

They go through the one fold, so caps, covariates and open windows are those of that night.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twyman.definitions.zones import days_after
from twyman.plan.analyses import analysis_of, overrun_us
from twyman.plan.clock import to_micros
from twyman.plan.copying import changed, fields_of
from twyman.plan.estimands import MetricPlan
from twyman.plan.model import Analysis, Plan
from twyman.plan.variables import Population, Total, Variable
from twyman.summaries.blocks import TOTALS, Block
from twyman.summaries.fold import Feed, Summaries, Task, summarise
from twyman.summaries.reducing import Rows
from twyman.summaries.requests import Request
from twyman.summaries.users import Users


class Night(NamedTuple):
    """A request for the primary metric and guardrails, as of `plan.as_of_us`."""

    source: Analysis
    plan: Plan
    request: Request


class _Watched(MetricPlan):
    """Without what only other checks read, whose percentiles would cost passes."""

    @property
    def trial_cap(self) -> list[Variable]:  # type: ignore[override]
        return []

    @property
    def before_steps(self) -> list[Variable]:  # type: ignore[override]
        return []


def replay(plan: Plan, analyses: Sequence[Analysis], feed: Feed) -> list[tuple[Night, Summaries]]:
    """Each look before the planned end, of the analyses that may stop early."""
    looks = [(analysis, at_us) for analysis in analyses for at_us in _look_times(plan, analysis)]

    @cache  # a metric works out its variables once, for all the nights and analyses that share it
    def watched(name: str, population: Population) -> MetricPlan:
        return _among(plan.metrics[name], population)

    nights = []
    for key, (source, at_us) in enumerate(looks):
        metrics = {n: watched(n, _closed_by(plan.metrics[n], at_us)) for n in source.watched}
        nights.append(_night(plan.model_copy(update={"metrics": metrics}), source, at_us, key))

    def rewound(task: Task, columns: Mapping[str, Sequence[str]]) -> Iterator[Any]:
        wanted = defaultdict(set, {table: set(names) for table, names in columns.items()})
        for total in (total for night in nights for total in _totals(night)):
            wanted[total.table or ""].add(total.measure)
        listed = {table: sorted(names) for table, names in wanted.items()}
        yield from feed(partial(_each_night, task, nights), listed)

    found = summarise([night.request for night in nights], rewound)
    return [(night, found[key]) for key, night in enumerate(nights)]


def _look_times(plan: Plan, analysis: Analysis) -> list[int]:
    """The ends of days from `min_days` on, once every row that bears on them can have come."""
    experiment, definitions = analysis.experiment, plan.definitions
    if not (analysis.watched and experiment.early_stopping and experiment.start):
        return []
    least = experiment.early_stopping.min_days
    first_us = to_micros(days_after(experiment.start, least, definitions.settings.timezone))
    last_us = analysis.ends_us - 1 if analysis.has_fixed_end else analysis.ends_us
    for metric in (plan.metrics[name] for name in analysis.watched):
        wait_us = overrun_us(metric.name, definitions.known_metrics) - _window_us(metric)
        reach_us = min(plan.horizons.reach_us(metric.sources), analysis.stopped_us)
        last_us = min(last_us, reach_us - wait_us)
    days = plan.calendar.span(analysis.starts_us, last_us) if first_us <= last_us else ()
    ends_us = (plan.calendar.start_of(day + 1) for day in days)
    return [end_us for end_us in ends_us if first_us <= end_us <= last_us]


def _window_us(metric: MetricPlan) -> int:
    return max((total.window.until_us or 0 for total in metric.totals), default=0)


def _night(plan: Plan, source: Analysis, at_us: int, key: int) -> Night:
    experiment = source.experiment.model_copy(
        update={"metrics": [], "segments": [], "stopped": None}
    )
    analysis = analysis_of(key, source.experiment_id, "ab", experiment, plan.definitions, at_us)
    analysis.covariates = source.covariates
    then = {
        "as_of_us": at_us,
        "horizons": plan.horizons.model_copy(update={"as_of_us": at_us, "edges": {}}),
        "analyses": [],
        "loss": {},
    }
    plan = plan.model_copy(update=then)
    request = Request(plan, analysis)
    request.days = range(0)
    return Night(source, plan, request)


def _closed_by(metric: MetricPlan, at_us: int) -> Population:
    """Users whose window was still open are left out."""
    return at_us - _window_us(metric) if metric.shape.has_window else None


def _among(metric: MetricPlan, population: Population) -> MetricPlan:
    shape, deciding, series = metric.shape._replace(population=population), metric.deciding, None
    if metric.series:
        series = metric.series._replace(shape=metric.series.shape._replace(population=population))
    estimand = changed(deciding, shape=shape)
    changes = {"shape": shape, "estimands": [estimand], "series": series}
    return _Watched.model_construct(**fields_of(metric) | changes)


def _totals(night: Night) -> set[Total]:
    return {total for metric in night.plan.metrics.values() for total in metric.totals}


def _each_night(task: Task, nights: list[Night], tables: Mapping[str, pa.Table]) -> Summaries:
    block, found = Block(tables), Summaries()
    sources: dict[int, tuple[pa.Table, dict[Total, Rows]]] = {}
    by_time: dict[int, list[Night]] = defaultdict(list)
    for night in nights:
        if (key := night.source.key) in block.members:
            if key not in sources:
                users = Users(block, night.source, 0, {})
                own_rows = {total: users.rows(total) for total in _totals(night)}
                sources[key] = tables[TOTALS].take(block.members[key]), own_rows
            by_time[night.plan.as_of_us].append(night)
    for at_us, own in by_time.items():
        totals = [_totals_then(*sources[night.source.key], night) for night in own]
        rows = {
            name: table.filter(pc.less(table["until_us"], at_us))
            for name, table in tables.items()
            if name != TOTALS
        }
        if (stacked := pa.concat_tables(totals, promote_options="permissive")).num_rows:
            found |= task(rows | {TOTALS: stacked})
    return found


def _totals_then(members: pa.Table, all_rows: Mapping[Total, Rows], night: Night) -> pa.Table:
    at_us = night.plan.as_of_us
    columns = {"analysis_key": pa.array(np.full(len(members), night.request.analysis.key))}
    for total, rows in all_rows.items():
        values = rows.take(rows.times_us < at_us).totals(len(members))
        columns[total.name] = pa.array(values, mask=np.isnan(values))
    table = pa.table(dict(zip(members.column_names, members.columns, strict=True)) | columns)
    return table.filter(pc.less(table["exposed_us"], at_us))
