import numpy as np
import pytest
from scipy import stats

from twyman import sample_size
from twyman.stats import power


def test_rates_give_the_textbook_sizes():
    assert (sample_size(0.12, 0.10), sample_size(0.70, 0.73)) == (3839, 3551)
    assert sample_size(0.12, 0.10, design_effect=2) == pytest.approx(2 * 3839, abs=1)
    assert sample_size(10, 11, variance=25) == 393


@pytest.mark.parametrize("weights", [(1, 1), (9, 1), (2, 1, 1)])
def test_planned_sizes_reach_their_power(rng, weights):
    variances = power.rate_variance(0.12), power.rate_variance(0.10)
    sizes = power.variant_sizes(-0.02, *variances, weights=weights)
    n = np.array([[sizes[0]], [sizes[-1]]])
    rates = rng.binomial(n, [[0.12], [0.10]], (2, 20_000)) / n

    scores = (rates[0] - rates[1]) / np.sqrt((rates * (1 - rates) / n).sum(axis=0))

    assert np.mean(scores > stats.norm.isf(0.025 / (len(weights) - 1))) == pytest.approx(
        0.8, abs=0.02
    )
    assert sample_size(0.12, 0.10, weights=weights) == min(sizes)


def test_the_detectable_rate_undoes_the_sample_size():
    assert power.detectable_rate(0.12, 2 * 3839, higher=False) == pytest.approx(0.10, abs=1e-5)
    assert power.detectable_rate(0.70, 2 * 3551) == pytest.approx(0.73, abs=1e-5)
    assert power.detectable_rate(0.99, 20) is None


def test_a_result_that_only_just_passed_needs_twice_the_users_to_replicate():
    assert power.replication_size(1000, -1.96) == 2044


@pytest.mark.parametrize(
    ("arguments", "options", "complaint"),
    [
        ((12, 10), {}, "0.12 for 12%"),
        ((0.1, 0.1), {}, "other than zero"),
        ((0.1, 0.2), {"weights": (1, 0)}, "weights"),
        ((0.1, 0.2), {"power": 80}, "power"),
        ((0.1, 0.2), {"alpha": 5}, "alpha"),
        ((1, 2), {"variance": -1}, "variance"),
    ],
)
def test_nonsense_is_refused(arguments, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        sample_size(*arguments, **options)
