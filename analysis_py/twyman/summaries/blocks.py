"""Some users' rows of the marts, as arrays."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twyman.plan.clock import NEVER, SECOND
from twyman.plan.traits import Labels
from twyman.stats.bins import positions_between
from twyman.stats.runs import Runs

# A block's other tables are named for the rows that they hold.
TOTALS, EXPOSURES = "totals", "exposures"
_SECOND_BITS = 34  # five centuries, which leaves the rest of a sorting key to the user


class Columns:
    """A table's columns, each converted once. A null number is NaN, and a null time never comes."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self._arrays: dict[str, np.ndarray] = {}
        self.names = table.column_names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            column = self._table[name]
            if name.endswith(("_us", "_key")):
                column = column.cast(pa.int64())
                column = column.fill_null(NEVER) if column.null_count else column
            elif pc.any(is_nan := pc.is_nan(column := column.cast(pa.float64()))).as_py():
                column = pc.if_else(is_nan, np.inf, column)  # invalid, and so not missing
            self._arrays[name] = column.to_numpy()
        return self._arrays[name]

    def is_text(self, name: str) -> bool:
        return not pa.types.is_primitive(self._table[name].type)

    def labels(self, name: str, rows: np.ndarray) -> Labels:
        encoded = self._table[name].take(rows).combine_chunks().dictionary_encode()
        return Labels(encoded.indices.to_numpy(), encoded.dictionary.to_pylist())


class TimedRows:
    """Rows in the order of user and time, so that a period's can be found without a join."""

    def __init__(self, columns: Columns, user_keys: np.ndarray, time_us: np.ndarray) -> None:
        self._columns = columns
        self._arrays: dict[str, np.ndarray] = {}
        owners = np.minimum(user_keys.searchsorted(columns["user_key"]), len(user_keys) - 1)
        keys = np.where(user_keys[owners] == columns["user_key"], _sorting_key(owners, time_us), -1)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            self._arrays[name] = self._columns[name][self._order]
        return self._arrays[name]

    def around(self, users: np.ndarray, since_us: np.ndarray, until_us: np.ndarray) -> Runs:
        """The positions of each user's rows in their span, and of some just outside it."""
        order = np.argsort(users)  # searches that move one way stay in the cache
        first, past = np.empty((2, len(users)), int)
        first[order] = self._keys.searchsorted(_sorting_key(users, since_us)[order])
        past[order] = self._keys.searchsorted(_sorting_key(users, until_us)[order], "right")
        past = np.maximum(past, first)
        return Runs.of(positions_between(first, past), past - first)


class Block:
    """Everything about some users. No user is in two blocks."""

    def __init__(self, tables: Mapping[str, pa.Table]) -> None:
        self.tables = {name: Columns(table) for name, table in tables.items()}
        self.totals = self.tables[TOTALS]
        self._rows: dict[str, tuple[TimedRows, int]] = {}

    @cached_property
    def members(self) -> dict[int, np.ndarray]:
        """By analysis, its rows of the totals in the order of variant and exposure."""
        return {
            key: rows[
                np.lexsort((self.totals["exposed_us"][rows], self.totals["variant_key"][rows]))
            ]
            for key, rows in split(self.totals["analysis_key"]).items()
        }

    @cached_property
    def user_keys(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct keys, and the position among them of each row of the totals."""
        return np.unique(self.totals["user_key"], return_inverse=True)

    def rows(self, table: str) -> tuple[TimedRows, int]:
        """By the time at which each begins, and with the longest that any lasts."""
        if table not in self._rows:
            columns = self.tables[table]
            since_us = columns["exposed_us" if table == EXPOSURES else "since_us"]
            begins_us = (
                since_us if table == EXPOSURES else np.minimum(since_us, columns["until_us"])
            )
            longest_us = int((since_us - begins_us).max(initial=0))
            self._rows[table] = TimedRows(columns, self.user_keys[0], begins_us), longest_us
        return self._rows[table]


def split(codes: np.ndarray) -> dict[int, np.ndarray]:
    """The positions that hold each code, in order. Codes are small and never negative."""
    counts = np.bincount(codes)
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    present = np.flatnonzero(counts)
    return dict(zip(present.tolist(), np.split(order, np.cumsum(counts[present])), strict=False))


def _sorting_key(users: np.ndarray, time_us: np.ndarray) -> np.ndarray:
    return (users << _SECOND_BITS) + np.clip(time_us // SECOND, 0, 2**_SECOND_BITS - 1)
