"""Gives the examples of bad rows their line numbers, which cost nothing while there are none."""

import pyarrow as pa

from twyman.analysis.aggregates import Read
from twyman.definitions.document import RESERVED_SOURCES
from twyman.sources.locating import with_line
from twyman.steps.planning import read_plan
from twyman.warehouse.base import Warehouse


def with_lines(read: Read, warehouse: Warehouse) -> Read:
    def read_with_lines(name: str) -> pa.Table:
        table = read(name)
        if name != "twyman_row_counts":
            return table
        rows = table.to_pylist()
        # A place reads "events.csv, column value". Other examples are names.
        bad = [row for row in rows if ", " in (row["example"] or "")]
        if not bad:
            return table
        staged = read_plan(read("twyman_plan")).sql
        for row in bad:
            source = row["source_name"] if row["source_name"] in RESERVED_SOURCES else "facts"
            row["example"] = with_line(row["example"], getattr(staged, source).sql, warehouse)
        return pa.Table.from_pylist(rows, table.schema)

    return read_with_lines
