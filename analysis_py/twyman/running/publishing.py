"""Writes results.duckdb, the file that dashboards read."""

from collections.abc import Mapping
from pathlib import Path

import duckdb
import pyarrow as pa


def publish(tables: Mapping[str, pa.Table], path: Path) -> None:
    """Readers keep the file that they opened, since the new one takes its name in one step."""
    draft = path.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    with duckdb.connect(draft, config={"storage_compatibility_version": "v1.0.0"}) as results:
        for name, table in tables.items():
            results.from_arrow(table).create(name)
    draft.replace(path)
