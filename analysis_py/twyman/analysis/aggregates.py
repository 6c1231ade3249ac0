"""Reads the small models that SQL has already counted up."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

Read = Callable[[str], pa.Table]
Columns = dict[str, np.ndarray]
Row = dict[str, Any]


class Aggregates:
    """The models by name, without their `twyman_` prefix. Each is read once."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._tables: dict[str, pa.Table] = {}
        self._rows: dict[tuple[str, ...], dict[tuple[Any, ...], list[Row]]] = {}
        self._groups: dict[tuple[str, ...], dict[tuple[Any, ...], Columns]] = {}

    def table(self, name: str) -> pa.Table:
        if name not in self._tables:
            self._tables[name] = self._read(f"twyman_{name}")
        return self._tables[name]

    def rows(self, name: str, **keys: Any) -> list[Row]:
        """Those that have these values, in whichever of these columns the model has."""
        columns = [column for column in keys if column in self.table(name).column_names]
        if (cache_key := (name, *columns)) not in self._rows:
            self._rows[cache_key] = defaultdict(list)
            for row in self.table(name).to_pylist():
                self._rows[cache_key][tuple(row[column] for column in columns)].append(row)
        return list(self._rows[cache_key][tuple(keys[column] for column in columns)])

    def group(self, name: str, **keys: int) -> Columns | None:
        """The rows with those integer keys as arrays, or None."""
        cache_key = (name, *keys)
        if cache_key not in self._groups:
            self._groups[cache_key] = _split(self.table(name), list(keys))
        return self._groups[cache_key].get(tuple(keys.values()))


def _split(table: pa.Table, keys: list[str]) -> dict[tuple[Any, ...], Columns]:
    if table.num_rows == 0:
        return {}
    columns = {name: table[name].to_numpy() for name in table.column_names}
    order = np.lexsort([columns[name] for name in keys])
    columns = {name: values[order] for name, values in columns.items()}
    changes = np.any([np.diff(columns[key]) != 0 for key in keys], axis=0)
    starts = [0, *(np.flatnonzero(changes) + 1).tolist()]
    groups: dict[tuple[Any, ...], Columns] = defaultdict(dict)
    for start, end in zip(starts, [*starts[1:], table.num_rows], strict=True):
        key = tuple(int(columns[name][start]) for name in keys)
        groups[key] = {name: values[start:end] for name, values in columns.items()}
    return dict(groups)
