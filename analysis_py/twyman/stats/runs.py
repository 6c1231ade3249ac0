"""Rows grouped by user, without a key for each row."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from twyman.stats.bins import positions_between

Members = np.ndarray | slice  # positions of users


class Runs(NamedTuple):
    """One user's values after another's. User i has those from `bounds[i]` to `bounds[i + 1]`."""

    values: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, lengths: np.ndarray) -> Runs:
        return cls(values, np.concatenate([[0], np.cumsum(lengths)]))

    @classmethod
    def one_each(cls, values: np.ndarray) -> Runs:
        """NaN is no value."""
        is_known = ~np.isnan(values)
        return cls.of(values.compress(is_known), is_known)

    @property
    def lengths(self) -> np.ndarray:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def owners(self) -> np.ndarray:
        return self.spread(np.arange(len(self.bounds) - 1))

    def spread(self, per_user: np.ndarray) -> np.ndarray:
        return np.repeat(per_user, self.lengths)

    def take(self, members: Members) -> Runs:
        if isinstance(members, slice):
            bounds = self.bounds[members.start : members.stop + 1]
            return Runs(self.values[bounds[0] : bounds[-1]], bounds - bounds[0])
        first, past = self.bounds[members], self.bounds[members + 1]
        return Runs.of(self.values.take(positions_between(first, past)), past - first)

    def where(self, is_kept: np.ndarray) -> Runs:
        if is_kept.all():
            return self
        # Indexing by a mask is several times as slow.
        return Runs(self.values.compress(is_kept), self._before_bounds(is_kept))

    def counts_under(self, thresholds: list[float]) -> list[np.ndarray]:
        """For each threshold, each user's number of values at or under it."""
        if len(self.values) == len(self.bounds) - 1 and (self.lengths == 1).all():
            return [self.values <= threshold for threshold in thresholds]
        return [np.diff(self._before_bounds(self.values <= limit)) for limit in thresholds]

    def _before_bounds(self, flags: np.ndarray) -> np.ndarray:
        counted = np.zeros(len(flags) + 1, dtype=np.int32)
        counted[1:] = flags  # or `cumsum` would cast them while other threads wait
        return counted.cumsum(out=counted).take(self.bounds)
