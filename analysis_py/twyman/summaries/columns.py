"""An Arrow table's columns, as NumPy arrays."""

import numpy as np
import pyarrow as pa

from twyman.plan.clock import NEVER
from twyman.plan.traits import Labels
from twyman.stats.runs import Members


class Columns:
    """Each is converted once. A null number is NaN, and a null time never comes."""

    def __init__(self, table: pa.Table, order: np.ndarray | None = None) -> None:
        """With `order`, it has the rows at those positions."""
        self._table, self._order = table, order
        self._arrays: dict[str, np.ndarray] = {}
        self.names = table.column_names
        self._texts = {
            field.name for field in table.schema if not pa.types.is_primitive(field.type)
        }
        # One large array gets huge pages, where a small one for each column faults on every page.
        self._room = iter(np.empty((len(self.names), 0 if order is None else len(order))))

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            convert = _integers if name.endswith(("_us", "_key")) else _numbers
            values = convert(self._table[name])
            if self._order is not None and not _is_constant(values):
                room = next(self._room).view(values.dtype)
                values = values.take(self._order, out=room, mode="clip")
            self._arrays[name] = values if self._order is None else values[: len(self._order)]
        return self._arrays[name]

    def has_gaps(self, name: str) -> bool:
        """Whether any given row has no value."""
        return bool(self._table[name].null_count)

    def is_text(self, name: str) -> bool:
        return name in self._texts

    def labels(self, name: str, rows: Members) -> Labels:
        order = np.arange(len(self._table)) if self._order is None else self._order
        encoded = self._table[name].take(order[rows]).combine_chunks().dictionary_encode()
        return Labels(encoded.indices.to_numpy(), encoded.dictionary.to_pylist())


def _is_constant(values: np.ndarray) -> bool:
    return not len(values) or bool(values[0] == values[-1] and (values == values[0]).all())


def _integers(column: pa.ChunkedArray) -> np.ndarray:
    column = column.cast(pa.int64())
    return (column.fill_null(NEVER) if column.null_count else column).to_numpy()


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    parts = [_with_nans(chunk) for chunk in column.cast(pa.float64()).chunks if len(chunk)]
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts])


def _with_nans(chunk: pa.Array) -> np.ndarray:
    """A float with every bit set is NaN. Arrow's own way branches on each value, which is slow."""
    (validity, numbers), end = chunk.buffers(), chunk.offset + len(chunk)
    values = np.frombuffer(numbers, float, end)[chunk.offset :]
    if np.isnan(values.min()):
        values = np.where(np.isnan(values), np.inf, values)  # invalid, and so not missing
    if not chunk.null_count:
        return values
    is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little")
    return (values.view(np.int64) | is_valid[chunk.offset :].view(np.int8) - 1).view(float)
