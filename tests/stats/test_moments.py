import numpy as np
import pytest

from twyman.stats.moments import Moments


def test_moments_are_centred(rng):
    values = np.sort(rng.lognormal(size=(2, 40_000)))
    y, d = values - values.mean(axis=1, keepdims=True)

    moments = Moments.from_arrays(*values, third=2)

    assert moments.mean == pytest.approx(values.mean(axis=1))
    assert moments.covariance == pytest.approx(np.cov(values))
    assert moments.third == pytest.approx([y**2 @ y, y**2 @ d, d**2 @ y, d**2 @ d])


def test_a_large_mean_does_not_swallow_the_variance():
    assert Moments.from_arrays([1e9 + 1, 1e9 + 2, 1e9 + 3]).covariance[0, 0] == 1


@pytest.mark.parametrize("constant", [0.0, 0.1])
def test_a_constant_stays_exact_across_blocks(constant):
    moments = Moments.from_arrays([constant] * 1001) + Moments.from_arrays([constant] * 7)

    assert (moments.mean[0], moments.cross[0, 0]) == (constant, 0)


def test_pooling_selecting_and_transforming_match_the_raw_values(rng):
    values = rng.normal(size=(3, 50)) + np.arange(50)
    groups = [Moments.from_arrays(*values[:, :10]), Moments.from_arrays(*values[:, 10:])]

    pooled = Moments.pooled([*groups, Moments.empty(3)])

    assert pooled.covariance == pytest.approx(np.cov(values))
    assert pooled.select([2, 0]).covariance == pytest.approx(np.cov(values[[2, 0]]))
    difference = pooled.transform([[1, -2, 0]])
    assert difference.covariance[0, 0] == pytest.approx(np.var(values[0] - 2 * values[1], ddof=1))


@pytest.mark.parametrize(("chosen", "cubed"), [([0, 1], 2), ([1, 0], 2), ([0, 2], 1), ([1], 1)])
def test_third_moments_go_with_their_variables(rng, chosen, cubed):
    values = rng.lognormal(size=(3, 20))
    moments = Moments.from_arrays(*values, third=2)

    centred = (values - values.mean(axis=1, keepdims=True))[chosen[:cubed]]
    assert moments.select(chosen).third == pytest.approx(
        [a**2 @ b for a in centred for b in centred]
    )
    assert moments.select([2, *chosen]).third is None
