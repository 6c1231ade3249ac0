"""Finds the users and days to which a fault is confined, if it is confined.

Each explanation is weighed against "it is everywhere" by a Bayes factor. All those tried share one
prior, which is what allows for the search: the more are tried, the more each has to show.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twyman.stats.faults import Fault

_MOST_ATTRIBUTES, _MOST_VALUES = 2, 3  # in one explanation
_LONGEST_EPISODE = 14  # days, of a fault that both began and ended
# Log odds: for narrowing to some users; and within which another attribute is mentioned too.
_NARROWING, _RIVALRY = math.log(5), math.log(30)
_SURE_OF_SOME_DAYS, _SURE_OF_WHICH = 0.9, 0.98
_SIGNIFICANT_GAIN = 3.3  # p = 0.01
# Sparing a small minority explains nothing, and is what a rise in conversions looks like.
_WIDEST_SHARE = 0.85


class Condition(NamedTuple):
    attribute: str
    values: tuple[int, ...]  # positions among that attribute's counts


class Days(NamedTuple):
    first: int
    last: int
    slack: int  # either end may be this many days out


class Cause(NamedTuple):
    """With no conditions and no days, none stands out."""

    conditions: list[Condition]
    rivals: list[Condition]  # those that would do about as well as one of them
    days: Days | None
    direction: int  # as the fault numbers them
    counts: np.ndarray  # by day, of the users who meet the conditions
    has_remainder: bool  # there is a fault outside it too


# Among the users who meet some conditions, each attribute's counts by value and day.
Tally = Callable[[Sequence[Condition]], Mapping[str, np.ndarray]]


class _Option(NamedTuple):
    log_odds: float
    condition: Condition
    counts: np.ndarray


def find_cause(fault: Fault, total: np.ndarray, tally: Tally) -> Cause:
    """`total` is everyone's counts by day."""
    scale, counts = _Scale(fault, total), total
    conditions: list[Condition] = []
    rivals: list[Condition] = []
    while len(conditions) < _MOST_ATTRIBUTES:
        taken = {condition.attribute for condition in conditions}
        tables = {
            name: table
            for name, table in tally(conditions).items()
            if name not in taken and _can_explain(fault, table, counts)
        }
        options = sorted(
            (_best_values(scale, name, table, counts) for name, table in tables.items()),
            key=lambda option: -option.log_odds,
        )
        needed = scale.log_odds(counts) + _NARROWING + math.log(len(options) or 1)
        if not options or options[0].log_odds < needed:
            break
        best, *others = options
        conditions, counts = [*conditions, best.condition], best.counts
        rivals = [rival for rival in rivals if rival.attribute != best.condition.attribute]
        rivals += [o.condition for o in others if o.log_odds > best.log_odds - _RIVALRY]

    days = scale.days(counts)
    inside = (counts[days.first : days.last + 1] if days else counts).sum(axis=0)
    direction = int(fault.gains(inside).max(axis=-1).argmax())
    remainder = fault.gains(total.sum(axis=0) - inside).max()
    return Cause(conditions, rivals, days, direction, counts, bool(remainder > _SIGNIFICANT_GAIN))


class _Scale:
    """Weighs "the fault is among these users alone", over every span of days."""

    def __init__(self, fault: Fault, total: np.ndarray) -> None:
        self.fault, self.total = fault, total.sum(axis=0)
        first, last = np.triu_indices(len(total))
        is_from_start, is_to_end = first == 0, last == len(total) - 1
        kinds = [
            (0.35, is_from_start & is_to_end),
            (0.35, ~is_from_start & is_to_end),
            (0.1, is_from_start & ~is_to_end),
            (0.1, first == last),
            (0.1, ~is_from_start & ~is_to_end & (last - first < _LONGEST_EPISODE)),
        ]
        prior = np.sum([weight * spans / max(spans.sum(), 1) for weight, spans in kinds], axis=0)
        self.first, self.last = first[prior > 0], last[prior > 0]
        self.log_prior = np.log(prior[prior > 0] / prior.sum())

    def log_odds(self, counts: np.ndarray) -> float:
        return float(_log_sum(self._by_span(counts)))

    def days(self, counts: np.ndarray) -> Days | None:
        """None unless it is surely not all of them."""
        log_odds = self._by_span(counts)
        chances = np.exp(log_odds - _log_sum(log_odds))
        is_part = self.last - self.first < len(counts) - 1
        if chances[is_part].sum() < _SURE_OF_SOME_DAYS:
            return None
        best = (chances * is_part).argmax()
        apart = np.maximum(abs(self.first - self.first[best]), abs(self.last - self.last[best]))
        slack = np.bincount(apart, chances).cumsum().searchsorted(_SURE_OF_WHICH)
        return Days(int(self.first[best]), int(self.last[best]), int(slack))

    def _by_span(self, counts: np.ndarray) -> np.ndarray:
        running = counts.cumsum(axis=0)
        inside = running[self.last] - running[self.first] + counts[self.first]
        within, without = (
            self.fault.gains(part).reshape(len(part), -1)
            for part in (inside, np.maximum(self.total - inside, 0))
        )
        return self.log_prior + _log_sum(within) - _log_sum(within + without)


def _can_explain(fault: Fault, table: np.ndarray, counts: np.ndarray) -> bool:
    """Not if its values err in opposite directions: then the variant decides the value."""
    if not len(table):
        return False
    by_value = table.sum(axis=1)
    parts = np.concatenate([by_value, np.maximum(counts.sum(axis=0) - by_value, 0)])
    gains = fault.gains(parts).max(axis=-1)
    is_off = gains.max(axis=-1) > _SIGNIFICANT_GAIN + math.log(len(table))
    return len(set(gains.argmax(axis=-1)[is_off])) < 2


def _best_values(scale: _Scale, attribute: str, table: np.ndarray, counts: np.ndarray) -> _Option:
    """Adds values for as long as each pays for the choice among them."""
    best = _Option(-math.inf, Condition(attribute, ()), np.zeros_like(table[0]))
    for size in range(1, min(_MOST_VALUES, len(table)) + 1):
        chosen = best.condition.values
        price = math.log(math.comb(len(table), size)) + (size - 1) * _NARROWING
        room = _WIDEST_SHARE * counts[..., 1].sum() - best.counts[..., 1].sum()
        tried = [
            (scale.log_odds(best.counts + table[value]) - price, value)
            for value in range(len(table))
            if value not in chosen and table[value, ..., 1].sum() <= room
        ]
        log_odds, value = max(tried, default=(-math.inf, 0))
        if log_odds <= best.log_odds:
            break
        condition = Condition(attribute, tuple(sorted((*chosen, value))))
        best = _Option(log_odds, condition, best.counts + table[value])
    return best


def _log_sum(logs: np.ndarray) -> np.ndarray:
    """Along the last axis. SciPy's takes several times as long on arrays this small."""
    most = logs.max(axis=-1, keepdims=True)
    return most[..., 0] + np.log(np.exp(logs - most).sum(axis=-1))
