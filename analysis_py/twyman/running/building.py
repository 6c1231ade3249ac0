"""Builds every model, and gives back the result tables."""

import duckdb
import pyarrow as pa

from twyman.running.invocation import invoke
from twyman.running.options import RunOptions
from twyman.running.progress import OnProgress


def build(options: RunOptions, on_progress: OnProgress) -> dict[str, pa.Table]:
    command = ["build", "--fail-fast", *(["--full-refresh"] if options.full_refresh else [])]
    result = invoke(options, command, on_progress)
    nodes = [r.node for r in result.result.results]  # type: ignore[union-attr]
    public = [n for n in nodes if n.resource_type == "model" and n.name.startswith("experiment_")]
    with duckdb.connect(options.warehouse_path, read_only=True) as warehouse:
        return {
            node.name: warehouse.sql(f"select * from {node.relation_name}").to_arrow_table()
            for node in public
        }
