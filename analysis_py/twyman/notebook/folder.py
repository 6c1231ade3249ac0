"""Leaves the results of `twyman analyze` where a run of the pipeline would leave them."""

import duckdb
import pyarrow as pa

from twyman.definitions.loading import load_definitions
from twyman.notebook.direct import find, in_memory
from twyman.running.locking import await_warehouse
from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline
from twyman.running.progress import OnProgress
from twyman.running.publishing import publish
from twyman.warehouse.duck import DuckWarehouse


def analyze_into(options: RunOptions, on_progress: OnProgress) -> dict[str, pa.Table]:
    """As `run_pipeline`, for drafted definitions and with the folder locked."""
    assert options.config
    await_warehouse(options)
    if _has_pipeline_history(options):  # which only the pipeline may add to
        return run_pipeline(options, on_progress)
    with in_memory() as connection:
        findings = find(load_definitions(options.config), DuckWarehouse(connection))
        tables = findings.tables()
        own = {"twyman_history": findings.history, "user_metrics": findings.marts.user_metrics()}
    with duckdb.connect(options.warehouse_path) as warehouse:
        warehouse.begin()
        for name, table in (tables | own).items():
            warehouse.register("rows", table)
            warehouse.execute(f"create or replace table {name} as from rows")
        warehouse.commit()
    publish(tables, options.results_path)
    return tables


def _has_pipeline_history(options: RunOptions) -> bool:
    if not options.warehouse_path.exists():  # the history may then be in a copy, or elsewhere
        return options.results_path.exists() or any(options.out.glob("twyman_history.*"))
    with duckdb.connect(options.warehouse_path) as warehouse:
        return ("twyman_plan",) in warehouse.execute("show tables").fetchall()
