"""Runs the product's planner and fold without dbt, on marts that are made in memory."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from twyman.definitions.loading import parse_definitions
from twyman.plan.compiler import compile_plan
from twyman.plan.model import Plan
from twyman.summaries.fold import Feed, Task
from twyman.warehouse.duck import DuckWarehouse


def plan_of(document: dict[str, Any], rows: Mapping[str, dict[str, Any]], as_of_us: int) -> Plan:
    """The sources have one row each, which is enough to give their columns."""
    sources = {name: {"path": f"{name}.parquet"} for name in rows}
    definitions = parse_definitions(document | {"sources": sources})
    with TemporaryDirectory() as folder, duckdb.connect() as connection:
        for name, row in rows.items():
            pd.DataFrame([row]).to_parquet(Path(folder, f"{name}.parquet"))
        return compile_plan(definitions, as_of_us, {}, Path(folder), DuckWarehouse(connection))


def in_memory(*blocks: Mapping[str, pa.Table]) -> Feed:
    """Like a warehouse, it gives only keys, times and the columns that a pass asks for."""

    def feed(task: Task, columns: Mapping[str, Sequence[str]]) -> Iterator[Any]:
        for tables in blocks:
            yield task({name: _narrowed(tables[name], own) for name, own in columns.items()})

    return feed


def _narrowed(table: pa.Table, columns: Sequence[str]) -> pa.Table:
    keys = [name for name in table.column_names if name.endswith(("_key", "_us"))]
    return table.select(list(dict.fromkeys([*keys, *columns])))
