"""Some users' rows of the marts, as arrays."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twyman.stats.bins import positions_between
from twyman.stats.runs import Runs
from twyman.summaries.columns import Columns

# A block's other tables are named for the rows that they hold.
TOTALS, EXPOSURES = "totals", "exposures"
_SHORT_POWERS = 5


class _Closing(NamedTuple):
    times_us: np.ndarray
    is_in_order: bool  # within each user
    latest_us: int
    longest_us: int  # by which a row opens after it closes


class TimedRows(Columns):
    """Rows in the order of user and opening time, so that a period's are found without a join."""

    def __init__(self, table: pa.Table, user_keys: np.ndarray) -> None:
        super().__init__(table, _by_user_and_time(Columns(table)))
        self._first = self["user_key"].searchsorted(user_keys)
        self._past = self["user_key"].searchsorted(user_keys, "right")
        self._closings: dict[str, _Closing] = {}

    def within(
        self, users: np.ndarray, first_us: np.ndarray, last_us: np.ndarray, closing: str
    ) -> Runs:
        """The positions of each user's rows that open, and by that column close, in their span."""
        opens_us, closes, past = self["since_us"], self._closing(closing), self._past.take(users)
        first = _first_over(opens_us, first_us - 1, self._first.take(users), past)
        if last_us.min() >= closes.latest_us:
            return _ranges(first, past)
        if closes.is_in_order:
            return _ranges(first, _first_over(closes.times_us, last_us, first, past))
        near = _ranges(first, _first_over(opens_us, last_us + closes.longest_us, first, past))
        return near.where(closes.times_us.take(near.values) <= near.spread(last_us))

    def _closing(self, name: str) -> _Closing:
        if name not in self._closings:
            times_us, owners = self[name], self["user_key"]
            self._closings[name] = _Closing(
                times_us,
                not np.any((times_us[1:] < times_us[:-1]) & (owners[1:] == owners[:-1])),
                times_us.max(initial=0),
                (self["since_us"] - times_us).max(initial=0),
            )
        return self._closings[name]


class Exposures(NamedTuple):
    """Those of every analysis, computed or not."""

    users: np.ndarray  # positions among the block's keys, or past them
    times_us: np.ndarray
    arms: dict[int, dict[int, slice]]  # by analysis and variant


class Block:
    """Everything about some users. No user is in two blocks."""

    def __init__(self, tables: Mapping[str, pa.Table]) -> None:
        self._tables, given = tables, Columns(tables[TOTALS])
        # By analysis, its rows of the given totals in the order of variant and exposure.
        self.members = {
            key: rows[_by_variant_and_time(given["variant_key"][rows], given["exposed_us"][rows])]
            for key, rows in split(given["analysis_key"]).items()
        }
        # Putting a column in that order at once reads it once, not once for each analysis.
        self.totals = Columns(
            tables[TOTALS], np.concatenate([np.empty(0, int), *self.members.values()])
        )
        ends = np.cumsum([len(rows) for rows in self.members.values()]).tolist()
        self.slices = dict(zip(self.members, map(slice, [0, *ends], ends), strict=True))
        self._rows: dict[str, TimedRows] = {}

    @cached_property
    def user_keys(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct keys, and the position among them of each row of the totals."""
        encoded = pa.array(self.totals["user_key"]).dictionary_encode()
        keys, positions = np.unique(encoded.dictionary, return_inverse=True)
        return keys, positions.take(encoded.indices.to_numpy())

    @cached_property
    def exposures(self) -> Exposures:
        given, keys = Columns(self._tables[EXPOSURES]), self.user_keys[0]
        width = int(given["variant_key"].max(initial=0)) + 1
        order, cells = grouped(given["analysis_key"] * width + given["variant_key"])
        arms: dict[int, dict[int, slice]] = {}
        for cell, rows in cells.items():
            arms.setdefault(cell // width, {})[cell % width] = rows
        users = pc.index_in(given["user_key"], pa.array(keys)).fill_null(len(keys))
        return Exposures(users.to_numpy()[order].astype(np.intp), given["exposed_us"][order], arms)

    def rows(self, table: str) -> TimedRows:
        if table not in self._rows:
            self._rows[table] = TimedRows(self._tables[table], self.user_keys[0])
        return self._rows[table]


def grouped(codes: np.ndarray) -> tuple[np.ndarray, dict[int, slice]]:
    """The order that sorts some codes, which are small and never negative, and each one's part."""
    small = codes.astype(np.min_scalar_type(codes.max(initial=0)))
    order = small.argsort(kind="stable")
    ordered = small.take(order)
    starts = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist()] if len(codes) else []
    parts = map(slice, starts, [*starts[1:], len(codes)])
    return order, dict(zip(ordered[starts].tolist(), parts, strict=True))


def split(codes: np.ndarray) -> dict[int, np.ndarray]:
    """The positions that hold each code, in order."""
    order, parts = grouped(codes)
    return {code: order[part] for code, part in parts.items()}


def _by_variant_and_time(variants: np.ndarray, times_us: np.ndarray) -> np.ndarray:
    order = np.argsort(times_us)
    return order[np.argsort(variants.astype(np.uint16)[order], kind="stable")]


def _by_user_and_time(columns: Columns) -> np.ndarray:
    """Complex numbers sort by one part and then the other, and quickly if partly in order."""
    users = columns["user_key"]
    keys = np.empty(len(users), complex)
    keys.real, keys.imag = users - users[:1], columns["since_us"]
    return np.argsort(keys, kind="stable")


def _first_over(
    times_us: np.ndarray, limits_us: np.ndarray, first: np.ndarray, past: np.ndarray
) -> np.ndarray:
    """In each ascending range of times, the position of the first over its limit, or the end."""
    found, powers = first, int((past - first).max()).bit_length()
    if powers > _SHORT_POWERS and not (is_long := past - first >= 1 << _SHORT_POWERS).all():
        # The few long ranges take their many steps alone.
        found, powers, long = first.copy(), _SHORT_POWERS, np.flatnonzero(is_long)
        found[long] = _first_over(times_us, limits_us[long], first[long], past[long])
    for power in reversed(range(powers)):
        tried = np.minimum(found + ((1 << power) - 1), past - 1)
        found = np.maximum(found, (tried + 1) * (times_us.take(tried) <= limits_us))
    return found


def _ranges(first: np.ndarray, past: np.ndarray) -> Runs:
    return Runs.of(positions_between(first, past), past - first)
