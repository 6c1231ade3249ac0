"""Reads the aggregate models."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pyarrow as pa

from twyman.plan.model import Term
from twyman.stats.moments import Moments

Read = Callable[[str], pa.Table]
Columns = dict[str, np.ndarray]


class Aggregates:
    """The models by name, without their `twyman_` prefix. Each is read once."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._tables: dict[str, pa.Table] = {}
        self._groups: dict[tuple[str, ...], dict[tuple[Any, ...], Columns]] = {}

    def table(self, name: str) -> pa.Table:
        if name not in self._tables:
            self._tables[name] = self._read(f"twyman_{name}")
        return self._tables[name]

    def rows(self, name: str) -> list[dict[str, Any]]:
        return self.table(name).to_pylist()

    def group(self, name: str, **keys: int) -> Columns | None:
        """The rows with those integer keys as arrays, or None. Bins ascend; `sums` is a matrix."""
        cache_key = (name, *keys)
        if cache_key not in self._groups:
            self._groups[cache_key] = _split(self.table(name), list(keys))
        return self._groups[cache_key].get(tuple(keys.values()))


def _split(table: pa.Table, keys: list[str]) -> dict[tuple[Any, ...], Columns]:
    if table.num_rows == 0:
        return {}
    columns = {name: _array(table[name]) for name in table.column_names}
    order = np.lexsort([columns[name] for name in ("piece", "bin", *keys) if name in columns])
    columns = {name: values[order] for name, values in columns.items()}
    changes = np.any([np.diff(columns[key]) != 0 for key in keys], axis=0)
    starts = [0, *(np.flatnonzero(changes) + 1).tolist()]
    groups: dict[tuple[Any, ...], Columns] = defaultdict(dict)
    for start, end in zip(starts, [*starts[1:], table.num_rows], strict=True):
        key = tuple(int(columns[name][start]) for name in keys)
        groups[key] = {name: values[start:end] for name, values in columns.items()}
    return dict(groups)


def _array(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        values = column.combine_chunks().flatten().to_numpy(zero_copy_only=False)
        return values.astype(float).reshape(len(column), -1)
    return column.to_numpy()


class Terms:
    """Finds sums in an array that is laid out as a list of the plan's terms."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.size = len(terms)
        self._positions = {(term[0], tuple(term[1])): index for index, term in enumerate(terms)}
        self._blocks: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def position(self, population: str | None, *factors: str) -> int:
        return self._positions[population, tuple(sorted(factors))]

    def moments(
        self,
        sums: np.ndarray,
        population: str | None,
        variables: Sequence[str],
        cubed: int = 0,
        shift: Sequence[float] | None = None,
        users: int | None = None,
    ) -> Moments:
        """`shift` is what the warehouse subtracted. Give `users` if some had no row to sum."""
        key = (population, cubed, *variables)
        if key not in self._blocks:
            triples = combinations_with_replacement(variables[:cubed], 3)
            self._blocks[key] = (
                self.position(population),
                np.array([self.position(population, a) for a in variables]),
                np.array([[self.position(population, a, b) for b in variables] for a in variables]),
                np.array([self.position(population, *triple) for triple in triples], dtype=int),
            )
        count, singles, pairs, cubes = self._blocks[key]
        with np.errstate(invalid="ignore", over="ignore"):  # reported as `invalid_input`
            return Moments.from_sums(
                round(sums[count]) if users is None else users,
                np.zeros(len(variables)) if shift is None else shift,
                sums[singles],
                sums[pairs],
                sums[cubes] if cubed else None,
            )
