"""Summaries equal NumPy's direct answers, however the values are split into blocks."""

from functools import reduce
from operator import add

import numpy as np
import pytest
from pytest import approx

from tests.stats.awkward import AWKWARD, blocks_of
from twyman.stats.bins import Bins, inexact_ranges, refined
from twyman.stats.moments import Moments

SIZE, LIMIT = 20_000, 256
LEVELS = [0.0001, 0.01, 0.25, 0.5, 0.9, 0.999, 1]


def with_infinities(rng, size):
    return rng.choice([1, np.inf], size, p=[0.98, 0.02]) * rng.normal(size=size)


def any_magnitude(rng, size):
    return rng.choice([-1, 1], size) * 10 ** rng.uniform(-320, 300, size)


RANKED = AWKWARD | {"infinities": with_infinities, "any magnitude": any_magnitude}


def merged_bins(blocks, within=None):
    return reduce(add, (Bins.of(block, LIMIT, within) for block in blocks))


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("kind", AWKWARD)
def test_moments_of_blocks_add_up_to_those_of_all(rng, kind, is_sorted):
    y = AWKWARD[kind](rng, SIZE)
    values = np.array([y, y * rng.random(SIZE), rng.poisson(2, SIZE)])
    values = values[:, np.argsort(y)] if is_sorted else values
    wide = values.astype(np.longdouble)
    centred = (wide - wide.mean(axis=1, keepdims=True)).astype(float)
    spread = centred.std(axis=1)
    scores = centred / spread[:, None]
    # At 1e9 a mean is only held to 1e-7, and that error is all that merging may add.
    tolerance = 1e-12 + 4 * np.spacing(abs(y.mean())) / spread[0]

    for blocks in ([values], blocks_of(rng, values)):
        moments = reduce(add, (Moments.from_arrays(*block, third=2) for block in blocks))

        assert moments.users == SIZE
        assert (moments.mean - wide.mean(axis=1)) / spread == approx(0, abs=tolerance)
        correlations = moments.cross / np.outer(spread, spread) / SIZE
        assert correlations == approx(np.corrcoef(centred), abs=tolerance)
        skews = moments.third / np.outer(spread[:2] ** 2, spread[:2]).ravel() / SIZE
        expected = [np.mean(a * a * b) for a in scores[:2] for b in scores[:2]]
        assert skews == approx(expected, rel=1e-10, abs=3 * tolerance)
        assert (moments.extremes == [values.min(axis=1), values.max(axis=1)]).all()


@pytest.mark.parametrize("bad", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("position", [0, 50, 99])
def test_a_value_that_is_not_finite_spoils_its_own_variable_alone(rng, bad, position):
    values = rng.normal(size=(2, 100))
    values[0, position] = bad

    moments = reduce(add, (Moments.from_arrays(*b, third=2) for b in blocks_of(rng, values)))

    assert not moments.select([0]).is_finite
    assert moments.select([1]).covariance[0, 0] == approx(values[1].var(ddof=1))
    assert moments.select([1]).third == approx(((values[1] - values[1].mean()) ** 3).sum())


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("kind", RANKED)
def test_bins_of_blocks_add_up_to_those_of_all(rng, kind, is_sorted):
    values = RANKED[kind](rng, SIZE)
    whole = Bins.of(values, LIMIT)

    merged = merged_bins(blocks_of(rng, np.sort(values) if is_sorted else values))

    assert len(whole.counts) <= LIMIT and whole.counts.sum() == SIZE
    for name in ("counts", "minimums", "maximums"):
        assert getattr(merged, name).tolist() == getattr(whole, name).tolist()
    held = [
        values[(low <= values) & (values <= high)]
        for low, high in zip(merged.minimums, merged.maximums, strict=True)
    ]
    assert merged.counts.tolist() == [len(own) for own in held]
    assert merged.minimums.tolist() == [own.min() for own in held]
    assert merged.maximums.tolist() == [own.max() for own in held]
    assert merged.sums == approx([own.sum() for own in held], rel=1e-12, abs=0)


@pytest.mark.parametrize("kind", RANKED)
def test_refining_ends_at_the_exact_quantiles(rng, kind):
    values = RANKED[kind](rng, SIZE)
    blocks = blocks_of(rng, values)

    histogram = merged_bins(blocks).histogram()
    for _ in range(12):
        histogram = refined(histogram, merged_bins(blocks, inexact_ranges(histogram, LEVELS)))

    assert histogram.rows == SIZE and not inexact_ranges(histogram, LEVELS).size
    expected = np.quantile(values, LEVELS, method="inverted_cdf")
    assert [histogram.quantile(level) for level in LEVELS] == expected.tolist()
