"""Where a log ends, on simulated logs whose true end is known."""

import numpy as np
import pytest

from twyman.stats.extent import first_edge, last_edge

HOUR = 3_600_000_000
DAY = 24 * HOUR


def by_hour(days):
    times = np.sort((np.asarray(days) * DAY).astype(np.int64))
    _, first, rows = np.unique(times // HOUR, return_index=True, return_counts=True)
    return rows, times[first], times[first + rows - 1]


def traffic(rng, rows, days=28, weekends=1.0):
    """With nights at a fifth of the afternoon's pace. Days 5 and 6 of each week are its end."""
    times = rng.uniform(0, days, 2 * rows)
    pace = (0.6 - 0.4 * np.cos(2 * np.pi * times)) * np.where(times % 7 >= 5, weekends, 1)
    return times[rng.random(len(times)) < pace]


@pytest.mark.parametrize("rows", [2_000, 50_000, 1_000_000])
@pytest.mark.parametrize("end", [20.01, 24.6, 28])
def test_a_cut_is_found_whatever_a_few_wrong_clocks_say(rng, rows, end):
    times = traffic(rng, rows)
    times = times[times < end]
    wrong = rng.uniform(end + 1, end + 300, max(rows // 1000, 3))

    edge = last_edge(*by_hour([*times, *wrong, -9000]))

    assert edge.is_abrupt
    assert edge.at_us / DAY == pytest.approx(end, abs=0.2)
    assert end - 0.05 < (edge.at_us + edge.lull_us) / DAY < end + 0.5


def test_clocks_some_hours_ahead_do_not_turn_a_cut_into_a_fade(rng):
    times = traffic(rng, 20_000)
    times += np.where(rng.random(len(times)) < 0.01, 1 / 3, 0)

    assert last_edge(*by_hour(times)).is_abrupt


def test_a_cut_in_a_quiet_weekend_is_still_a_cut(rng):
    assert last_edge(*by_hour(traffic(rng, 200_000, days=27.9, weekends=0.05))).is_abrupt


def test_closed_weekends_are_ordinary_lulls_and_one_outage_is_not(rng):
    closed, broken = traffic(rng, 50_000, weekends=0), traffic(rng, 50_000)

    edge = last_edge(*by_hour(closed))
    assert (edge.at_us + edge.lull_us) / DAY > 28
    assert last_edge(*by_hour(broken[(broken < 20) | (broken > 24)])).lull_us < 2 * HOUR


@pytest.mark.parametrize("rows", [3_000, 100_000])
@pytest.mark.parametrize("delays", ["uniform", "exponential", "short"])
def test_a_whole_export_that_fades_away_is_not_cut(rng, rows, delays):
    waits = {
        "uniform": rng.uniform(0, 20, rows),
        "exponential": rng.exponential(2, rows),
        "short": rng.uniform(0, 3, rows),
    }
    times = rng.uniform(0, 14, rows) + waits[delays]

    assert not last_edge(*by_hour(times)).is_abrupt
    assert last_edge(*by_hour(times[times < 14.5])).is_abrupt


def test_a_sparse_log_is_not_busy(rng):
    assert not last_edge(*by_hour(rng.uniform(0, 28, 150))).is_busy


def test_a_late_start_is_found_behind_an_old_stray_row(rng):
    times = traffic(rng, 50_000)

    edge = first_edge(*by_hour([*times[times > 9], -400]))

    assert edge.is_abrupt and edge.at_us / DAY == pytest.approx(9, abs=0.1)
