"""Remembers when each file's rows end, so that an old file that has not changed is not opened."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version

from twyman.sources.context import Context, Scan
from twyman.sources.copies import Copies, DataFile, digest
from twyman.sources.schema import find_column


class FileEnds:
    """`files` are a source's, by the names that FILE gives them."""

    def __init__(self, context: Context, copies: Copies, files: Mapping[str, DataFile]) -> None:
        self._context, self._copies, self._files = context, copies, files
        # Taken before any row is read, so that a file that changes meanwhile is read again.
        reader = digest((context.source.model_dump_json(), version("twyman")))
        self._versions = {name: digest((reader, file.version)) for name, file in files.items()}
        stored = copies.read_notes("ends")
        self._ends, self._columns = stored.get("ends", {}), stored.get("columns", {})
        self.skipped = self._old()

    @property
    def to_read(self) -> list[DataFile]:
        return [file for name, file in self._files.items() if name not in self.skipped]

    def with_old_columns(self, scan: Scan) -> Scan:
        """A column that only skipped files have is null, as it would be in all later rows."""
        known = self._columns if self.skipped else {}
        gone = {name: kind for name, kind in known.items() if not find_column(name, scan.types)}
        self._columns = gone | {name: (t, name in scan.untyped) for name, t in scan.types.items()}
        if not gone:
            return scan
        nulls = (f"cast(null as {t}) as {self._context.quote(c)}" for c, (t, _) in gone.items())
        return replace(
            scan,
            sql=f"select *, {', '.join(nulls)} from ({scan.sql})",
            types=scan.types | {name: type_name for name, (type_name, _) in gone.items()},
            untyped=scan.untyped | {name for name, (_, is_untyped) in gone.items() if is_untyped},
        )

    def remember(self, ends: Mapping[str, datetime]) -> bool:
        """Takes the latest time in each file that was read. Whether more can now be skipped."""
        kept = {self._versions[name]: self._ends[self._versions[name]] for name in self.skipped}
        self._ends = kept | {self._versions[name]: str(end) for name, end in ends.items()}
        self._copies.write_notes("ends", {"ends": self._ends, "columns": self._columns})
        return self._old() != self.skipped

    def _old(self) -> set[str]:
        since = self._context.since
        old = {
            name
            for name, key in self._versions.items()
            if since and key in self._ends and datetime.fromisoformat(self._ends[key]) < since
        }
        return old if len(old) < len(self._files) else set()
