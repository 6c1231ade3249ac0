"""An Arrow table's columns, as NumPy arrays."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twyman.plan.clock import NEVER
from twyman.plan.traits import Labels


class Columns:
    """Each is converted once. A null number is NaN, and a null time never comes."""

    def __init__(self, table: pa.Table, order: np.ndarray | None = None) -> None:
        """With `order`, it has the rows at those positions."""
        self._table, self._order = table, order
        self._arrays: dict[str, np.ndarray] = {}
        self.names = table.column_names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            convert = _integers if name.endswith(("_us", "_key")) else _numbers
            values = convert(self._table[name])
            self._arrays[name] = values if self._order is None else values.take(self._order)
        return self._arrays[name]

    def has_gaps(self, name: str) -> bool:
        """Whether any given row has no value."""
        return bool(self._table[name].null_count)

    def is_text(self, name: str) -> bool:
        return not pa.types.is_primitive(self._table[name].type)

    def labels(self, name: str, rows: slice) -> Labels:
        column = self._table[name]
        column = column[rows] if self._order is None else column.take(self._order[rows])
        encoded = column.combine_chunks().dictionary_encode()
        return Labels(encoded.indices.to_numpy(), encoded.dictionary.to_pylist())


def _integers(column: pa.ChunkedArray) -> np.ndarray:
    column = column.cast(pa.int64())
    return (column.fill_null(NEVER) if column.null_count else column).to_numpy()


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    column = column.cast(pa.float64())
    if pc.any(is_nan := pc.is_nan(column)).as_py():
        column = pc.if_else(is_nan, np.inf, column)  # invalid, and so not missing
    if not column.null_count:
        return column.to_numpy()
    return np.concatenate([_with_nans(chunk) for chunk in column.chunks if len(chunk)])


def _with_nans(chunk: pa.Array) -> np.ndarray:
    """A float with every bit set is NaN. Arrow's own way branches on each value, which is slow."""
    bits = np.frombuffer(chunk.buffers()[1], np.int64, len(chunk), 8 * chunk.offset)
    return (bits | -chunk.is_null().to_numpy(zero_copy_only=False).view(np.int8)).view(float)
