"""Experiments without an effect, looked at every day: how often does any look find one?"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from testbed.calibration.coverage import Row, seeded
from testbed.calibration.designs import (
    Random,
    Sample,
    assign,
    page_counts,
    page_features,
    page_times,
)
from testbed.calibration.estimators import estimator
from twyman.stats.effect import critical_z
from twyman.stats.errors import NotEstimable
from twyman.stats.sequential import sequential_z


class Stream(NamedTuple):
    """`days` yields everything seen so far, given how many users have enrolled by each day."""

    name: str
    days: Callable[[Random, np.ndarray], Iterator[Sample]]
    users: int
    length: int = 14
    p: float | None = None


def daily_counts(rng: Random, enrolled: np.ndarray) -> Iterator[Sample]:
    arm, rate = assign(rng, enrolled[-1]), rng.gamma(2, 0.25, enrolled[-1])
    before, total = rng.poisson(14 * rate), np.zeros(len(arm))
    for n in enrolled:
        total[:n] += rng.poisson(rate[:n])
        yield Sample(total[:n], arm[:n], [before[:n]])


def daily_clicks(rng: Random, enrolled: np.ndarray) -> Iterator[Sample]:
    users = enrolled[-1]
    arm, pace, rate = assign(rng, users), rng.lognormal(-0.7, 1, users), rng.beta(1.08, 7.92, users)
    old_pages = rng.poisson(14 * pace)
    old_hits, (hits, pages) = rng.binomial(old_pages, rate), np.zeros((2, users))
    for n in enrolled:
        today = rng.poisson(pace[:n])
        pages[:n] += today
        hits[:n] += rng.binomial(today, rate[:n])
        yield Sample(hits[:n], arm[:n], [old_hits[:n], old_pages[:n]], pages[:n])


def daily_spend(rng: Random, enrolled: np.ndarray) -> Iterator[Sample]:
    """Design V at 90/10: by the end about one user in ten has bought."""
    arm, total = assign(rng, enrolled[-1], 0.1), np.zeros(enrolled[-1])
    for n in enrolled:
        buyers = np.flatnonzero(rng.random(n) < 0.2 / len(enrolled))
        total[buyers] += rng.lognormal(0, 1.5, len(buyers))
        yield Sample(total[:n], arm[:n])


def daily_load_times(rng: Random, enrolled: np.ndarray) -> Iterator[Sample]:
    """Design C's pages, spread over the days; those before a user enrols are never seen."""
    users = enrolled[-1]
    arm, (before, after) = assign(rng, users), page_counts(rng, users)
    level = 0.6 * rng.normal(size=users)
    features, (y, owners) = page_features(rng, before, level, 0.75), page_times(rng, after, level)
    day_of_page = rng.integers(len(enrolled), size=len(y))
    is_exposed = owners < enrolled[day_of_page]
    for day, n in enumerate(enrolled):
        seen = np.flatnonzero(is_exposed & (day_of_page <= day))
        yield Sample(y[seen], arm[:n], [x[:n] for x in features], owners=owners[seen])


STREAMS = [
    Stream("Adjusted count, 28 days", daily_counts, 7_300, length=28),
    Stream("Adjusted ratio, 14 days", daily_clicks, 4_000),
    Stream("V at 90/10, 14 days", daily_spend, 10_000),
    Stream("Adjusted p75 of pages, 14 days", daily_load_times, 4_000, p=0.75),
]


def false_positives(stream: Stream, runs: int, seed: int = 0) -> Row:
    """In percent: for the fixed interval, and for the sequence on each of its two clocks."""
    rng, days = seeded(stream.name, seed), np.arange(1, stream.length + 1)
    enrolled = stream.users * days // stream.length
    user_days = np.cumsum(enrolled)
    limits = {
        "fixed": [critical_z(0.05)] * stream.length,
        "user-days": [sequential_z(progress) for progress in user_days / user_days[-1]],
        "days": [sequential_z(progress) for progress in days / stream.length],
    }
    scores = np.array(
        [[_score(seen, stream.p) for seen in stream.days(rng, enrolled)] for _ in range(runs)]
    )
    return {name: 100 * float((scores > z).any(axis=1).mean()) for name, z in limits.items()}


def _score(sample: Sample, p: float | None) -> float:
    try:
        return abs(estimator(sample, p)().z_score)
    except NotEstimable:
        return 0.0
