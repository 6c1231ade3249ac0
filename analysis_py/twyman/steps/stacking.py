"""Stacks the rows of all result tables into one table, so that one statement can publish them."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, get_args, get_type_hints

import pyarrow as pa

_TABLE = attrgetter("table")
_ARROW_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    date: pa.date32(),
    datetime: pa.timestamp("us"),
}


def stack(kinds: Sequence[type], reusable: Iterable[Any], current: Iterable[Any]) -> pa.Table:
    """Rows are dataclasses with a `table`. Later runs may show the `reusable` ones again.

    Infinities, which mean unbounded, become nulls.
    """
    fields = {"table_name": pa.string(), "is_reusable": pa.bool_()}
    for kind in kinds:
        for name, hint in get_type_hints(kind).items():
            arrow_type = _ARROW_TYPES.get((get_args(hint) or (hint,))[0], pa.string())
            if name != "table" and fields.setdefault(name, arrow_type) != arrow_type:
                raise TypeError(f"{kind.__name__}.{name} has another type in another table")

    tables = [pa.schema(fields).empty_table()]
    for rows, is_reusable in ((reusable, True), (current, False)):
        for name, alike in groupby(sorted(rows, key=_TABLE), _TABLE):
            records = [
                {"table_name": name, "is_reusable": is_reusable} | _bounded(row) for row in alike
            ]
            schema = pa.schema({column: fields[column] for column in records[0]})
            tables.append(pa.Table.from_pylist(records, schema))
    return pa.concat_tables(tables, promote_options="default")


def _bounded(row: Any) -> dict[str, Any]:
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in vars(row).items()
    }
