"""Summaries as each earlier night's run would have had them, whether or not it was made.

They go through the one fold, so caps, covariates and open windows are those of that night.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from twyman.definitions.zones import days_after
from twyman.plan.analyses import analysis_of, overrun_us
from twyman.plan.clock import to_micros
from twyman.plan.copying import fields_of
from twyman.plan.estimands import MetricPlan
from twyman.plan.model import Analysis, Plan
from twyman.plan.stopping import has_converted, night_before_us
from twyman.plan.stops import closed_by
from twyman.plan.variables import Variable
from twyman.summaries.fold import Feed, Summaries, Task, summarise
from twyman.summaries.requests import Group, Groups, Request
from twyman.summaries.rewinding import Rewinder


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

    @cache  # a metric works out its variables once, for all the analyses that share it
    def watched(name: str, at_us: int) -> MetricPlan:
        metric = closed_by(plan.metrics[name], at_us)
        return _Watched.model_construct(**fields_of(metric) | {"estimands": [metric.deciding]})

    nights = []
    for key, (source, at_us) in enumerate(looks):
        metrics = {name: watched(name, at_us) for name in source.watched}
        nights.append(_night(plan.model_copy(update={"metrics": metrics}), source, at_us, key))
    totals = {t for night in nights for m in night.plan.metrics.values() for t in m.totals}

    def with_rows(task: Task, columns: Mapping[str, Sequence[str]]) -> Iterable[Any]:
        wanted = defaultdict(set, {table: set(names) for table, names in columns.items()})
        for total in totals:
            wanted[total.table or ""].add(total.measure)
        return feed(task, {table: sorted(names) for table, names in wanted.items()})

    found = summarise([night.request for night in nights], with_rows, partial(Rewinder, looks))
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
        wait_us = overrun_us(metric.name, definitions.known_metrics) - metric.shape.window_us
        reach_us = min(plan.horizons.reach_us(metric.sources), analysis.stopped_us)
        last_us = min(last_us, reach_us - wait_us)
    days = plan.calendar.span(analysis.starts_us, last_us) if first_us <= last_us else ()
    ends_us = (plan.calendar.start_of(day + 1) for day in days)
    return [end_us for end_us in ends_us if first_us <= end_us <= last_us]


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
    if flags := [flag for metric in plan.metrics.values() if (flag := has_converted(metric))]:
        request.groups = Groups([*request.groups, Group(night_before_us(plan), flags, 0)])
    return Night(source, plan, request)
