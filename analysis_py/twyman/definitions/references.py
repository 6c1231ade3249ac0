"""Checks that every name in the definitions points at something suitable."""

from itertools import pairwise

from twyman.definitions.document import ACTIVITY_TABLES, Definitions
from twyman.definitions.experiment import Experiment, MetricSegment
from twyman.definitions.metric import (
    ActiveDays,
    Average,
    FollowedBy,
    Funnel,
    Metric,
    OneValue,
    Quantile,
    Rate,
    Ratio,
    Retention,
    RowMetric,
    UserTotal,
    parts_of,
)
from twyman.definitions.zones import days_after
from twyman.errors import InputError, did_you_mean


def check_references(definitions: Definitions) -> None:
    if "assignments" not in definitions.sources:
        raise InputError("sources.assignments: is required. It says who got which variant.")
    for name in ACTIVITY_TABLES:
        if name in definitions.sources:
            raise InputError(f"sources.{name}: Twyman builds that table. Choose another name.")
    for name, metric in definitions.metrics.items():
        _check_metric(definitions, name, metric)
    for name, experiment in definitions.experiments.items():
        _check_experiment(definitions, f"experiments.{name}", experiment)
        _check_rate_limits(definitions, f"experiments.{name}", experiment)
        _check_stage_order(f"experiments.{name}", experiment, definitions.settings.timezone)
        _check_phases(f"experiments.{name}", experiment, definitions.settings.timezone)


def needs_times(metric: RowMetric) -> bool:
    is_ordered = isinstance(metric, OneValue) and metric.type in ("first", "last")
    is_timed = isinstance(metric, Funnel | FollowedBy | Retention | ActiveDays)
    return is_ordered or is_timed or bool(metric.window_hours)


def _metric(definitions: Definitions, place: str, name: str) -> Metric:
    known = definitions.known_metrics
    if name not in known:
        raise InputError(f"{place}: unknown metric '{name}'. {did_you_mean(name, known)}")
    return known[name]


def _check_table(definitions: Definitions, place: str, name: str, *, timed: bool) -> None:
    if name == "events":
        raise InputError(f"{place}: unknown table 'events'. Did you mean 'observations'?")
    if name not in definitions.tables and name in definitions.known_metrics:
        raise InputError(
            f"{place}: '{name}' is a metric, not a table. Only a quantile without a value "
            "can be of a metric."
        )
    if name not in definitions.tables:
        hint = did_you_mean(name, definitions.tables)
        raise InputError(f"{place}: unknown table '{name}'. {hint}")
    if timed and name == "assignments":
        raise InputError(f"{place}: this needs rows with times, which assignments lacks.")


def _check_per_user(definitions: Definitions, place: str, name: str) -> None:
    if not isinstance(_metric(definitions, place, name), UserTotal | Average | OneValue | Ratio):
        raise InputError(f"{place}: '{name}' has no value per user. Name a sum, count or average.")


def _built_on(definitions: Definitions, name: str) -> list[str]:
    """A metric's name, and those of all that it is made from."""
    known, names = definitions.known_metrics, [name]
    for reached in names:
        names.extend(sorted(set(parts_of(known.get(reached))) - set(names)))
    return names


def _check_history(definitions: Definitions, place: str, name: str) -> None:
    parts = [definitions.known_metrics[part] for part in _built_on(definitions, name)]
    if any(isinstance(part, RowMetric) and part.of == "assignments" for part in parts):
        raise InputError(
            f"{place}: '{name}' reads assignments, which have no pre-period. Add `period: during`."
        )


def _check_metric(definitions: Definitions, name: str, metric: Metric) -> None:
    place = f"metrics.{name}"
    if isinstance(metric, Ratio):
        for side, part in (("numerator", metric.numerator), ("denominator", metric.denominator)):
            if not isinstance(_metric(definitions, f"{place}.{side}", part), UserTotal):
                is_circular = name in _built_on(definitions, part)
                fault = "makes the ratio circular" if is_circular else "is not a total per user"
                raise InputError(
                    f"{place}.{side}: '{part}' {fault}. Name a sum, count or proportion."
                )
    elif isinstance(metric, Quantile) and metric.value is None:
        if metric.of in definitions.tables and metric.of not in definitions.metrics:
            raise InputError(f"{place}.value: is required, since '{metric.of}' is a table.")
        _check_per_user(definitions, f"{place}.of", metric.of)
        if metric.where or metric.window_hours:
            raise InputError(f"{place}: put where and window_hours on '{metric.of}' instead.")
    else:
        _check_table(definitions, f"{place}.of", metric.of, timed=needs_times(metric))
    if isinstance(metric, FollowedBy) and metric.then_of:
        _check_table(definitions, f"{place}.then_of", metric.then_of, timed=True)
    if isinstance(metric, Funnel):
        for step in metric.steps:
            if f"{name}.{step.name}" in definitions.metrics:
                raise InputError(f"metrics.{name}.{step.name}: the funnel uses that name too.")


def _check_rate_limits(definitions: Definitions, place: str, experiment: Experiment) -> None:
    """A rate cannot pass 1, so a limit of 2 means percentage points, and would never act."""
    full = experiment.stages and experiment.stages.full
    limits = [(f"guardrails.{m}.absolute", m, g.absolute) for m, g in experiment.guardrails.items()]
    limits += [(f"stages.full.limits.{m}", m, x) for m, x in (full.limits if full else {}).items()]
    for key, name, limit in limits:
        metric = definitions.known_metrics.get(name)
        if isinstance(metric, Rate) and limit and limit >= metric.scale:
            raise InputError(
                f"{place}.{key}: '{name}' runs from 0 to {metric.scale:g}. "
                f"For {limit:g} percentage points, write {limit * metric.scale / 100:g}."
            )


def _check_stage_order(place: str, experiment: Experiment, zone: str) -> None:
    if experiment.stages is None:
        return
    canary, full = experiment.stages.canary, experiment.stages.full
    spans = [(canary.start, canary.days)] if canary else []
    if experiment.start and experiment.days and experiment.has_ab:
        spans.append((experiment.start, experiment.days))
    spans += [(full.start, 0)] if full and full.start else []
    if any(days_after(*span, zone) > later for span, (later, _) in pairwise(spans)):
        raise InputError(f"{place}: stages overlap: each must end before the next one starts.")


def _check_phases(place: str, experiment: Experiment, zone: str) -> None:
    start, days, phases = experiment.start, experiment.days, experiment.phases
    if start and days and phases and phases[-1].start >= days_after(start, days, zone):
        raise InputError(f"{place}.phases: the last begins after the experiment's {days:g} days.")


def _check_experiment(definitions: Definitions, place: str, experiment: Experiment) -> None:
    keys = {"primary": "primary", "guardrail": "guardrails", "secondary": "metrics"}
    roles = definitions.roles(experiment)
    for name, role in roles.items():
        _metric(definitions, f"{place}.{keys[role]}", name)
    if not roles:
        raise InputError(f"{place}: has no metrics. Give it a primary.")
    for segment in experiment.segments:
        if isinstance(segment, MetricSegment):
            _check_per_user(definitions, f"{place}.segments", segment.metric)
            if segment.period == "before":
                _check_history(definitions, f"{place}.segments", segment.metric)
    if experiment.trigger:
        _check_table(definitions, f"{place}.trigger.of", experiment.trigger.of, timed=True)
    if experiment.start is None and "events" in definitions.sources:
        raise InputError(f"{place}.start: is required when there are events.")
