"""Hourly counts of assignments over four weeks, with and without an end on day 10."""

import numpy as np
import pytest

from twyman.stats.endings import falls_silent, turns_to_one

HOURS = np.arange(28 * 24)
DAYS, END = HOURS / 24, 10 * 24
RHYTHM = (1 + 0.8 * np.sin(2 * np.pi * DAYS)) * np.where(DAYS % 7 < 5, 1, 0.5)
HEALTHY = {
    "steady": 50 * RHYTHM,
    "sparse": 0.1 * RHYTHM,
    "sparse_until_day_10": 0.2 * RHYTHM * (HOURS < END),
    "roster": 5000.0 * (HOURS == 0),
    "roster_loaded_overnight": 500.0 * ((HOURS > 20) & (HOURS < 30)),
    "roster_and_latecomers": 5000.0 * (HOURS == 0) + 0.05,
    "weekly_batches": 5000.0 * (HOURS % 168 == 0),
    "weekdays_only": 50.0 * (DAYS % 7 < 5),
    "tapers_in_a_line": 100 * RHYTHM * np.maximum(1 - DAYS / 10, 0),
    **{f"halves_in_{n}_days": 500 * RHYTHM * 0.5 ** (DAYS / n) for n in (0.3, 0.5, 1, 2, 4)},
}
ENDED = {
    "steady": 50 * RHYTHM * (HOURS < END),
    "small": 3 * RHYTHM * (HOURS < END),
    "slowing": 200 * RHYTHM / (1 + DAYS) * (HOURS < END),
    "with_stragglers": 50 * RHYTHM * np.where(HOURS < END, 1, 0.01),
    "daily_batches": 1000.0 * (HOURS % 24 == 23) * (HOURS < END),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_enrolment_is_quiet_on_any_day(name):
    rng = np.random.default_rng(0)
    for days in [*range(1, 29)] * 5:
        kept, others = (rng.poisson(share * HEALTHY[name][: 24 * days]) for share in (0.9, 0.1))
        assert not falls_silent(kept + others) and not turns_to_one(kept, others), days


@pytest.mark.parametrize("name", ENDED)
def test_an_end_is_found_to_within_hours(name):
    rng = np.random.default_rng(0)
    for _ in range(20):
        rows, kept = rng.poisson(ENDED[name]), rng.poisson(ENDED[name][:168][HOURS % 168])
        for ending in (falls_silent(rows), turns_to_one(kept, rows)):
            assert ending and abs(ending.hour - END) <= 2 + ending.lull


def test_a_planned_ramp_to_nearly_everyone_is_no_launch():
    rng, share = np.random.default_rng(0), np.where(HOURS < END, 0.5, 0.01)
    kept, others = rng.poisson(100 * (1 - share)), rng.poisson(100 * share)
    assert turns_to_one(kept, others) and not turns_to_one(kept, others, most_share=0.01)
