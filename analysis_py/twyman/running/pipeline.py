"""One whole run: check the definitions, build, publish."""

import duckdb
import pyarrow as pa

from twyman.definitions.loading import load_definitions
from twyman.errors import InputError
from twyman.running.failures import explained
from twyman.running.keeping import keep_history, restore_history
from twyman.running.locking import await_warehouse, only_run
from twyman.running.options import RunOptions
from twyman.running.progress import OnProgress, ignore_progress
from twyman.running.publishing import publish


def run_pipeline(
    options: RunOptions, on_progress: OnProgress = ignore_progress
) -> dict[str, pa.Table]:
    """Leaves results.duckdb in `options.out`, and returns its tables by name.

    Raises InputError or RunFailed.
    """
    if options.config:
        load_definitions(options.config)  # most mistakes show before dbt has even loaded
    if options.memory_limit:
        _check_memory_limit(options.memory_limit)

    with explained(options), only_run(options):
        await_warehouse(options)
        if options.has_own_warehouse:
            restore_history(options.warehouse_path)
        from twyman.running.building import build

        tables = build(options, on_progress)
        if options.has_own_warehouse:
            with duckdb.connect(options.warehouse_path) as warehouse:
                keep_history(warehouse.table("twyman_history"), options.out)
        publish(tables, options.results_path)
    return tables


def _check_memory_limit(limit: str) -> None:
    try:
        duckdb.connect(config={"memory_limit": limit}).close()
    except duckdb.Error as error:
        raise InputError(f"--memory-limit: '{limit}' is not a size such as 4GB.") from error
