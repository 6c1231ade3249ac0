"""Some users' rows of the marts, as arrays."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa

from twyman.plan.clock import NEVER
from twyman.stats.bins import positions_between
from twyman.stats.runs import Runs
from twyman.summaries.columns import Columns

# A block's other tables are named for the rows that they hold.
TOTALS, EXPOSURES = "totals", "exposures"
_SHORT_POWERS = 5


class TimedRows(Columns):
    """Rows in the order of user and opening time, so that a period's are found without a join."""

    def __init__(
        self, table: pa.Table, order: np.ndarray, user_keys: np.ndarray, opening: str, closing: str
    ) -> None:
        super().__init__(table, order.compress(Columns(table)[closing].take(order) < NEVER))
        owners, self._opens, self._closes = self["user_key"], self[opening], self[closing]
        self._first = owners.searchsorted(user_keys)
        self._past = owners.searchsorted(user_keys, "right")
        self._close_in_order = not np.any(
            (self._closes[1:] < self._closes[:-1]) & (owners[1:] == owners[:-1])
        )
        self._latest_us = self._closes.max(initial=0)
        self._longest_us = (self._opens - self._closes).max(initial=0)

    def within(self, users: np.ndarray, first_us: np.ndarray, last_us: np.ndarray) -> Runs:
        """The positions of each user's rows that open and close in their span."""
        past = self._past.take(users)
        first = _first_over(self._opens, first_us - 1, self._first.take(users), past)
        if last_us.min() >= self._latest_us:
            return _ranges(first, past)
        if self._close_in_order:
            return _ranges(first, _first_over(self._closes, last_us, first, past))
        near = _ranges(first, _first_over(self._opens, last_us + self._longest_us, first, past))
        return near.where(self._closes.take(near.values) <= near.spread(last_us))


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
        self._orders: dict[str, np.ndarray] = {}
        self._rows: dict[tuple[str, str], TimedRows] = {}

    @cached_property
    def user_keys(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct keys, and the position among them of each row of the totals."""
        encoded = pa.array(self.totals["user_key"]).dictionary_encode()
        keys, positions = np.unique(encoded.dictionary, return_inverse=True)
        return keys, positions.take(encoded.indices.to_numpy())

    def rows(self, table: str, closing: str) -> TimedRows:
        """Those that have a time in the column `closing`."""
        if (table, closing) not in self._rows:
            given, opening = self._tables[table], closing if table == EXPOSURES else "since_us"
            if table not in self._orders:
                self._orders[table] = _by_user_and_time(Columns(given), opening)
            rows = TimedRows(given, self._orders[table], self.user_keys[0], opening, closing)
            self._rows[table, closing] = rows
        return self._rows[table, closing]


def split(codes: np.ndarray) -> dict[int, np.ndarray]:
    """The positions that hold each code, in order. Codes are small and never negative."""
    counts = np.bincount(codes)
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    present = np.flatnonzero(counts)
    return dict(zip(present.tolist(), np.split(order, np.cumsum(counts[present])), strict=False))


def _by_variant_and_time(variants: np.ndarray, times_us: np.ndarray) -> np.ndarray:
    order = np.argsort(times_us)
    return order[np.argsort(variants.astype(np.uint16)[order], kind="stable")]


def _by_user_and_time(columns: Columns, time: str) -> np.ndarray:
    """Complex numbers sort by one part and then the other, and quickly if partly in order."""
    users = columns["user_key"]
    keys = np.empty(len(users), complex)
    keys.real, keys.imag = users - users[:1], columns[time]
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
