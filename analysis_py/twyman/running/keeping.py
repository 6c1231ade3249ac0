"""Keeps a copy of the history beside warehouse.duckdb, so that losing that file loses no run."""

import glob
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import duckdb

from twyman.running.files import replacing
from twyman.running.options import RunFailed

COPY_NAME = "twyman_history.parquet"


def keep_history(history: duckdb.DuckDBPyRelation, folder: Path) -> None:
    """Renews the copy. Raises RunFailed rather than let a history that lacks runs replace them."""
    copy, results = folder / COPY_NAME, folder / "results.duckdb"
    if lost := _runs_kept(copy, results) - _starts(history.filter("table_name = 'runs'")):
        way_back = (
            f"Move the warehouse away and use `twyman run`, which restores them from {COPY_NAME}"
            if copy.exists()
            else "Put the old warehouse back"
        )
        raise RunFailed(
            f"Nothing was published, because the warehouse has lost {len(lost)} of the runs that "
            f"{folder} holds. {way_back}. To start afresh, move {results.name} and any "
            f"{COPY_NAME} away."
        )
    with replacing(copy) as draft:
        history.write_parquet(str(draft), compression="zstd", use_tmp_file=False)


def restore_history(warehouse_path: Path) -> None:
    """Gives a warehouse that has no history the copy's."""
    copy = warehouse_path.with_name(COPY_NAME)
    if not copy.exists():
        return
    with duckdb.connect(warehouse_path) as warehouse:
        with suppress(duckdb.CatalogException):
            if warehouse.table("twyman_history").limit(1).fetchall():
                return
        try:
            _read(warehouse, copy).query(
                "kept", "create or replace table twyman_history as from kept"
            )
        except duckdb.InvalidInputException as error:
            raise RunFailed(
                f"The warehouse has no history, and {copy} is damaged. Put either one back, or "
                "move it away."
            ) from error


def _runs_kept(copy: Path, results: Path) -> set[datetime]:
    """A file that cannot be read has nothing to protect."""
    with suppress(duckdb.Error), duckdb.connect() as reader:
        return _starts(_read(reader, copy).filter("table_name = 'runs'"))
    with suppress(duckdb.Error), duckdb.connect(results, read_only=True) as reader:
        return _starts(reader.table("experiment_runs"))
    return set()


def _read(connection: duckdb.DuckDBPyConnection, copy: Path) -> duckdb.DuckDBPyRelation:
    # A folder's name may look like a pattern, or like a partition.
    return connection.read_parquet(glob.escape(str(copy)), hive_partitioning=False)


def _starts(runs: duckdb.DuckDBPyRelation) -> set[datetime]:
    return {started for (started,) in runs.filter("not is_demo").select("started_at").fetchall()}
