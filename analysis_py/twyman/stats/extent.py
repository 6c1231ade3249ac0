"""Where a log's rows really begin and end, given a few wrong clocks, lulls and slow fades."""

from typing import NamedTuple

import numpy as np

_HOUR = 3_600_000_000
_DAY = 24 * _HOUR
_STRAY_SHARE, _STRAY_SHARE_OF_A_DAY, _FEWEST_STRAYS = 0.005, 0.25, 3
# A log is busy if its last week has this many rows, on this many days.
_BUSY_ROWS, _BUSY_DAYS = 100, 3
# An hour with less than this share of a quiet hour's rows has only wrong clocks.
_LIVE_SHARE = 0.1


class Edge(NamedTuple):
    """One end of a log. A silence as long as `lull_us` beyond it would be nothing unusual."""

    at_us: int
    lull_us: int
    is_busy: bool
    is_abrupt: bool  # it is busy up to here, so more rows exist than have arrived


def last_edge(rows: np.ndarray, first_us: np.ndarray, last_us: np.ndarray) -> Edge:
    """From each hour that has rows, in order: their number, and the first and last one's time."""
    _, days = np.unique(first_us // _DAY, return_inverse=True)
    usual_day = np.quantile(np.bincount(days, rows)[days], 0.5, weights=rows, method="inverted_cdf")
    strays = max(min(_STRAY_SHARE * rows.sum(), _STRAY_SHARE_OF_A_DAY * usual_day), _FEWEST_STRAYS)
    sure = int(np.cumsum(rows).searchsorted(rows.sum() - strays))
    is_recent = (last_us <= last_us[sure]) & (last_us > last_us[sure] - 21 * _DAY)
    gaps = np.sort(first_us[is_recent][1:] - last_us[is_recent][:-1])
    # The second longest, since a weekend comes again and an outage does not.
    lull_us = 2 * max(int(gaps[-2:][0]), 0) if len(gaps) else 0

    in_week = is_recent & (last_us > last_us[sure] - 7 * _DAY)
    if rows[in_week].sum() < _BUSY_ROWS or len(set(days[in_week])) < _BUSY_DAYS:
        end = len(rows) - 1 if rows.sum() < _BUSY_ROWS else _walk(sure, first_us, last_us, 7 * _DAY)
        return Edge(int(last_us[end]), 0, False, False)

    is_live = rows >= _LIVE_SHARE * np.quantile(rows[is_recent], 0.05)
    is_live[sure] = True
    live = np.flatnonzero(is_live)
    end = live[_walk(int(live.searchsorted(sure)), first_us[live], last_us[live], lull_us + _HOUR)]
    fades = _pace(rows, last_us, sure) < 0.5 and _pace(rows, last_us, end) < 0.15
    return Edge(int(last_us[end]), lull_us, True, not fades)


def first_edge(rows: np.ndarray, first_us: np.ndarray, last_us: np.ndarray) -> Edge:
    edge = last_edge(rows[::-1], -last_us[::-1], -first_us[::-1])
    return edge._replace(at_us=-edge.at_us)


def _walk(start: int, first_us: np.ndarray, last_us: np.ndarray, longest_gap_us: int) -> int:
    """The last hour that can be reached from `start` without a longer gap."""
    is_break = first_us[start + 1 :] - last_us[start:-1] > longest_gap_us
    return start + int(np.argmax([*is_break, True]))


def _pace(rows: np.ndarray, last_us: np.ndarray, hour: int) -> float:
    """The rows in the hours up to this one, over those of the same hours on earlier days."""
    totals = np.concatenate([[0], np.cumsum(rows)])
    ends_us = (last_us[hour] // _HOUR + 1) * _HOUR - _DAY * np.arange(15)
    ends_us = ends_us[ends_us > last_us[0]]
    counts = (
        totals[last_us.searchsorted(ends_us)] - totals[last_us.searchsorted(ends_us - 6 * _HOUR)]
    )
    usual = min([np.median(counts[1:]), *counts[7:8]]) if len(counts) > 1 else 0
    return float(counts[0] / usual) if usual else 1.0
