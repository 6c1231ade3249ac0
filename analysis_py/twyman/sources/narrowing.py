"""Keeps a source to its rows from some time on, in a way that lets an engine skip the others."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from twyman.sources.context import Context, Scan
from twyman.sources.expressions import Bound
from twyman.sources.values import MICROSECONDS
from twyman.warehouse.dialect import family


@dataclass(frozen=True)
class Narrowing:
    context: Context
    scan: Scan
    time: Bound

    def of(self, sql: str, column: str, since: datetime) -> str:
        """A SELECT on the scan, whose `column` is the time in UTC. A row without one stays."""
        if condition := self._on_stored_times(since):
            recent = f"select * from ({self.scan.sql}) as t where {condition}"
            sql = sql.replace(self.scan.sql, recent)
        limit = self.context.warehouse.dialect.time(since)
        return f"select * from ({sql}) as t where {column} >= {limit} or {column} is null"

    def _on_stored_times(self, since: datetime) -> str | None:
        """Partitions and indexes know only the bare column, which may be in any zone."""
        earlier, unit = since - timedelta(days=1), self.context.source.epoch_unit
        stored_as = family(self.context.engine, self.time.type_name)
        if not self.time.pick.column:
            return None
        if stored_as in ("instant", "local_time"):
            limit = self.context.text(f"{earlier:%Y-%m-%d}")
        elif stored_as in ("integer", "decimal", "float") and unit in MICROSECONDS:
            limit = str(round(earlier.replace(tzinfo=UTC).timestamp() * 1e6 / MICROSECONDS[unit]))
        else:
            return None
        return f"{self.time.sql} >= {limit} or {self.time.sql} is null"
