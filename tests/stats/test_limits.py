import numpy as np
import pytest
from scipy import stats

from twyman.stats.limits import mean_against_limit
from twyman.stats.moments import Moments


def is_past(values, limit, better):
    arm = Moments.from_arrays(values)
    options = {"measured_users": len(values), "lowest": min(values)}
    return mean_against_limit(arm, limit, better, 0.01, **options)[1]


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(("users", "rate"), [(30, 0.03), (100, 0.04), (20, 0.97), (400, 0.5)])
def test_a_rate_right_at_its_limit_is_past_it_about_once_in_200(better, users, rate):
    counts = [k for k in range(users + 1) if is_past(np.arange(users) < k, rate, better)]

    assert stats.binom.pmf(counts, users, rate).sum() < 0.007


def test_an_outage_is_past_its_limit_once_there_are_the_users_to_tell():
    assert is_past(np.zeros(400), 0.03, "higher")
    assert is_past(np.ones(5), 0.04, "lower")
    assert not is_past(np.zeros(30), 0.03, "higher")


@pytest.mark.parametrize("limit", [-2.0, -1.0, -0.5, 0.0])
def test_values_of_either_sign_get_a_t_test(rng, limit):
    values = rng.normal(size=8)

    p_value = stats.ttest_1samp(values, limit, alternative="greater").pvalue
    assert is_past(values, limit, "lower") == (p_value < 0.005)
