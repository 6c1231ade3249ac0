"""Whether randomised arms are alike in some variables."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
from scipy.special import chdtrc

from twyman.stats.moments import Moments


def balance_p_value(arms: Sequence[Moments]) -> float:
    """A score test of equal means. For the levels of a category, it is Pearson's chi-square."""
    arms = [arm for arm in arms if arm.users]
    if len(arms) < 2:
        return 1.0
    pooled = reduce(add, arms)
    if not np.isfinite(pooled.cross).all():
        return 1.0
    spread = np.sqrt(np.diag(pooled.cross) / pooled.users)
    varies = spread > 1e-12 * np.abs(pooled.mean)
    spread = spread[varies]
    correlation = pooled.cross[np.ix_(varies, varies)] / pooled.users / np.outer(spread, spread)
    variances, axes = np.linalg.eigh(correlation)
    kept = variances > 1e-9
    gaps = np.array([(arm.mean - pooled.mean)[varies] / spread for arm in arms]) @ axes[:, kept]
    statistic = np.array([arm.users for arm in arms]) @ (gaps**2 / variances[kept]).sum(axis=1)
    return float(chdtrc(kept.sum() * (len(arms) - 1), statistic)) if kept.any() else 1.0
