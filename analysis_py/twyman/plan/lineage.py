"""Which rows a metric rests on."""

from collections.abc import Mapping

from twyman.definitions.document import ACTIVITY_TABLES
from twyman.definitions.metric import Metric, Quantile, Ratio, RowMetric

EVENTS = "events"


def row_metrics(name: str, known: Mapping[str, Metric]) -> list[RowMetric]:
    """The metric itself if it reads a table, or else those that it is built from."""
    metric = known[name]
    if isinstance(metric, Ratio):
        return row_metrics(metric.numerator, known) + row_metrics(metric.denominator, known)
    if isinstance(metric, Quantile) and metric.value is None:
        return row_metrics(metric.of, known)
    return [metric]


def sources_of(metric: RowMetric) -> list[str]:
    """Those of its timed rows."""
    tables = {metric.of, getattr(metric, "then_of", None) or metric.of} - {"assignments"}
    return sorted({EVENTS if table in ACTIVITY_TABLES else table for table in tables})
