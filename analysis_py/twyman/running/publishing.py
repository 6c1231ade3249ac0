"""Writes results.duckdb, the file that dashboards read."""

from collections.abc import Mapping
from pathlib import Path

import duckdb
import pyarrow as pa

from twyman.running.files import replacing
from twyman.running.keeping import keep_history
from twyman.running.options import RunFailed


def publish(tables: Mapping[str, pa.Table], path: Path) -> None:
    """Readers keep the file that they opened, since the new one takes its name in one step."""
    with replacing(path) as draft:
        try:
            _write(tables, draft)
        finally:
            _discard_log(draft)
        _discard_log(path)


def export(
    tables: Mapping[str, pa.Table],
    history: duckdb.DuckDBPyRelation,
    session: duckdb.DuckDBPyConnection,
) -> pa.Table:
    """The step behind `twyman_export`: publishes beside the session's own database file."""
    query = "select path from duckdb_databases() where database_name = current_database()"
    [(warehouse,)] = session.sql(query).fetchall()
    is_file = warehouse and Path(warehouse).is_file()  # and not in memory or remote
    error = None
    if is_file and len(tables["experiment_runs"]):  # a first `dbt build --empty` has none
        try:
            keep_history(history, Path(warehouse).parent)
            publish(tables, Path(warehouse).with_name("results.duckdb"))
        except RunFailed as refusal:
            error = str(refusal)
    errors = pa.array([error] * len(tables), pa.string())
    counts = list(map(len, tables.values()))
    return pa.table({"table_name": list(tables), "row_count": counts, "error": errors})


def _write(tables: Mapping[str, pa.Table], path: Path) -> None:
    with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as results:
        results.begin()
        for name, table in sorted(tables.items()):
            results.from_arrow(table).order("all").create(name)
        results.commit()
        results.execute("checkpoint")  # closing does this too, but would hide a full disk


def _discard_log(database: Path) -> None:
    """DuckDB would replay the write-ahead log of an earlier file into the next of that name."""
    Path(f"{database}.wal").unlink(missing_ok=True)
