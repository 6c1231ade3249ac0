"""Do two views of one experiment agree about the lift? Each test can raise `NotEstimable`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from twyman.stats.adjustment import adjusted_means
from twyman.stats.effect import Effect, two_sided_p_value
from twyman.stats.errors import NotEstimable
from twyman.stats.moments import Moments

# Under this many users with a non-zero value in either arm, skip the test or leave out the level.
LEAST_ACTIVE_USERS = 100


class Contrast(NamedTuple):
    """The lifts compared, in the order given, and the test that they are equal."""

    lifts: tuple[float, ...]
    statistic: float
    p_value: float

    @property
    def is_material(self) -> bool:
        """Whether the lifts' range is at least half their largest magnitude."""
        return max(self.lifts) - min(self.lifts) >= max(map(abs, self.lifts)) / 2

    @property
    def is_fading(self) -> bool:
        """For `novelty`: fading is novelty, and growing is primacy. A reversal fades too."""
        early, late = self.lifts[0], self.lifts[-1]
        return abs(early) > abs(late) / (2 if early * late < 0 else 1)


def has_log_lift(effect: Effect) -> bool:
    return 0 < (effect.log_lift_std_error or 0) < math.inf


def heterogeneity(levels: Sequence[Effect]) -> Contrast:
    """Cochran's Q on the log-lifts of disjoint groups. Levels without one are left out."""
    usable = [(e.log_lift, e.log_lift_std_error) for e in levels if has_log_lift(e)]
    if len(usable) < 2:
        raise NotEstimable("insufficient_data", "fewer than two levels have a lift")
    log_lifts, errors = np.array(usable).T
    weights = errors**-2
    statistic = float(weights @ (log_lifts - np.average(log_lifts, weights=weights)) ** 2)
    lifts = tuple(np.expm1(log_lifts).tolist())
    return Contrast(lifts, statistic, float(chdtrc(len(usable) - 1, statistic)))


def divergence(control: Moments, variant: Moments) -> Contrast:
    """Single against double aggregation, from per-user (y, d, y/d or 0, 1(d > 0))."""
    return _compare_halves(control, variant)


def novelty(control: Moments, variant: Moments) -> Contrast:
    """Early against late days since exposure, among users who have completed both.

    The variables are per-user (early, late), or (early y, early d, late y, late d) for a ratio.
    """
    return _compare_halves(control, variant)


def _compare_halves(control: Moments, variant: Moments) -> Contrast:
    """A z-test between the log-lifts of two means, or two ratios, of the same users."""
    if len(control.mean) not in (2, 4):
        raise ValueError("a contrast takes two means, or two (numerator, denominator) pairs")

    means = adjusted_means([control, variant], treated=1, outcomes=len(control.mean))
    point = np.concatenate([means.control, means.variant])
    if not (point > 0).all():
        raise NotEstimable("undefined", "a denominator or a logarithm's argument is not positive")
    # Each half's log-lift is a signed sum of the logarithms of the means.
    signs = np.kron([-1, 1], np.kron(np.eye(2), [1, -1][: len(control.mean) // 2]))
    log_lifts = signs @ np.log(point)
    variance = means.variance((signs[0] - signs[1]) / point)
    if variance == 0:
        raise NotEstimable("zero_variance", "the contrast does not vary")
    z = float(log_lifts[0] - log_lifts[1]) / math.sqrt(variance)
    return Contrast(tuple(np.expm1(log_lifts).tolist()), z, two_sided_p_value(z))
