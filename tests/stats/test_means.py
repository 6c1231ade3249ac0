import math

import numpy as np
import pytest
from scipy import stats

import twyman
from twyman.stats.errors import NotEstimable
from twyman.stats.means import mean_effect, variance_per_user
from twyman.stats.moments import Moments


def arm(*variables):
    return Moments.from_arrays(*variables, third=min(len(variables), 2))


def refusal(*arms, **options):
    with pytest.raises(NotEstimable) as caught:
        mean_effect(arms, **options)
    return caught.value


def test_an_unadjusted_mean_is_welchs_test(rng):
    control, variant = rng.lognormal(size=12), 3 * rng.lognormal(size=12)
    welch = stats.ttest_ind(variant, control, equal_var=False)

    effect = mean_effect([arm(control), arm(variant)])

    assert effect.p_value == pytest.approx(welch.pvalue)
    assert effect.interval(0.1) == pytest.approx(welch.confidence_interval(0.9))


def test_a_binary_denominator_is_welchs_test_on_users_with_a_value(rng):
    values = rng.lognormal(size=(2, 30))
    has_value = rng.random((2, 30)) < [[0.3], [0.7]]
    kept = [v[has] for v, has in zip(values, has_value, strict=True)]
    arms = [arm(v * has, has) for v, has in zip(values, has_value, strict=True)]

    effect = mean_effect(arms, binary_denominator=True)

    welch = stats.ttest_ind(kept[1], kept[0], equal_var=False)
    assert effect.control_value == pytest.approx(kept[0].mean())
    assert effect.uncorrected_p_value == pytest.approx(welch.pvalue)


def test_a_ratios_variance_matches_a_leave_one_user_out_jackknife(rng):
    pages = 1 + rng.poisson(8, 2000)
    clicks = rng.binomial(pages, rng.beta(1, 3, 2000))
    left_out = (clicks.sum() - clicks) / (pages.sum() - pages)
    jackknife = 1999 * left_out.var()

    effect = mean_effect([arm(clicks, pages)] * 2, ratio=True)

    assert effect.std_error**2 == pytest.approx(2 * jackknife, rel=0.005)
    assert variance_per_user(arm(clicks, pages), ratio=True) == pytest.approx(
        2000 * jackknife, rel=0.005
    )


def test_adjustment_is_a_regression_per_arm_read_at_the_mean_of_all_arms(rng):
    x, group = rng.normal(size=(2, 3000)) * [[1e6], [1e-6]], rng.integers(3, size=3000)
    y = x[0] / 1e6 * (1 + group) + x[1] * 1e6 + rng.normal(size=3000)
    design = np.column_stack([np.ones(3000), stats.zscore(x, axis=1).T])
    fits = [np.linalg.lstsq(design[group == g], y[group == g])[0][0] for g in range(3)]

    effect = mean_effect([arm(y[group == g], *x[:, group == g]) for g in (1, 2, 0)])

    assert effect.effect == pytest.approx(fits[2] - fits[1])
    assert effect.control_value == pytest.approx(y[group == 1].mean())
    # Unit noise in two arms of 1,000, and slopes that differ by one.
    assert effect.std_error == pytest.approx(math.sqrt(2 / 1000 + 1 / 3000), rel=0.05)


def test_features_go_if_constant_repeated_or_too_many(rng):
    def features(is_treated):
        y, a, b, c, d = rng.normal(size=(5, 250))
        return arm(y, np.ones(250), a, 2 * a + 1, b * is_treated, c, d)

    effect = mean_effect([features(False), features(True), Moments.empty(7)])

    assert effect.kept_features == (1, 4)
    assert effect.dropped_features == (0, 2, 3, 5)


def test_a_negative_control_keeps_the_lifts_sign():
    effect = mean_effect([arm([-9, -11]), arm([-4, -6])])

    assert (effect.effect, effect.lift, effect.log_lift) == (5, 0.5, None)
    assert effect.lift_std_error == pytest.approx(math.sqrt(1 + 0.25) / 10)


def test_a_control_of_zero_has_an_effect_and_no_lift():
    effect = mean_effect([arm([-1, 1]), arm([4, 6])])

    assert (effect.effect, effect.lift, effect.lift_interval()) == (5, None, None)


def test_a_variant_of_zeros_is_not_certainly_down_by_everything():
    effect = mean_effect([arm([1, 1] + [0] * 998), arm([0] * 1000)])

    assert effect.lift == -1
    assert effect.lift_interval().high > 0


def test_a_control_that_could_be_zero_leaves_the_lift_unbounded_above_only():
    low, high = mean_effect([arm([1] + [0] * 999), arm([1] * 200 + [0] * 800)]).lift_interval()

    assert low > 10
    assert high == math.inf


def test_with_many_users_the_lifts_interval_is_that_of_the_log_scale(rng):
    effect = mean_effect([arm(scale * rng.exponential(size=20_000)) for scale in (1, 1.5)])

    logs = effect.log_lift + np.array([-1.96, 1.96]) * effect.log_lift_std_error
    assert effect.lift_interval() == pytest.approx(np.expm1(logs), rel=1e-4)


def test_one_constant_arm_still_has_a_p_value():
    effect = mean_effect([arm([5, 5, 5]), arm([4, 6, 8])])

    assert (effect.effect, round(effect.p_value, 6)) == (1, 0.477767)


def test_refusals_keep_what_can_be_said():
    tiny = refusal(arm([5]), arm([4, 8]))
    empty = refusal(arm([5, 6]), Moments.empty(1))
    flat = refusal(arm([2, 2]), arm([3, 3]))
    no_rows = refusal(arm([1, 2], [1, 1]), arm([1, 2], [0, 0]), ratio=True)

    assert (tiny.status, tiny.effect, tiny.lift) == ("insufficient_data", 1, 0.2)
    assert (empty.status, empty.control_value, empty.effect) == ("insufficient_data", 5.5, None)
    assert (flat.status, flat.effect) == ("zero_variance", 1)
    assert (no_rows.status, no_rows.control_value, no_rows.effect) == ("undefined", 1.5, None)
    assert refusal(arm([0, 0]), arm([0, 0])).status == "zero_variance"
    assert refusal(arm([0, math.inf]), arm([0, 1])).status == "invalid_input"


def test_rounding_error_is_not_variance(rng):
    proportional = arm([0.1, 0.2, 0.3], [1, 2, 3])
    own_covariate = [arm(flags, flags) for flags in rng.random((2, 500)) < 0.3]

    assert refusal(proportional, proportional, ratio=True).status == "zero_variance"
    assert refusal(*own_covariate).status == "zero_variance"
    assert refusal(*own_covariate).effect == pytest.approx(0, abs=1e-12)


def test_the_skew_correction_follows_halls_formula(rng):
    control, variant = rng.gamma(0.5, size=900), rng.gamma(0.5, size=100)
    skewness = stats.skew(np.concatenate([control - control.mean(), variant - variant.mean()]))
    kappa = skewness * (100**-2 - 900**-2) / (1 / 100 + 1 / 900) ** 1.5
    welch = stats.ttest_ind(variant, control, equal_var=False)
    t = welch.statistic
    corrected = t + kappa * t**2 / 3 + kappa**2 * t**3 / 27 + kappa / 6

    effect = mean_effect([arm(control), arm(variant)])

    assert effect.p_value == pytest.approx(2 * stats.t.sf(abs(corrected), welch.df))
    assert effect.uncorrected_p_value == pytest.approx(welch.pvalue)


@pytest.mark.parametrize("scale", [0.2, 0.6, 1.5, 4])
def test_both_intervals_touch_zero_at_the_p_value_however_skewed(rng, scale):
    control, variant = rng.lognormal(0, 1.5, 5000), scale * rng.lognormal(0, 1.5, 300)

    effect = mean_effect([arm(control), arm(variant)])

    for interval in (effect.interval(effect.p_value), effect.lift_interval(effect.p_value)):
        assert min(map(abs, interval)) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("events", [10, 30, 100, 300])
def test_a_small_arm_without_a_rare_event_gets_the_test_of_two_proportions(events):
    effect = mean_effect([arm(np.arange(950) < events), arm(np.zeros(50))])

    table = [[events, 950 - events], [0, 50]]
    assert (effect.p_value < 0.05) == (stats.fisher_exact(table).pvalue < 0.05)
    pearson = stats.chi2_contingency(table, correction=False).statistic
    assert -effect.z_score == pytest.approx(math.sqrt(pearson), rel=0.02)
    for interval in (effect.interval(effect.p_value), effect.lift_interval(effect.p_value)):
        assert interval.high == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("rate", [0.03, 0.97])
def test_a_healthy_canary_with_a_rare_event_seldom_looks_different(rng, rate):
    pairs = ([arm(rng.random(users) < rate) for users in (950, 50)] for _ in range(400))

    assert np.mean([mean_effect(pair).p_value < 0.05 for pair in pairs]) < 0.05


def test_a_ratio_that_rests_on_one_user_has_no_interval(rng):
    pages = 1 + rng.poisson(3, 500)
    control, lone = arm(rng.binomial(pages, 0.1), pages), np.arange(500) == 0

    found = refusal(control, arm(3 * lone, 4 * lone), ratio=True)

    assert (found.status, found.variant_value) == ("insufficient_data", pytest.approx(0.75))


def spend(rng, users, scale=1.0):
    return scale * (rng.random(users) < 0.1) * rng.lognormal(0, 1.5, users)


@pytest.mark.parametrize("others", [950, 4950])
def test_heavy_tailed_spend_with_five_buyers_holds_its_level(rng, others):
    is_treated = np.arange(50 + others) < 50

    results = [twyman.mean_effect(spend(rng, 50 + others), is_treated) for _ in range(600)]

    assert np.mean([result.p_value < 0.05 for result in results]) < 0.05


@pytest.mark.parametrize("is_control_small", [False, True])
def test_few_buyers_intervals_touch_zero_at_the_p_value(rng, is_control_small):
    arms = [arm(spend(rng, 5000)), arm(spend(rng, 150, scale=0.1))]

    effect = mean_effect(arms[::-1] if is_control_small else arms)

    assert effect.p_value > 100 * effect.uncorrected_p_value
    for interval in (effect.interval(effect.p_value), effect.lift_interval(effect.p_value)):
        assert min(map(abs, interval)) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("scale", "least_power"), [(0, 0.9), (0.1, 0.7)])
def test_an_outage_among_fifty_buyers_is_past_the_sequences_bar(rng, scale, least_power):
    pairs = ([arm(spend(rng, 9500)), arm(spend(rng, 500, scale))] for _ in range(200))

    assert np.mean([mean_effect(pair).z_score < -3.04 for pair in pairs]) > least_power
