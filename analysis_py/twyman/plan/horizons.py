"""How far each source's rows reach. A window closes only when the rows have passed its end."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from twyman.plan.clock import DAY, HOUR
from twyman.plan.lineage import EVENTS
from twyman.stats.extent import Edge, first_edge, last_edge

# Data may lag by this much before anything is wrong.
LONGEST_LAG_US = 48 * HOUR


class Horizons(BaseModel):
    as_of_us: int
    edges: dict[str, tuple[Edge, Edge]] = {}  # the first and the last, of each source with rows

    def judged_by(self, source: str) -> str | None:
        """The source itself if it is busy. A sparse one's silence says nothing, so another."""
        busy = [name for name, (_, last) in self.edges.items() if last.is_busy]
        for name in (source, EVENTS):
            if name in busy:
                return name
        if not busy and EVENTS in self.edges:
            return EVENTS
        return max(busy or self.edges, key=lambda name: self.edges[name][1].at_us, default=None)

    def reach_us(self, sources: Iterable[str]) -> int:
        """Rows of all these sources are known up to this time."""
        ends = [last.at_us + last.lull_us + 1 for _, last in self._edges(sources) if last.is_abrupt]
        return min([self.as_of_us, *ends])

    def span(self, sources: Iterable[str]) -> tuple[int, int]:
        """The time in which all these sources have rows."""
        edges = self._edges(list(sources) or [EVENTS])
        since_us = max((first.at_us for first, _ in edges), default=self.as_of_us)
        return since_us, min([self.as_of_us, *(last.at_us + 1 for _, last in edges)])

    def _edges(self, sources: Iterable[str]) -> list[tuple[Edge, Edge]]:
        return [self.edges[name] for name in map(self.judged_by, sources) if name]


def find_horizons(hours: Mapping[str, pa.Table], as_of_us: int) -> Horizons:
    """From each source's `Survey.hours`."""
    edges = {name: _edges(table) for name, table in hours.items() if len(table)}
    return Horizons(as_of_us=as_of_us, edges=edges)


def _edges(hours: pa.Table) -> tuple[Edge, Edge]:
    rows = hours["row_count"].to_numpy()
    first_us, last_us = (
        hours[name].to_numpy().astype("datetime64[us]").view(np.int64)
        for name in ("first_at", "last_at")
    )
    if pc.min(hours["is_dated"]).as_py():  # each row covers its day
        last_us = last_us + DAY - 1
    return first_edge(rows, first_us, last_us), last_edge(rows, first_us, last_us)
