"""Find the line of a bad row. Numbering rows makes DuckDB read serially, so no scan does it."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from twyman.sources.context import FILE
from twyman.warehouse.base import QueryError, Warehouse

# Each reader carries what is needed to count its lines. `with_line` swaps its ending.
_UNNUMBERED = "'' as _twyman_place)"
_FROM_COPY, _FROM_FILES = "from _twyman_copy)", "from _twyman_files)"
_FENCE = "\x1f"


def labelled(reader: str, label_starts: int, layout_literal: str) -> str:
    """A reader whose FILE is the file's short name, and whose rows `with_line` can number."""
    return (
        f"(select * exclude (_twyman_label, _twyman_layout, _twyman_place) "
        f"replace (_twyman_label || _twyman_place as {FILE}) "
        f"from (from {reader} select *, substr({FILE}, {label_starts}) as _twyman_label, "
        f"{layout_literal} as _twyman_layout, {_UNNUMBERED})"
    )


def standing_for(sql: str, copy: str) -> str:
    """Reads a copy of a SELECT's rows, yet lets `with_line` go back to the files."""
    both = f"with _twyman_files as ({sql}), _twyman_copy as ({copy})"
    return f"select * from ({both} select * {_FROM_COPY} as t"


def with_line(example: str, sql: str, warehouse: Warehouse, column: str = "_problem_detail") -> str:
    """`example`, a value of `column` that begins with a file's name, with its first line."""
    if _UNNUMBERED not in sql:
        return example
    wanted = warehouse.dialect.text(example)
    numbered = sql.replace(_FROM_COPY, _FROM_FILES).replace(
        _UNNUMBERED,
        f"chr(31) || json_array({FILE}, _twyman_layout, row_number() over ()) || chr(31) "
        f"as _twyman_place where starts_with({wanted}, _twyman_label))",
    )
    try:
        (found,) = warehouse.read(
            f"select {column} as found from ({numbered}) "
            f"where regexp_replace({column}, '\\x1f.*\\x1f', '') = {wanted} limit 1"
        )["found"].to_pylist()
        name, place, rest = found.split(_FENCE)
        path, layout, row = json.loads(place)
        return f"{name}, {_place(path, row, **json.loads(layout))}{rest}"
    except (QueryError, OSError, ValueError, csv.Error):  # the file has changed since
        return example


def _place(path: str, row: int, form: str, compression: str | None, **layout: Any) -> str:
    if form == "parquet":
        return f"row {row}"
    with pa.input_stream(path, compression) as stream:
        lines = io.TextIOWrapper(stream, "utf-8-sig", "replace", newline="")
        starts = _csv_starts(lines, **layout) if form == "delimited" else _json_starts(lines, form)
        line = next(islice(starts, row - 1, None), None)
    return f"line {line}" if line else f"row {row}"


def _csv_starts(lines: Iterator[str], separator: str, skip: int, quote: str) -> Iterator[int]:
    """DuckDB counts no empty line, and a quoted value may span several."""
    quoting: Any = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    start = 1
    for index, row in enumerate(rows):
        if row and index >= skip:
            yield start
        start = rows.line_num + 1


def _json_starts(lines: Iterator[str], form: str) -> Iterator[int]:
    """None for an array, or for objects that span lines."""
    filled = ((number, line.strip()) for number, line in enumerate(lines, start=1) if line.strip())
    for index, (number, line) in enumerate(filled):
        if index == 0 and form == "json" and not (line.startswith("{") and line.endswith("}")):
            return
        yield number
