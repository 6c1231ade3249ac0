"""Leaves the results of `twyman analyze` where a run of the pipeline would leave them."""

import duckdb
import pyarrow as pa

from twyman.definitions.loading import load_definitions
from twyman.notebook.direct import find, in_memory
from twyman.running.keeping import keep_history, restore_history
from twyman.running.locking import await_warehouse
from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline
from twyman.running.progress import OnProgress
from twyman.running.publishing import publish
from twyman.warehouse.duck import DuckWarehouse

_ADD_RUN = """
create table if not exists twyman_history as from rows limit 0;
create or replace table twyman_history as
from twyman_history
union all by name
select * replace ((select coalesce(max(run_id), 0) + 1 from twyman_history) as run_id) from rows
"""


def analyze_into(options: RunOptions, on_progress: OnProgress) -> dict[str, pa.Table]:
    """As `run_pipeline`, for drafted definitions and with the folder locked."""
    assert options.config
    await_warehouse(options)
    if _has_models(options):  # which would be left showing another run
        return run_pipeline(options, on_progress)
    with in_memory() as connection:
        findings = find(load_definitions(options.config), DuckWarehouse(connection))
        tables, user_metrics = findings.tables(), findings.marts.user_metrics()

    restore_history(options.warehouse_path)
    with duckdb.connect(options.warehouse_path) as warehouse:
        warehouse.begin()
        warehouse.register("rows", findings.history).execute(_ADD_RUN)
        history = warehouse.table("twyman_history")
        runs = history.filter("table_name = 'runs'").select(*tables["experiment_runs"].column_names)
        tables["experiment_runs"] = runs.to_arrow_table()
        for name, table in (tables | {"user_metrics": user_metrics}).items():
            warehouse.register("rows", table).execute(
                f"create or replace table {name} as from rows"
            )
        warehouse.commit()
        keep_history(history, options.out)
    publish(tables, options.results_path)
    return tables


def _has_models(options: RunOptions) -> bool:
    if not options.warehouse_path.exists():
        return False
    with duckdb.connect(options.warehouse_path) as warehouse:
        return ("twyman_plan",) in warehouse.execute("show tables").fetchall()
