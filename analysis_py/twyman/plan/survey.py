"""The plan's one scan of a source: when its rows are, and whether they can be read.

`dbt retry` starts at the model that failed, so a source's faults must show here, before any copy
of its rows is stored. Here too an engine's error can be shown without the cell that it quotes.
"""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from twyman.plan.clock import from_micros
from twyman.sources import StagedSource, explain_read_error
from twyman.sources.locating import with_line
from twyman.warehouse.base import QueryError, Warehouse


@dataclass(frozen=True)
class Survey:
    """Nothing is read until it is asked for."""

    name: str
    source: StagedSource
    as_of_us: int
    warehouse: Warehouse
    is_dimension: bool = False

    @property
    def hours(self) -> pa.Table:
        """Each hour with usable rows, in order: their number, and the first and last one's time."""
        return self._scan.filter(pc.field("first_at").is_valid()).sort_by("first_at")

    @property
    def unreadable_share(self) -> float:
        return self._total("unreadable") / (self._total("rows_read") or 1)

    @property
    def repeated_keys(self) -> int:
        return self._total("repeated_keys") if self.is_dimension else 0

    def example(self) -> str:
        """Where one unreadable row is."""
        found = self.read(
            f"select _problem_detail from {self._rows} and {self._is_unreadable} "
            "order by _problem desc nulls first, _problem_detail limit 1"
        )
        return with_line(found[0][0].as_py(), self.source.sql, self.warehouse)

    def read(self, sql: str) -> pa.Table:
        try:
            return self.warehouse.read(sql)
        except QueryError as error:
            raise explain_read_error(self.name, error) from None

    @cached_property
    def _scan(self) -> pa.Table:
        dialect, time = self.warehouse.dialect, self.source.time
        usable = "case when _problem is null then {} end".format
        totals = {
            "rows_read": "count(*)",
            "unreadable": f"count(case when {self._is_unreadable} then 1 end)",
        }
        if time == "occurred_at":
            totals |= {
                "row_count": f"count({usable(1)})",
                "first_at": f"min({usable(time)})",
                "last_at": f"max({usable(time)})",
                "is_dated": f"min({usable('cast(_is_date as int)')})",
            }
        if self.is_dimension:
            key = usable("user_id")
            totals["repeated_keys"] = f"count({key}) - count(distinct {key})"
        # An engine may count values without working them out.
        for number, column in enumerate(
            c for c in self.source.computed if c in self.source.columns
        ):
            totals[f"tried_{number}"] = (
                f"max(length({dialect.cast(dialect.quote(column), 'text')}))"
            )
        listed = ", ".join(f"{sql} as {name}" for name, sql in totals.items())
        by_hour = f" group by date_trunc('hour', {time})" if time == "occurred_at" else ""
        return self.read(f"select {listed} from {self._rows}{by_hour}")

    @property
    def _rows(self) -> str:
        as_of, time = self.warehouse.dialect.time(from_micros(self.as_of_us)), self.source.time
        is_visible = f"({time} < {as_of} or {time} is null)" if time else "true"
        return f"({self.source.sql}) as t where {is_visible}"

    @property
    def _is_unreadable(self) -> str:
        """A row of no one's is set aside for that, whatever its other values."""
        ids = [column for column in ("user_id", "anonymous_id") if column in self.source.columns]
        is_attributed = " or ".join(f"{column} is not null" for column in ids) or "true"
        return (
            "case when _problem is not null then _problem <> 'duplicate' "
            f"else _unreadable is not null and ({is_attributed}) end"
        )

    def _total(self, column: str) -> int:
        return pc.sum(self._scan[column]).as_py() or 0
