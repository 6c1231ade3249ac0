"""Tests on counts of users or cases. Those that can lack the data raise `NotEstimable`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, chdtrc, gammaln

from twyman.stats.errors import NotEstimable

# The loose prior sees a gross mismatch among few users; the tight one, a slight one among many.
_CONCENTRATIONS = (10, 1000)
_LEAST_EXPECTED = 10


class Finding(NamedTuple):
    statistic: float
    p_value: float


def sample_ratio_chi_square(users: Sequence[int], weights: Sequence[float]) -> Finding:
    """Pearson's test of the planned split, for one look. Pass empty variants too."""
    counts, shares = _split(users, weights)
    expected = counts.sum() * shares
    statistic = float(((counts - expected) ** 2 / expected).sum())
    return Finding(statistic, float(chdtrc(len(counts) - 1, statistic)))


def sample_ratio_sequential(users: Sequence[int], weights: Sequence[float]) -> Finding:
    """The log e-value against the planned split, and a p-value that is valid at every look."""
    counts, shares = _split(users, weights)
    log_ratios = [
        _log_beta(concentration * shares + counts) - _log_beta(concentration * shares)
        for concentration in _CONCENTRATIONS
    ]
    log_e = np.logaddexp.reduce(log_ratios) - math.log(len(log_ratios)) - counts @ np.log(shares)
    return Finding(float(log_e), math.exp(-max(log_e, 0.0)))


def segment_chi_square(users: ArrayLike) -> Finding:
    """Pearson's test that arms (rows) share one mix of levels (columns).

    Levels with an expected count under 10 are merged, and dropped if that is not enough.
    """
    table = np.asarray(users, dtype=float)
    table = table[table.sum(axis=1) > 0]
    if len(table) >= 2:
        least_total = _LEAST_EXPECTED * table.sum() / table.sum(axis=1).min()
        is_rare = table.sum(axis=0) < least_total
        table = np.column_stack([table[:, ~is_rare], table[:, is_rare].sum(axis=1)])
        table = table[:, table.sum(axis=0) >= least_total]
        table = table[table.sum(axis=1) > 0]
    if min(table.shape) < 2:
        raise NotEstimable("insufficient_data", "fewer than two levels have enough users")
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = float(((table - expected) ** 2 / expected).sum())
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return Finding(statistic, float(chdtrc(freedom, statistic)))


def excess_share(count: int, total: int, tolerated: float = 0.01) -> Finding:
    """The share, and the exact one-sided p-value that it exceeds what is tolerated.

    The default suits users who were assigned to more than one variant.
    """
    if total == 0:
        raise NotEstimable("insufficient_data", "there are no users")
    return Finding(count / total, _at_least(count, total, tolerated))


def binomial_p_value(count: int, total: int, share: float) -> float:
    """Exact and two-sided: twice the smaller tail."""
    tails = _at_least(count, total, share), _at_least(total - count, total, 1 - share)
    return min(1.0, 2 * min(tails))


def paired_p_value(fixed: int, broken: int) -> float:
    """McNemar's exact test, from the pairs on which two versions disagree."""
    return binomial_p_value(fixed, fixed + broken, 0.5)


def separation_p_value(first: int, second: int) -> float:
    """Twice the chance that a random split puts all the highest values in the second group."""
    log_splits = gammaln(first + second + 1) - gammaln(first + 1) - gammaln(second + 1)
    return min(1.0, 2 * math.exp(-log_splits))


def unseen_share(users: int, alpha: float) -> float:
    """The exact one-sided upper bound on a share, when none of the users has the trait."""
    return -math.expm1(math.log(alpha) / users) if alpha else 1.0


def _at_least(count: int, total: int, share: float) -> float:
    return float(betainc(count, total - count + 1, share)) if count else 1.0


def _split(users: Sequence[int], weights: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    counts, planned = np.asarray(users, dtype=float), np.asarray(weights, dtype=float)
    if len(counts) != len(planned) or len(planned) < 2 or not (planned > 0).all():
        raise ValueError("each of at least two variants needs a count and a positive weight")
    if not counts.any():
        raise NotEstimable("insufficient_data", "there are no users")
    return counts, planned / planned.sum()


def _log_beta(parameters: np.ndarray) -> float:
    return float(gammaln(parameters).sum() - gammaln(parameters.sum()))
