"""Histograms of bounded size that are built a block at a time, and refined where it matters."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from twyman.stats.histogram import Histogram

COARSE, FINE = 2048, 4096  # bins in a first look, and in a closer one
_FEWEST_IN_A_SET = 512
# Bins are refined up to this many standard errors from a level, were the rows independent.
_REACH = 12
# A quantile's precision is measured at a bin's edge, so that bin may hold only this share of rows,
# and this share of those beyond the level. A handful are never worth another pass.
_HEAVIEST_BIN, _HEAVIEST_IN_A_TAIL, _HANDFUL = 0.01, 0.05, 20


@dataclass(frozen=True)
class Bins:
    """Values share a bin if their floats differ only in the last `dropped_bits` bits.

    It drops the fewest that leave at most `limit` bins. So few or tied values stay exact, and no
    result depends on how the values were divided into blocks. Disjoint groups merge with `+`.
    """

    counts: np.ndarray
    minimums: np.ndarray
    maximums: np.ndarray
    sums: np.ndarray
    limit: int
    dropped_bits: int = 0

    @classmethod
    def of(cls, values: np.ndarray, limit: int = COARSE, within: np.ndarray | None = None) -> Bins:
        """With `within`, only of the values in those ranges: a row of starts and one of ends."""
        return cls.of_ordered(np.sort(values), limit, within)

    @classmethod
    @np.errstate(invalid="ignore", over="ignore")
    def of_ordered(cls, ordered: np.ndarray, limit: int, within: np.ndarray | None) -> Bins:
        if within is not None:
            first, past = ordered.searchsorted(within[0]), ordered.searchsorted(within[1], "right")
            ordered = ordered[positions_between(first, past)]
        ordered = ordered + 0.0  # which leaves one kind of zero
        edges, dropped_bits = _edges(ordered, limit, 0)
        first, past = edges[:-1], edges[1:]
        counts, sums = (past - first).astype(float), np.add.reduceat(ordered, first)
        return cls(counts, ordered[first], ordered[past - 1], sums, limit, dropped_bits)

    @np.errstate(invalid="ignore", over="ignore")
    def __add__(self, other: Bins) -> Bins:
        counts, minimums, maximums, sums = _interleaved(self, other)
        edges, dropped_bits = _edges(
            minimums, self.limit, max(self.dropped_bits, other.dropped_bits)
        )
        first = edges[:-1]
        return Bins(
            np.add.reduceat(counts, first),
            minimums[first],
            np.maximum.reduceat(maximums, first),
            np.add.reduceat(sums, first),
            self.limit,
            dropped_bits,
        )

    def __mul__(self, weight: float) -> Bins:
        """As if each value occurred that many times, which is at least once."""
        if weight == 1:
            return self
        return replace(self, counts=self.counts * weight, sums=self.sums * weight)

    def histogram(self) -> Histogram:
        return Histogram(self.counts, self.minimums, self.maximums, self.sums)


@dataclass(frozen=True)
class Refinement:
    """Finer bins for several sets of ranges. Each has its own limit, so none starves another."""

    parts: list[Bins]

    @classmethod
    def of(cls, values: np.ndarray, range_sets: Sequence[np.ndarray]) -> Refinement:
        ordered, limit = np.sort(values), max(FINE // max(len(range_sets), 1), _FEWEST_IN_A_SET)
        return cls([Bins.of_ordered(ordered, limit, ranges) for ranges in range_sets])

    def __add__(self, other: Refinement) -> Refinement:
        return Refinement([a + b for a, b in zip(self.parts, other.parts, strict=True)])

    def __mul__(self, weight: float) -> Refinement:
        return Refinement([part * weight for part in self.parts])

    def applied_to(self, histogram: Histogram) -> Histogram:
        return reduce(refined, self.parts, histogram)


def _edges(ordered: np.ndarray, limit: int, fewest_bits: int) -> tuple[np.ndarray, int]:
    """Where each bin starts, and then the end; and the bits dropped to leave at most `limit`."""
    bits = ordered.view(np.uint64)
    changes = np.empty(len(bits) + 1, np.uint64)
    changes[0] = changes[-1] = 2**64 - 1
    np.bitwise_xor(bits[1:], bits[:-1], out=changes[1:-1])

    def is_enough(dropped: int) -> bool:
        return bool(np.count_nonzero(changes >= 1 << dropped) <= limit + 1)

    dropped_bits = fewest_bits
    if len(bits) > limit and not is_enough(fewest_bits):
        dropped_bits = bisect_left(range(63), True, fewest_bits + 1, key=is_enough)
    return (changes >= 1 << dropped_bits).nonzero()[0], dropped_bits


NO_VALUES = Bins.of(np.empty(0))


def positions_between(first: np.ndarray, past: np.ndarray) -> np.ndarray:
    """All of each range of positions, one range after another."""
    lengths = past - first
    positions = np.repeat(past - np.cumsum(lengths), lengths)
    positions += np.arange(len(positions))
    return positions


def inexact_ranges(histogram: Histogram, levels: Sequence[float]) -> np.ndarray:
    """The bins that must be refined to know these quantiles exactly."""
    return _ranges(histogram, _near(histogram, levels, 0))


def heavy_ranges(histogram: Histogram, levels: Sequence[float]) -> np.ndarray:
    """The bins that must be refined before they can give thresholds for these quantiles."""
    shares = np.array(levels)
    most = np.minimum(_HEAVIEST_BIN, _HEAVIEST_IN_A_TAIL * np.minimum(shares, 1 - shares))
    is_heavy = np.zeros(len(histogram.counts), dtype=bool)
    if histogram.rows:
        at = histogram.bins_at(shares)
        is_heavy[at[histogram.counts[at] > np.maximum(most * histogram.rows, _HANDFUL)]] = True
    return _ranges(histogram, is_heavy)


def interval_ranges(histogram: Histogram, levels: Sequence[float]) -> list[np.ndarray]:
    """The bins that these quantiles' intervals may read: a set for each, and no bin in two."""
    range_sets, is_left = [], histogram.minimums < histogram.maximums
    for level in levels if is_left.any() else ():
        is_near = _near(histogram, [level], _REACH)
        range_sets.append(_ranges(histogram, is_near & is_left))
        is_left &= ~is_near
    return [ranges for ranges in range_sets if ranges.size]


def refined(histogram: Histogram, finer: Bins) -> Histogram:
    """`finer` holds all the values of some of the histogram's bins, and replaces those."""
    if not len(finer.counts):
        return histogram
    parent = histogram.maximums.searchsorted(finer.minimums)
    if (finer.maximums > histogram.maximums[parent]).any():
        return histogram  # they are no finer
    kept = np.ones(len(histogram.counts), dtype=bool)
    kept[parent] = False
    return Histogram(*_interleaved(histogram, finer, kept))


def _near(histogram: Histogram, levels: Sequence[float], reach: float) -> np.ndarray:
    is_near = np.zeros(len(histogram.counts), dtype=bool)
    if histogram.rows:
        shares = np.array(levels)
        slack = reach * np.sqrt(shares * (1 - shares) / histogram.rows)
        first, last = histogram.bins_at(shares - slack), histogram.bins_at(shares + slack)
        is_near[positions_between(first, last + 1)] = True
    return is_near


def _ranges(histogram: Histogram, is_wanted: np.ndarray) -> np.ndarray:
    chosen = is_wanted & (histogram.minimums < histogram.maximums)
    return np.array([histogram.minimums[chosen], histogram.maximums[chosen]])


def _interleaved(
    one: Bins | Histogram, other: Bins, kept: np.ndarray | slice = slice(None)
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    counts, minimums, maximums, sums = (
        np.concatenate([getattr(one, name)[kept], getattr(other, name)])
        for name in ("counts", "minimums", "maximums", "sums")
    )
    order = np.argsort(minimums, kind="stable")
    return counts[order], minimums[order], maximums[order], sums[order]
