"""Short runs of the calibration studies. Each limit allows three Monte Carlo standard errors."""

import math

import pytest

from testbed.calibration import coverage, peeking
from testbed.calibration.designs import MEAN_DESIGNS, QUANTILE_DESIGNS

DESIGNS = {design.name: design for design in QUANTILE_DESIGNS + MEAN_DESIGNS}


def noise(runs):
    return 3 * math.sqrt(95 * 5 / runs)


@pytest.mark.parametrize(
    ("name", "runs", "least_reduction"),
    [
        ("P, p25", 400, 49),
        ("C, p75", 400, 42),
        ("L2, p99", 250, None),
        ("K, p90", 150, None),
        ("Zi, p70", 150, None),
        ("30% at one price, p50", 100, None),
        ("G, +50%", 400, 75),
        ("R, single, -10%", 400, 15),
        ("R, double, -10%", 400, None),
        ("V, 90/10", 1000, None),
    ],
)
def test_intervals_hold_their_level(name, runs, least_reduction):
    row = coverage.measure(DESIGNS[name], runs)

    for column in ("plain", "adjusted", "plain lift", "adjusted lift"):
        assert row[column] > 95 - noise(runs)
        assert row[column] < 95 + noise(runs) or not DESIGNS[name].is_continuous
    assert least_reduction is None or row["adjusted reduction"] > least_reduction


def test_ours_is_unbiased_and_beats_the_published_estimator_on_its_own_design():
    rows = coverage.udemy_comparison(150)

    assert abs(rows["Twyman"]["bias"]) < 3 * rows["Twyman"]["bias error"]
    assert rows["Twyman"]["reduction"] > rows["Published"]["reduction"] + 20
    assert rows["Quantile regression"]["bias"] == pytest.approx(-9.3, abs=0.3)


@pytest.mark.parametrize("stream", peeking.STREAMS, ids=lambda stream: stream.name)
def test_daily_looks_fool_the_fixed_interval_but_not_the_sequence(stream):
    row = peeking.false_positives(stream, 100)

    assert max(row["user-days"], row["days"]) <= 5
    assert row["fixed"] > 10
