"""Repeats the Python stage alone on a built warehouse, to show its memory apart from the SQL's."""

import sys

import duckdb

from twyman.steps.findings import findings_step
from twyman.warehouse.base import Models
from twyman.warehouse.duck import DuckWarehouse

# The fold reads its blocks through DuckDB, whose cache would otherwise pass for Python's memory.
CACHE = {"memory_limit": "1GB"}

if __name__ == "__main__":
    with duckdb.connect(sys.argv[1], read_only=True, config=CACHE) as connection:
        names = {name: name for (name,) in connection.sql("show tables").fetchall()}
        findings_step(Models(DuckWarehouse(connection), names))
