import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from testbed.calibration import designs
from testbed.calibration.estimators import (
    estimator,
    fully_weighted_effect,
    quantile_regression_effect,
)
from twyman.stats.effect import variance_reduction
from twyman.stats.errors import NotEstimable
from twyman.stats.histogram import Histogram
from twyman.stats.moments import Moments
from twyman.stats.published import published_quantile_effect
from twyman.stats.quantiles import QuantileArm, quantile_effect


def plain(control, variant, p):
    arm = np.repeat([0, 1], [len(control), len(variant)])
    return estimator(designs.Sample(np.concatenate([control, variant]), arm), p)()


def test_exact_bins_give_the_inverted_distribution_function(rng):
    values, levels = rng.poisson(20, 1001), np.linspace(0.01, 0.99, 99)

    expected = np.quantile(values, levels, method="inverted_cdf")

    assert Histogram.from_values(values).quantiles(levels).tolist() == expected.tolist()
    assert Histogram.from_values(range(1, 101)).quantile(0.07) == 7


def test_a_bin_of_several_values_is_many_small_jumps():
    histogram = Histogram([4, 5, 1], [0, 10, 15], [0, 14, 15])

    assert histogram.quantiles(np.array([0.4, 0.5, 0.7, 0.9])).tolist() == [0, 10, 12, 14]
    assert histogram.largest_jump(0.5, 0.9) == 0.1
    assert histogram.largest_jump(0.4, 0.9) == 0.4


def test_a_tie_that_shares_its_bin_with_a_stray_value_is_no_effect(rng):
    def arm(stray):
        values = np.concatenate([rng.normal(10, 1, 7000), [9.99] * 3000])
        exact = Histogram.from_values(values)
        is_tie = exact.minimums == 9.99
        ends = [np.where(is_tie, 9.99 + end, exact.minimums) for end in sorted([0, stray])]
        histogram = Histogram(exact.counts, *ends)
        moments = Moments.from_arrays(values <= histogram.threshold(0.5), np.ones(10_000))
        return QuantileArm(histogram, moments, 10_000)

    effect = quantile_effect([arm(-1e-7), arm(1e-7)], 0.5)

    assert effect.p_value == 1
    assert effect.interval() == pytest.approx((0, 2e-7), abs=1e-12)


def test_the_threshold_is_nearest_the_level_but_never_the_maximum():
    histogram = Histogram.from_values([1] * 4 + [2] * 4 + [3] * 2)

    assert [histogram.threshold(p) for p in (0.1, 0.5, 0.7, 0.99)] == [1, 1, 2, 2]
    assert Histogram.from_values([5, 5]).threshold(0.5) == 5


def test_bins_out_of_order_are_refused():
    with pytest.raises(ValueError, match="ascend"):
        Histogram([1, 1], [2, 1], [2, 1])


def test_the_standard_error_matches_the_known_density(rng):
    effect = plain(*rng.normal(size=(2, 200_000)), 0.9)

    expected = math.sqrt(2 * 0.9 * 0.1 / 200_000) / stats.norm.pdf(stats.norm.ppf(0.9))
    assert effect.std_error == pytest.approx(expected, rel=0.1)


def test_repeating_each_users_row_adds_no_precision(rng):
    once = designs.lognormal(rng)
    owners = np.repeat(np.arange(len(once.y)), 5)
    repeated = designs.Sample(once.y[owners], once.arm, once.features, owners=owners)

    assert estimator(repeated, 0.75)().interval() == pytest.approx(
        estimator(once, 0.75)().interval()
    )


@pytest.mark.parametrize("design", designs.QUANTILE_DESIGNS, ids=lambda design: design.name)
def test_one_step_from_bins_stays_close_to_weighting_every_row(rng, design):
    samples = [design.draw(rng) for _ in range(8)]

    effects = [estimator(sample, design.p, binned=True)() for sample in samples]

    weighted = [fully_weighted_effect(sample, design.p) for sample in samples]
    gaps = np.abs([effect.effect for effect in effects] - np.array(weighted))
    bin_width = 1e-6 * effects[0].control_value  # all that is known of a tie that shares a bin
    assert gaps.mean() <= 0.1 * np.mean([effect.std_error for effect in effects]) + bin_width


def test_binning_error_is_a_sliver_of_the_standard_error_with_many_users(rng):
    sample = designs.lognormal(rng, users=400_000)

    exact, binned = estimator(sample, 0.5)(), estimator(sample, 0.5, binned=True)()

    assert binned.interval() == pytest.approx(exact.interval(), abs=0.02 * exact.std_error)


def test_too_few_users_beyond_the_quantile_give_values_and_no_interval():
    with pytest.raises(NotEstimable, match="p99 needs 1000 users") as caught:
        plain(np.arange(1, 21), np.arange(1, 21), 0.99)

    assert (caught.value.status, caught.value.control_value) == ("insufficient_data", 20)
    assert plain(np.arange(100), np.arange(100), 0.9).effect == 0


@pytest.mark.parametrize("unit", [1e-9, 100])
def test_units_do_not_change_the_p_value(rng, unit):
    times = np.round(rng.lognormal(7, 0.8, (2, 3000)) * [[1], [1.15]] / unit) * unit

    effect = plain(*times, 0.75)

    assert 0 < effect.p_value < 0.5
    assert plain(*times / 1e6, 0.75).p_value == pytest.approx(effect.p_value)


def test_inside_a_large_tie_the_interval_is_a_point():
    values = np.repeat([0.0, 5.0], [900, 100])

    effect = plain(values, values, 0.5)

    assert (effect.interval(), effect.p_value, effect.lift) == ((0, 0), 1, None)


def test_among_ties_the_interval_leaves_zero_at_the_p_value(rng):
    effect = plain(rng.poisson(10, 1000), rng.poisson(11.5, 1000), 0.5)

    assert 0 < effect.z_score < 10
    assert effect.interval(z=effect.z_score - 0.01).low > 0
    assert effect.interval(z=effect.z_score + 0.01).low <= 0


def test_an_end_past_the_data_is_infinite_and_leaves_the_other_end_alone(rng):
    effect = plain(rng.poisson(3, 20_000), rng.poisson(30, 200), 0.95)

    low, high = effect.interval(z=4.2)

    assert low > 20
    assert high == effect.lift_interval(z=4.2).high == math.inf


def test_the_published_estimate_solves_its_distribution_regression(rng):
    y, arm, x = designs.udemy_arrays(rng, 600)

    def solve(z):
        design = np.column_stack([np.ones(600), z, x])
        for q in np.sort(y):
            if np.mean(y[z == 0] <= q) + np.linalg.lstsq(design, y <= q)[0][1] >= 0.25 - 1e-10:
                return q
        return None

    effect = published_quantile_effect(y, arm == 1, 0.25, [x])

    assert effect.effect == pytest.approx(solve(arm) - solve(1 - arm))


def test_the_published_interval_matches_its_influence_function_at_the_true_densities(rng):
    y, arm, x = designs.udemy_arrays(rng, 100_000)
    truth, step = np.array(designs.udemy_truth(0.25)), 1e-4
    densities = step / (np.array(designs.udemy_truth(0.25 + step)) - truth)
    imbalance = (4 * arm - 2) * x
    slopes = [np.cov(y <= q, x)[0, 1] for q in truth]
    influence = (2 * (1 - arm) * ((y <= truth[0]) - 0.25) + slopes[0] * imbalance) / densities[0]
    influence -= (2 * arm * ((y <= truth[1]) - 0.25) - slopes[1] * imbalance) / densities[1]

    effect = published_quantile_effect(y, arm == 1, 0.25, [x])

    assert effect.std_error == pytest.approx(influence.std() / math.sqrt(len(y)), rel=0.03)


def test_the_yardsticks_quantile_regression_matches_a_linear_program(rng):
    y, arm, x = designs.udemy_arrays(rng)
    design = np.array([np.ones(len(y)), arm, x])
    dual = optimize.linprog(-y, A_eq=design, b_eq=0.75 * design.sum(axis=1), bounds=(0, 1))

    assert quantile_regression_effect(y, arm, x, 0.25) == pytest.approx(
        -dual.eqlin.marginals[1], abs=0.005
    )


def test_an_unbounded_interval_gives_no_variance_reduction(rng):
    bounded = plain(*rng.normal(size=(2, 500)), 0.5)
    unbounded = replace(bounded, std_error=math.inf)

    assert variance_reduction(bounded, bounded) == 0
    assert variance_reduction(bounded, unbounded) is variance_reduction(unbounded, bounded) is None
