"""Repeats the Python stage alone on a built warehouse, to show its memory apart from DuckDB's."""

import sys

import duckdb

from twyman.steps.findings import findings_step

if __name__ == "__main__":
    with duckdb.connect(sys.argv[1], read_only=True) as warehouse:
        findings_step(lambda name: warehouse.table(name).to_arrow_table())
