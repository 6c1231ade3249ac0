"""The rows of `experiment_metrics`: an experiment's metrics as they were defined."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from twyman.definitions.in_words import in_words, unit_of
from twyman.definitions.metric import Metric


@dataclass
class MetricRow:
    table: ClassVar[str] = "metrics"

    experiment_id: str
    metric: str
    role: str
    metric_type: str
    label: str
    unit: str | None
    scale: float
    better: str
    description: str | None
    definition: str


def metric_rows(
    experiment_id: str, roles: Mapping[str, str], known: Mapping[str, Metric]
) -> Iterator[MetricRow]:
    for name, role in roles.items():
        metric = known[name]
        yield MetricRow(
            experiment_id,
            name,
            role,
            metric.type,
            metric.label or name,
            unit_of(metric),
            metric.scale,
            metric.better,
            metric.description,
            in_words(metric, known),
        )
