import numpy as np
import pytest

from twyman.stats.moments import Moments


def summed(values, shift):
    z = np.array(values, dtype=float) - np.array(shift)[:, None]
    y, d = z[0], z[-1]
    third = [(y**3).sum(), (y * y * d).sum(), (y * d * d).sum(), (d**3).sum()]
    return Moments.from_sums(len(y), shift, z.sum(axis=1), z @ z.T, third[: len(z) ** 2])


@pytest.mark.parametrize(
    "build", [lambda v: Moments.from_arrays(*v, third=2), lambda v: summed(v, [5, -2])]
)
def test_moments_are_centred_whatever_the_shift(rng, build):
    values = np.sort(rng.lognormal(size=(2, 40_000)))
    y, d = values - values.mean(axis=1, keepdims=True)

    moments = build(values)

    assert moments.mean == pytest.approx(values.mean(axis=1))
    assert moments.covariance == pytest.approx(np.cov(values))
    assert moments.third == pytest.approx([y**2 @ y, y**2 @ d, d**2 @ y, d**2 @ d])


def test_a_large_mean_does_not_swallow_the_variance():
    assert Moments.from_arrays([1e9 + 1, 1e9 + 2, 1e9 + 3]).covariance[0, 0] == 1


@pytest.mark.parametrize("constant", [0.0, 0.1])
def test_a_constant_stays_exact_under_another_arms_shift(constant):
    moments = summed([[constant] * 1001], [0.37])

    assert moments.cross[0, 0] == 0
    assert moments.mean[0] == pytest.approx(constant, abs=0, rel=1e-12)


def test_pooling_selecting_and_transforming_match_the_raw_values(rng):
    values = rng.normal(size=(3, 50)) + np.arange(50)
    groups = [Moments.from_arrays(*values[:, :10]), Moments.from_arrays(*values[:, 10:])]

    pooled = Moments.pooled([*groups, Moments.empty(3)])

    assert pooled.covariance == pytest.approx(np.cov(values))
    assert pooled.select([2, 0]).covariance == pytest.approx(np.cov(values[[2, 0]]))
    difference = pooled.transform([[1, -2, 0]])
    assert difference.covariance[0, 0] == pytest.approx(np.var(values[0] - 2 * values[1], ddof=1))


def test_third_moments_never_end_up_on_another_variable(rng):
    moments = Moments.from_arrays(*rng.lognormal(size=(3, 20)), third=2)

    assert len(moments.select([0, 1]).third) == 4
    assert len(moments.select([0, 2]).third) == 1
    assert moments.select([1, 0]).third is None
