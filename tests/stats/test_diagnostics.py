import numpy as np
import pytest
from scipy import stats

from twyman.stats import contrasts, counts
from twyman.stats.errors import NotEstimable
from twyman.stats.histogram import Histogram
from twyman.stats.means import mean_effect
from twyman.stats.moments import Moments
from twyman.stats.telemetry import LossArm, telemetry_loss
from twyman.stats.trimming import shifted_share, trimmed_bounds
from twyman.stats.wald import wald_effect


def effect(control, variant, std_error):
    return wald_effect((control, variant), (control, variant), np.diag([0, std_error**2]))


def test_an_empty_variant_counts_against_the_split():
    assert counts.sample_ratio_chi_square([0, 500, 500], [1, 1, 1]) == pytest.approx(
        (500, stats.chi2.sf(500, 2)), rel=1e-9, abs=0
    )
    assert counts.sample_ratio_sequential([100, 0], [1, 1]).p_value < 0.001
    assert counts.sample_ratio_sequential([950, 50], [95, 5]).p_value == 1


def test_the_e_value_is_a_ratio_of_beta_binomial_to_binomial_probabilities():
    mixture = np.mean([stats.betabinom.pmf(760, 1000, 0.7 * c, 0.3 * c) for c in (10, 1000)])

    finding = counts.sample_ratio_sequential([760, 240], [7, 3])

    assert finding.p_value == pytest.approx(stats.binom.pmf(760, 1000, 0.7) / mixture)


@pytest.mark.parametrize(
    ("table", "tested"),
    [
        ([[50, 70, 9, 8], [60, 40, 4, 7], [0] * 4], [[50, 70, 17], [60, 40, 11]]),
        ([[50, 70, 3, 1], [60, 40, 0, 2]], [[50, 70], [60, 40]]),
    ],
)
def test_rare_levels_merge_and_are_dropped_if_still_rare(table, tested):
    expected = stats.chi2_contingency(tested, correction=False)

    assert counts.segment_chi_square(table) == pytest.approx(expected[:2])


@pytest.mark.parametrize("table", [[[500, 3], [500, 2]], [[50, 50], [0, 0]], [[0, 0], [0, 0]]])
def test_a_segment_needs_two_levels_and_two_arms(table):
    with pytest.raises(NotEstimable, match="insufficient_data"):
        counts.segment_chi_square(table)


def test_exact_tests_match_scipy():
    overlap = stats.binomtest(330, 28_000, 0.01, alternative="greater")

    assert counts.excess_share(330, 28_000).p_value == pytest.approx(overlap.pvalue)
    assert counts.paired_p_value(12, 3) == pytest.approx(stats.binomtest(12, 15).pvalue)
    assert counts.separation_p_value(7, 7) == pytest.approx(stats.fisher_exact([[7, 0], [0, 7]])[1])
    assert counts.paired_p_value(0, 0) == counts.excess_share(0, 10).p_value == 1


def test_heterogeneity_of_two_levels_is_a_z_test():
    levels = [effect(1, 1.05, 0.00105), effect(1, 1.04, 0.00104), effect(0, 1, 1)]

    found = contrasts.heterogeneity(levels)

    z = np.log(1.05 / 1.04) / (0.001 * np.sqrt(2))
    assert found.p_value == pytest.approx(2 * stats.norm.sf(z), rel=1e-9, abs=0)
    assert not found.is_material
    assert contrasts.heterogeneity([levels[0], effect(1, 1, 0.001)]).is_material


def test_divergence_is_standard_normal_when_nothing_changes(rng):
    def arm():
        pages = rng.poisson(rng.lognormal(1, 1, 1000))
        hits = rng.binomial(pages, rng.beta(2, 8, 1000))
        return Moments.from_arrays(hits, pages, hits / np.maximum(pages, 1), pages > 0)

    scores = [contrasts.divergence(arm(), arm()).statistic for _ in range(400)]

    assert np.std(scores) == pytest.approx(1, abs=0.1)


def test_divergence_matches_a_leave_one_user_out_jackknife(rng):
    def arm():
        pages = rng.poisson(rng.lognormal(1, 0.5, 4000))
        hits = rng.binomial(pages, rng.beta(2, 8, 4000))
        return np.array([hits, pages, hits / np.maximum(pages, 1), pages > 0])

    def gap(totals):
        return np.log(totals[0] / totals[1]) - np.log(totals[2] / totals[3])

    control, variant = arm(), arm()
    variance = sum(3999 * gap(a.sum(axis=1, keepdims=True) - a).var() for a in (control, variant))

    found = contrasts.divergence(Moments.from_arrays(*control), Moments.from_arrays(*variant))

    z = (gap(variant.sum(axis=1)) - gap(control.sum(axis=1))) / np.sqrt(variance)
    assert found.statistic == pytest.approx(z, rel=0.005)


def test_divergence_has_nothing_to_test_with_one_row_a_user(rng):
    has_row = rng.random((2, 500)) < 0.5
    arms = [Moments.from_arrays(*[has * rng.random(500), has] * 2) for has in has_row]

    with pytest.raises(NotEstimable, match="zero_variance"):
        contrasts.divergence(*arms)


def test_novelty_finds_a_lift_that_fades(rng):
    def arm(early_lift):
        rate = rng.gamma(2, 2, 5000)
        return Moments.from_arrays(rng.poisson(rate * (1 + early_lift)), rng.poisson(rate))

    found = contrasts.novelty(arm(0), arm(0.2))

    assert found.lifts == pytest.approx((0.2, 0), abs=0.05)
    assert (found.p_value < 1e-6, found.is_fading, found.is_material) == (True, True, True)
    with pytest.raises(NotEstimable, match="undefined"):
        contrasts.novelty(arm(0), arm(-1))


def losing(rng, users, rate):
    at_risk = 1 + rng.poisson(10, users)
    lost = rng.binomial(at_risk, rate)
    return LossArm(Moments.from_arrays(lost, at_risk), users, np.count_nonzero(lost))


def test_telemetry_loss_is_found_whether_rare_or_common(rng):
    rare = telemetry_loss(losing(rng, 2000, 0), losing(rng, 2000, 0.002))
    common = telemetry_loss(losing(rng, 2000, 0.05), losing(rng, 2000, 0.08))

    assert max(rare.p_value, common.p_value) < 1e-6
    assert common.statistic == pytest.approx(0.03, abs=0.008)
    assert telemetry_loss(losing(rng, 200, 0), losing(rng, 200, 0)) == (0, 1)
    assert telemetry_loss(losing(rng, 200, 1), losing(rng, 200, 1)) == (0, 1)
    with pytest.raises(NotEstimable, match="insufficient_data"):
        telemetry_loss(losing(rng, 99, 0.1), losing(rng, 2000, 0.1))


def test_rare_equal_loss_stays_quiet_at_an_uneven_split(rng):
    findings = [telemetry_loss(losing(rng, 1800, 5e-4), losing(rng, 200, 5e-4)) for _ in range(400)]

    assert np.mean([finding.p_value < 0.05 for finding in findings]) < 0.05


def test_trimmed_summaries_match_dropping_the_rows(rng):
    values = np.sort(rng.lognormal(size=1000))
    exact, tenths = Histogram.from_values(values), values.reshape(100, 10)
    binned = Histogram([10] * 100, tenths[:, 0], tenths[:, -1], tenths.sum(axis=1))
    kept = values[:-125], values[125:]

    assert exact.trimmed_mean(0.125) == pytest.approx([rows.mean() for rows in kept])
    assert binned.trimmed_mean(0.125) == pytest.approx([rows.mean() for rows in kept], rel=1e-3)
    assert exact.trimmed_quantile(0.75, 0.125) == tuple(
        np.quantile(rows, 0.75, method="inverted_cdf") for rows in kept
    )


@pytest.mark.parametrize("p", [0.75, None])
@pytest.mark.parametrize("variant_has_more", [True, False])
def test_bounds_reach_no_change_when_only_the_fastest_rows_differ(rng, p, variant_has_more):
    everything = np.sort(rng.lognormal(size=10_000))
    rows = [everything[1000:], everything][:: 1 if variant_has_more else -1]
    summaries = [np.quantile(r, p, method="inverted_cdf") if p else r.mean() for r in rows]
    plain, shift = effect(*summaries, 0.01), effect(len(rows[0]), len(rows[1]), 50)

    bounds = trimmed_bounds(plain, shift, *map(Histogram.from_values, rows), p)

    assert shifted_share(shift) == pytest.approx(0.1)
    assert bounds.low < plain.lift < bounds.high
    assert (bounds.high if variant_has_more else bounds.low) == pytest.approx(0, abs=1e-9)
    assert min(bounds.low_std_error, bounds.high_std_error) > plain.lift_std_error
    assert bounds.interval(2).high == pytest.approx(bounds.high + 2 * bounds.high_std_error)


def test_equal_rows_per_user_leave_nothing_to_trim(rng):
    values = rng.lognormal(size=(2, 500))
    plain = mean_effect([Moments.from_arrays(arm) for arm in values])

    bounds = trimmed_bounds(
        plain, effect(3, 3, 0.01), *map(Histogram.from_values, values), relative=False
    )

    assert (bounds.low, bounds.high) == pytest.approx((plain.effect, plain.effect))


def test_a_gain_that_reverses_fades_but_one_that_starts_from_nothing_grows():
    assert contrasts.Contrast((0.25, -0.32), 5, 0).is_fading
    assert not contrasts.Contrast((-0.01, 0.3), 5, 0).is_fading
