import numpy as np

from twyman.stats.quantiles import quantile_arms
from twyman.stats.tails import tail_beyond


def canary_fails(rng, slowdown, alpha):
    """80 users against 1,520, whose rows are alike within a user; the margin is 10%."""
    is_canary = np.arange(1600) < 80
    owners = np.repeat(np.arange(1600), 1 + rng.poisson(1.5, 1600))
    latency = rng.lognormal(rng.normal(0, 0.3, 1600)[owners], 0.3)
    latency[is_canary[owners]] *= slowdown
    [(control, canary)] = quantile_arms(latency, [~is_canary, is_canary], [0.95], owners=owners)
    limit = 1.1 * control.histogram.quantile(0.95)
    tail = tail_beyond(canary, limit, 0.95, "lower", alpha, control)
    assert tail.share == np.mean(latency[is_canary[owners]] > limit)
    return tail.interval.low > tail.allowed


def test_a_canary_at_its_margin_fails_no_more_often_than_the_level():
    rng = np.random.default_rng(3)

    assert np.mean([canary_fails(rng, 1.1, alpha=0.1) for _ in range(1500)]) <= 0.05


def test_doubled_latency_fails_even_at_a_strict_level():
    rng = np.random.default_rng(4)

    assert all(canary_fails(rng, 2, alpha=0.0005) for _ in range(200))
