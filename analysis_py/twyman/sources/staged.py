"""What staging makes of a source."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from twyman.sources.context import Context
from twyman.sources.file_ends import FileEnds
from twyman.sources.narrowing import Narrowing
from twyman.sources.schema import ColumnType


class TextFiles(NamedTuple):
    context: Context
    versions: Mapping[str, str]  # by FILE


@dataclass(frozen=True)
class StagedSource:
    sql: str  # gives `columns`, then FLAGS
    columns: dict[str, ColumnType]
    available: list[str]
    is_dated: bool = False  # its times are all dates
    filtered_sql: str | None = None  # gives the rows that `where` drops, with FILE
    likely_time: str | None = None  # of a dimension table: a column that looks like times
    time: str | None = None  # the column that places its rows in time
    computed: tuple[str, ...] = ()  # the columns that a user's SQL gives, which a row could break
    narrowing: Narrowing | None = None
    files: FileEnds | None = None  # if it has a time, and several files
    sql_with_file: str = ""  # gives FILE too
    text_files: TextFiles | None = None  # if it is slow to read, and a copy would serve as well
    kept_since: datetime | None = None

    @property
    def opened_since(self) -> datetime | None:
        return self.narrowing.context.since if self.narrowing else None

    def since(self, moment: datetime) -> "StagedSource":
        """Without its rows from before then."""
        assert self.narrowing and self.time
        of, filtered = self.narrowing.of, self.filtered_sql
        return replace(
            self,
            sql=of(self.sql, self.time, moment),
            filtered_sql=filtered and of(filtered, "occurred_at", moment),
            files=None,
            kept_since=moment,
        )
