"""Values that are hard to summarise."""

import numpy as np


def _wild(rng, size):
    values = rng.lognormal(size=size)
    values[rng.integers(size, size=4)] = 1e15, -1e12, 1e-300, 1e30
    return values


def _crowded_tail(rng, size):
    """Under 1% of all values, but most of those beyond the 99th percentile, are packed together."""
    ranks = rng.random(size)
    return np.select([ranks < 0.9855, ranks < 0.9945], [ranks, 1.5 + 1e-3 * ranks], 1 + ranks)


AWKWARD = {
    "ties": lambda rng, size: rng.poisson(6, size).astype(float),
    "negatives": lambda rng, size: rng.normal(-0.2, 1, size),
    "zeros of both signs": lambda rng, size: rng.normal(size=size) * (rng.random(size) < 0.4),
    "1e9 and noise": lambda rng, size: 1e9 + rng.normal(size=size),
    "wild outliers": _wild,
    "a crowded tail": _crowded_tail,
    "a tie among others": lambda rng, size: np.where(
        rng.random(size) < 0.3, 9.99, rng.normal(9.99, 0.1, size)
    ),
    "a cluster within a wide spread": lambda rng, size: np.where(
        rng.random(size) < 0.6, rng.normal(1000, 1e-4, size), rng.lognormal(7, 4, size)
    ),
}


def blocks_of(rng, values):
    """In uneven blocks, one of them empty and one of a single value."""
    cuts = np.sort([0, 1, *rng.integers(values.shape[-1], size=6)])
    return np.split(values, cuts, axis=-1)
