"""Which rows a metric rests on."""

from collections.abc import Iterable, Mapping

from twyman.definitions.document import ACTIVITY_TABLES
from twyman.definitions.experiment import Trigger
from twyman.definitions.metric import Metric, RowMetric, parts_of

EVENTS = "events"


def with_parts(names: Iterable[str], known: Mapping[str, Metric]) -> dict[str, Metric]:
    """These metrics, and those that they are built from."""
    found: dict[str, Metric] = {}
    for name in names:
        found |= {name: known[name]} | with_parts(parts_of(known[name]), known)
    return found


def row_metrics(name: str, known: Mapping[str, Metric]) -> list[RowMetric]:
    """The metric itself if it reads a table, or else those that it is built from."""
    parts = with_parts([name], known).values()
    return [part for part in parts if isinstance(part, RowMetric) and not parts_of(part)]


def sources_of(reader: RowMetric | Trigger) -> list[str]:
    """Those of its timed rows."""
    tables = {reader.of, getattr(reader, "then_of", None) or reader.of} - {"assignments"}
    return sorted({EVENTS if table in ACTIVITY_TABLES else table for table in tables})
