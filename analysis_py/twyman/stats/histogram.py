"""One arm's distribution of rows, as bins that know their count, minimum and maximum."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from twyman.stats.effect import Interval

# So that a level such as 0.3, which floats cannot hold, finds the row it means.
_LEVEL_TOLERANCE = 1e-10
# A bin this many times denser than the bins around it is taken to hide a tie.
_CROWDING = 4
_NEIGHBOURS = 3


class Histogram:
    """Ascending bins that do not overlap, none of them empty.

    A bin whose minimum equals its maximum is a tie. Any other bin's rows are taken as evenly
    spaced between its ends, unless it is so crowded that it must hide a tie, such as one price
    among many. `sums`, each bin's total, makes trimmed means more exact.
    """

    def __init__(
        self,
        counts: ArrayLike,
        minimums: ArrayLike,
        maximums: ArrayLike,
        sums: ArrayLike | None = None,
    ) -> None:
        self.counts = np.asarray(counts, dtype=float)
        self.minimums = np.asarray(minimums, dtype=float)
        self.maximums = np.asarray(maximums, dtype=float)
        self.sums = None if sums is None else np.asarray(sums, dtype=float)
        if (self.minimums[1:] <= self.maximums[:-1]).any() or (self.counts < 1).any():
            raise ValueError("bins must ascend without overlap, and each must hold a row")
        self._cumulative = np.cumsum(self.counts)
        self.rows = int(self._cumulative[-1]) if len(self.counts) else 0

    @classmethod
    def from_values(cls, values: ArrayLike) -> Histogram:
        """The exact distribution: one bin per distinct value."""
        distinct, counts = np.unique(np.asarray(values, dtype=float), return_counts=True)
        return cls(counts, distinct, distinct)

    @property
    def is_finite(self) -> bool:
        return all(map(math.isfinite, [*self.minimums[:1], *self.maximums[-1:]]))

    def quantile(self, level: float) -> float:
        """The smallest value with at least that share of rows at or under it."""
        return float(self.quantiles(np.array([level]))[0])

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """`quantile` of each level. Levels outside (0, 1) give the minimum or the maximum."""
        ranks = self._ranks(levels)
        bins = self._cumulative.searchsorted(ranks)
        from_top = (self._cumulative[bins] - ranks) / np.maximum(self.counts[bins] - 1, 1)
        low, high = self.minimums[bins], self.maximums[bins]
        width = np.subtract(high, low, out=np.zeros_like(low), where=low < high)  # not inf - inf
        return np.where(from_top >= 1, low, high - from_top * width)

    def quantile_ranges(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and most each quantile can be: a hidden tie lies anywhere in its bin."""
        bins = self.bins_at(levels)
        values, is_tie = self.quantiles(levels), self._holds_tie[bins]
        least = np.where(is_tie, self.minimums[bins], values)
        return least, np.where(is_tie, self.maximums[bins], values)

    def bins_at(self, levels: np.ndarray) -> np.ndarray:
        return self._cumulative.searchsorted(self._ranks(levels))

    def threshold(self, level: float) -> float:
        """The bin maximum whose share of rows is nearest `level`, short of the very largest.

        A quantile's precision is measured at this value. At the largest it would seem perfect.
        """
        if not self.rows:
            return 0.0
        last = max(len(self.counts) - 2, 0)
        target = level * self.rows
        above = min(int(self._cumulative.searchsorted(target)), last)
        below = max(above - 1, 0)
        is_nearer = target - self._cumulative[below] < self._cumulative[above] - target
        return float(self.maximums[below if is_nearer else above])

    def largest_jump(self, low_level: float, high_level: float) -> float:
        """The share of rows in the biggest tie between two levels' quantiles, inclusive."""
        first, last = self.bins_at(np.array([low_level, high_level]))
        span = slice(first, last + 1)
        return float(self.counts[span].max(where=self._holds_tie[span], initial=1.0)) / self.rows

    def trimmed_quantile(self, level: float, share: float) -> Interval:
        """The quantile without the highest `share` of rows, and without the lowest."""
        kept = level * (1 - share)
        return Interval(*self.quantiles(np.array([kept, kept + share])).tolist())

    def trimmed_mean(self, share: float) -> Interval:
        """The mean without the highest `share` (under 1) of rows, and without the lowest."""
        kept = self.rows * (1 - share)
        upper = self._total_of_lowest(self.rows) - self._total_of_lowest(self.rows - kept)
        return Interval(self._total_of_lowest(kept) / kept, upper / kept)

    @cached_property
    def _holds_tie(self) -> np.ndarray:
        holds_tie = self.minimums == self.maximums
        wide = np.flatnonzero(~holds_tie)
        first = np.maximum(wide - _NEIGHBOURS, 0)
        last = np.minimum(wide + _NEIGHBOURS, len(self.counts) - 1)
        rows, width = self.counts[wide], self.maximums[wide] - self.minimums[wide]
        rows_around = self._cumulative[last] - self._cumulative[first] + self.counts[first] - rows
        width_around = self.maximums[last] - self.minimums[first] - width
        holds_tie[wide] = rows * width_around > _CROWDING * rows_around * width
        return holds_tie

    def _ranks(self, levels: np.ndarray) -> np.ndarray:
        ranks = np.ceil((levels - _LEVEL_TOLERANCE) * self.rows)
        return np.minimum(np.maximum(ranks, 1), self.rows)

    def _total_of_lowest(self, rows: float) -> float:
        middles = (self.minimums + self.maximums) / 2
        means = middles if self.sums is None else self.sums / self.counts
        taken = np.clip(rows - (self._cumulative - self.counts), 0, self.counts)
        # The lower part of the bin that is cut lies below that bin's mean.
        return float(taken @ (means - (1 - taken / self.counts) * (means - self.minimums)))
