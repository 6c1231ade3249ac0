"""Which columns the definitions mention, so that staging reads those and no others."""

from collections import defaultdict

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import MetricSegment
from twyman.definitions.metric import (
    FollowedBy,
    Funnel,
    Metric,
    RowMetric,
    parts_of,
)
from twyman.sources.sql_text import names_in

# Stands for a table, since it reads columns like one.
EXCLUSION = "settings.exclude_users"


def words(sql: str | None) -> set[str]:
    """The names in some SQL, and the whole of it, which may be one name with spaces."""
    return {name.lower() for name in (sql.strip(), *names_in(sql)) if name} if sql else set()


def used_metrics(definitions: Definitions) -> dict[str, Metric]:
    """The document's metrics, and those of the library that something names."""
    names = list(definitions.metrics)
    for experiment in definitions.experiments.values():
        names += definitions.roles(experiment)
        names += [s.metric for s in experiment.segments if isinstance(s, MetricSegment)]
    for metric in definitions.metrics.values():
        names += parts_of(metric)
    known = definitions.known_metrics
    return {name: known[name] for name in names}


def mentions(definitions: Definitions) -> defaultdict[str, set[str]]:
    """Lower-cased words by the table that they may be columns of."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for metric in used_metrics(definitions).values():
        if isinstance(metric, RowMetric):
            found[metric.of] |= words(metric.where) | words(getattr(metric, "value", None))
        if isinstance(metric, Funnel):
            found[metric.of].update(*(words(step.where or "event_name") for step in metric.steps))
        if isinstance(metric, FollowedBy):
            found[metric.of] |= words(metric.pair)
            found[metric.then_of or metric.of] |= words(metric.pair) | words(metric.then_where)
    for experiment in definitions.experiments.values():
        attributes = list(experiment.covariates)
        for segment in experiment.segments:
            if not isinstance(segment, MetricSegment):
                attributes += [segment] if isinstance(segment, str) else segment
        found["assignments"] |= {attribute.strip().lower() for attribute in attributes}
        if trigger := experiment.trigger:
            found[trigger.of] |= words(trigger.where) | words(trigger.event and "event_name")
    found["observations"] |= {pair.key.lower() for pair in definitions.settings.paired_events}
    found[EXCLUSION] = words(definitions.settings.exclude_users)
    return found
