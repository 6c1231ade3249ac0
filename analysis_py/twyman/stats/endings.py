"""Where a log of assignments shows that an experiment was ended. Counts are by hour."""

from typing import NamedTuple

import numpy as np

_DAY = 24
_LEAST_ROWS = 20  # so that their absence is no chance
_STRAGGLERS = 0.05  # of the rows that were due: clients that keep an old assignment
_LEAST_ACTIVE_DAYS = 3  # fewer are a roster being loaded
_LEAST_PACE = 0.45  # of a usual day's rows; less is enrolment that tapers
_LEAST_SILENT_HOURS = 3 * _DAY
_LEAST_LAUNCHED_HOURS = 2 * _DAY


class Ending(NamedTuple):
    hour: int  # the first without the rows
    lull: int  # the longest that they had paused before


def falls_silent(rows: np.ndarray) -> Ending | None:
    """Rows that came at a steady pace for days, and then all but ceased."""
    totals = np.concatenate([[0], np.cumsum(rows)])
    hours = np.arange(len(totals))
    last_day = totals - totals[np.maximum(hours - _DAY, 0)]
    next_day = totals[np.minimum(hours + _DAY, len(rows))] - totals
    left = len(rows) - hours
    is_cliff = (last_day >= _LEAST_ROWS) & (next_day <= 2 * _STRAGGLERS * last_day)
    is_cliff &= totals[-1] - totals <= _STRAGGLERS * last_day * left / _DAY
    ending = _sharpest(rows, is_cliff & (left >= _LEAST_SILENT_HOURS), last_day)
    if ending is None or len(rows) - ending.hour <= 2 * ending.lull:
        return None
    latest, *earlier = last_day[ending.hour :: -_DAY][:8]
    if sum(count >= _STRAGGLERS * latest for count in [latest, *earlier]) < _LEAST_ACTIVE_DAYS:
        return None
    # A quiet weekend is like the one before.
    usual = min([np.median(earlier), *earlier[6:]])
    return ending if latest >= _LEAST_PACE * usual else None


def turns_to_one(kept: np.ndarray, others: np.ndarray, most_share: float = 1.0) -> Ending | None:
    """One variant's rows go on, and the others' all but cease. They may be due `most_share`."""
    ours, theirs = (np.concatenate([[0], np.cumsum(rows)]) for rows in (kept, others))
    hours = np.arange(len(ours))
    later = ours[-1] - ours + theirs[-1] - theirs
    due = later * np.minimum(theirs / np.maximum(ours + theirs, 1), most_share)
    is_turn = (np.minimum(theirs, due) >= _LEAST_ROWS) & (theirs[-1] - theirs <= _STRAGGLERS * due)
    is_turn &= len(kept) - hours >= _LEAST_LAUNCHED_HOURS
    return _sharpest(others, is_turn, theirs * _DAY / np.maximum(hours, 1))


def _sharpest(rows: np.ndarray, is_possible: np.ndarray, daily: np.ndarray) -> Ending | None:
    """Of the possible hours, the one after the last that had more than stragglers."""
    if not len(hours := np.flatnonzero(is_possible)):
        return None
    surplus = np.concatenate([[0], np.cumsum(rows - 2 * _STRAGGLERS * daily[hours[0]] / _DAY)])
    hour = int(hours[np.argmax(surplus[hours])])
    gaps = np.diff(np.flatnonzero(rows[:hour]))
    return Ending(hour, int(gaps.max(initial=1)) - 1)
