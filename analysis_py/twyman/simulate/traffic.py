"""Simulated tables, and how they are joined and written."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

WRITERS = {"parquet": pyarrow.parquet.write_table, "csv": pyarrow.csv.write_csv}


class Traffic(NamedTuple):
    events: pa.Table
    assignments: pa.Table

    def write(self, folder: str | Path, file_format: Literal["parquet", "csv"] = "parquet") -> None:
        """Writes `events` and `assignments` files. A reader never sees part of one."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".") as scratch:
            for name, table in self._asdict().items():
                draft = Path(scratch, name)
                WRITERS[file_format](table, draft)
                draft.replace(folder / f"{name}.{file_format}")


def concatenate(populations: Iterable[Traffic]) -> Traffic:
    """Joins populations that were simulated with different id prefixes."""
    tables = zip(*populations, strict=True)
    return Traffic(*(pa.concat_tables(parts, promote_options="default") for parts in tables))
