"""Judges a quantile by the share of rows beyond a limit, which works with very few users."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from twyman.stats.effect import Interval
from twyman.stats.errors import NotEstimable
from twyman.stats.guardrails import Better
from twyman.stats.histogram import Histogram
from twyman.stats.means import variance_per_user
from twyman.stats.quantiles import QuantileArm


class Tail(NamedTuple):
    """The share of rows on the bad side of a limit, and the share that the quantile allows."""

    share: float
    interval: Interval
    allowed: float


def share_interval(share: float, trials: float, alpha: float) -> Interval:
    """Clopper and Pearson's two-sided interval. `trials` may be an effective number."""
    hits, misses = share * trials, (1 - share) * trials
    low = float(betaincinv(hits, misses + 1, alpha / 2)) if hits > 0 else 0.0
    high = float(betaincinv(hits + 1, misses, 1 - alpha / 2)) if misses > 0 else 1.0
    return Interval(low, high)


def tail_beyond(
    arm: QuantileArm,
    limit: float,
    p: float,
    better: Better,
    alpha: float,
    standard: QuantileArm | None = None,
) -> Tail:
    """Raises NotEstimable. `standard` is the arm whose own quantile the limit was derived from.

    Clustering is measured at the standard's quantile: it has the users for that, and an arm that
    sat exactly at the limit would cluster alike.
    """
    measured = standard or arm
    if min(arm.users_with_data, measured.users_with_data) < 2:
        raise NotEstimable("insufficient_data", "fewer than two users have data")
    counts = measured.moments.select([0, 1])
    level = counts.mean[0] / counts.mean[1]
    independent = level * (1 - level) * counts.users / measured.histogram.rows
    # Everything tied leaves nothing to measure, so then take each unit's rows as one.
    rows_per_user = measured.histogram.rows / min(measured.users_with_data, counts.units)
    design_effect = (
        variance_per_user(counts, ratio=True) / independent if independent else rows_per_user
    )
    inverse_rows = 1 / arm.histogram.rows + (1 / standard.histogram.rows if standard else 0)
    trials = 1 / (max(design_effect, 1.0) * inverse_rows)
    share = _share_beyond(arm.histogram, limit, better)
    return Tail(share, share_interval(share, trials, alpha), 1 - p if better == "lower" else p)


def _share_beyond(histogram: Histogram, limit: float, better: Better) -> float:
    """Rows inside a bin are evenly spaced; rows at the limit itself are within it."""
    low, high = histogram.minimums, histogram.maximums
    near, far = (low - limit, high - limit) if better == "lower" else (limit - high, limit - low)
    parts = np.where(far <= 0, 0.0, np.where(near > 0, 1.0, far / np.maximum(far - near, 1e-300)))
    return float(parts @ histogram.counts) / histogram.rows
