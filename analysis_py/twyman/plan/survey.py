"""The plan's one scan of a source: when its rows are, and whether they can be read.

`dbt retry` starts at the model that failed, so a source's faults must show here, before any copy
of its rows is stored. Here too an engine's error can be shown without the cell that it quotes.
"""

from dataclasses import dataclass, replace
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from twyman.plan.clock import from_micros
from twyman.sources import StagedSource, explain_read_error
from twyman.sources.context import FILE
from twyman.sources.locating import with_line
from twyman.warehouse.base import QueryError, Warehouse

_BY_HOUR = {"row_count": "sum", "first_at": "min", "last_at": "max", "is_dated": "min"}


@dataclass
class Survey:
    """Nothing is read until it is asked for."""

    name: str
    source: StagedSource
    as_of_us: int
    warehouse: Warehouse
    is_dimension: bool = False
    _scanned: pa.Table | None = None

    @property
    def hours(self) -> pa.Table:
        """Each hour with usable rows, in order: their number, and the first and last one's time."""
        groups = self._visible.filter(pc.field("first_at").is_valid())
        hours = groups.group_by("hour_at").aggregate(list(_BY_HOUR.items()))
        return pa.table({c: hours[f"{c}_{how}"] for c, how in _BY_HOUR.items()}).sort_by("first_at")

    @property
    def rows_read(self) -> int:
        return self._total("rows_read")

    @property
    def unreadable_share(self) -> float:
        return self._total("unreadable") / (self.rows_read or 1)

    @property
    def repeated_keys(self) -> int:
        return self._total("repeated_keys") if self.is_dimension else 0

    @property
    def file_ends(self) -> dict[str, datetime]:
        return self._times_by(FILE, "latest_at", "max")

    def first_times(self, only_experiment: str) -> dict[str, datetime]:
        """Of assignments: each experiment's earliest."""
        if not self.source.time:
            return {}
        if "experiment_id" in self.source.columns:
            return self._times_by("experiment_id", "earliest_at", "min")
        first = pc.min(self._groups["earliest_at"]).as_py()
        return {only_experiment: first} if first else {}

    def since(self, since_us: int) -> "Survey":
        """The survey of the source's rows from then on."""
        since = from_micros(since_us)
        recent = replace(self, source=self.source.since(since), _scanned=None)
        if self._scanned is None:
            return recent
        is_old = pc.fill_null(pc.less(self._groups["earliest_at"], since), False)
        recent._scanned = self._groups.filter(pc.invert(is_old))
        return recent if pc.any(is_old).as_py() else self

    def example(self) -> str:
        """Where one unreadable row is."""
        found = self._read(
            f"select _problem_detail from ({self.source.sql}) as t "
            f"where {self._is_visible} and {self._is_unreadable} "
            "order by _problem desc nulls first, _problem_detail limit 1"
        )
        return with_line(found[0][0].as_py(), self.source.sql, self.warehouse)

    @property
    def _groups(self) -> pa.Table:
        if self._scanned is None:
            self._scanned = self._scan()
        return self._scanned

    def _scan(self) -> pa.Table:
        dialect, source, time = self.warehouse.dialect, self.source, self.source.time
        usable = "case when _problem is null then {} end".format
        keys = {}
        totals = {
            "rows_read": "count(*)",
            "unreadable": f"count(case when {self._is_unreadable} then 1 end)",
        }
        if time:
            hour = dialect.cast(f"date_trunc('hour', {time})", "time")
            keys = {"is_visible": self._is_visible, "hour_at": hour}
            totals |= {
                "earliest_at": f"min({time})",
                "latest_at": f"max({time})",
                "row_count": f"count({usable(1)})",
                "first_at": f"min({usable(time)})",
                "last_at": f"max({usable(time)})",
                "is_dated": f"min({usable('cast(_is_date as int)')})",
            }
        if time == "assigned_at" and "experiment_id" in source.columns:
            keys["experiment_id"] = "experiment_id"
        if source.files:
            keys[FILE] = FILE
        if self.is_dimension:
            key = usable("user_id" if "user_id" in source.columns else "anonymous_id")
            totals["repeated_keys"] = f"count({key}) - count(distinct {key})"
        # An engine may count values without working them out.
        for number, column in enumerate(c for c in source.computed if c in source.columns):
            as_text = dialect.cast(dialect.quote(column), "text")
            totals[f"tried_{number}"] = f"max(length({as_text}))"
        listed = ", ".join(f"{sql} as {name}" for name, sql in (keys | totals).items())
        grouping = f" group by {', '.join(keys.values())}" if keys else ""
        rows = source.sql_with_file if source.files else source.sql
        return self._read(f"select {listed} from ({rows}) as t{grouping}")

    def _read(self, sql: str) -> pa.Table:
        try:
            return self.warehouse.read(sql)
        except QueryError as error:
            raise explain_read_error(self.name, error) from None

    @property
    def _is_visible(self) -> str:
        as_of, time = self.warehouse.dialect.time(from_micros(self.as_of_us)), self.source.time
        return f"coalesce({time} < {as_of}, true)" if time else "true"

    @property
    def _is_unreadable(self) -> str:
        """A row of no one's is set aside for that, whatever its other values."""
        ids = [column for column in ("user_id", "anonymous_id") if column in self.source.columns]
        is_attributed = " or ".join(f"{column} is not null" for column in ids) or "true"
        return (
            "case when _problem is not null then _problem <> 'duplicate' "
            f"else _unreadable is not null and ({is_attributed}) end"
        )

    @property
    def _visible(self) -> pa.Table:
        return self._groups.filter(pc.field("is_visible")) if self.source.time else self._groups

    def _total(self, column: str) -> int:
        return pc.sum(self._visible[column]).as_py() or 0

    def _times_by(self, key: str, column: str, how: str) -> dict[str, datetime]:
        found = self._groups.group_by(key).aggregate([(column, how)]).drop_null().to_pydict()
        return dict(zip(found[key], found[f"{column}_{how}"], strict=True))
