import math

import numpy as np
import pytest
from scipy import stats

from twyman.stats.bayes import Prior, posterior
from twyman.stats.effect import Interval
from twyman.stats.guardrails import interval_verdict
from twyman.stats.multiplicity import benjamini_hochberg, holm
from twyman.stats.sequential import sequential_p_value, sequential_z
from twyman.stats.wald import wald_effect


def effect(control, variant, std_error):
    """With control known exactly."""
    return wald_effect((control, variant), (control, variant), np.diag([0, std_error**2]))


def test_the_sequence_narrows_from_the_first_day_to_the_planned_end():
    assert (round(sequential_z(1 / 14), 2), round(sequential_z(1), 2)) == (4.22, 3.04)
    assert sequential_p_value(sequential_z(0.3, 0.01), 0.3, 0.01) == pytest.approx(0.01)
    assert sequential_p_value(0, 1) == 1


def test_a_random_walk_seldom_crosses_the_sequence_even_far_past_its_plan(rng):
    days = np.arange(1, 366)
    scores = rng.normal(size=(3000, 365)).cumsum(axis=1) / np.sqrt(days)

    crossed = (np.abs(scores) > [sequential_z(day / 14) for day in days]).any(axis=1)

    assert 0.01 < crossed.mean() < 0.05


def test_corrections_keep_the_order_given(rng):
    p_values = rng.random(30) ** 3

    assert benjamini_hochberg(p_values) == pytest.approx(stats.false_discovery_control(p_values))
    assert holm([0.04, 0.01, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])
    assert holm([]) == benjamini_hochberg([]) == []
    with pytest.raises(ValueError, match="missing"):
        holm([0.1, math.nan])


@pytest.mark.parametrize(
    ("interval", "if_lower_is_better", "if_higher_is_better"),
    [
        ((0.06, 0.09), "fail", "pass"),
        ((0.01, 0.04), "pass", "pass"),
        ((-0.07, 0.07), "inconclusive", "inconclusive"),
        ((-math.inf, -0.06), "pass", "fail"),
    ],
)
def test_harm_follows_better(interval, if_lower_is_better, if_higher_is_better):
    assert interval_verdict(Interval(*interval), 0.05, "lower") == if_lower_is_better
    assert interval_verdict(Interval(*interval), 0.05, "higher") == if_higher_is_better


@pytest.mark.parametrize(("better", "sign"), [("higher", 1), ("lower", -1)])
@pytest.mark.parametrize("control", [10, -10])
def test_the_posterior_matches_reweighted_draws_from_the_prior(rng, better, sign, control):
    lifts = rng.normal(-0.005, 0.02, 400_000)
    on_log_scale = stats.norm.pdf(math.log(1.02), np.log1p(lifts), 0.2 / 10.2)
    likelihood = on_log_scale if control > 0 else stats.norm.pdf(0.02, lifts, 0.02)

    belief = posterior(effect(control, control + 0.2, 0.2), better, Prior(-0.005, 0.02))

    gains = sign * lifts
    assert belief.chance_to_win == pytest.approx(
        np.average(gains > 0, weights=likelihood), abs=0.01
    )
    assert belief.expected_loss == pytest.approx(
        np.average(np.maximum(-gains, 0), weights=likelihood), rel=0.03
    )


def test_without_a_prior_the_chance_to_win_mirrors_the_p_value():
    assert posterior(effect(10, 11, 1)).chance_to_win == pytest.approx(stats.norm.cdf(1))
    assert posterior(effect(0, 1, 1), "lower") == (pytest.approx(stats.norm.cdf(-1)), None)
