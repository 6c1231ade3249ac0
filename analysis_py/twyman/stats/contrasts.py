"""Do two views of one experiment agree about the lift? Each test can raise `NotEstimable`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from twyman.stats.adjustment import joint_delta
from twyman.stats.effect import Effect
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
        """For `novelty`: fading is novelty, and growing is primacy."""
        return abs(self.lifts[0]) > abs(self.lifts[-1])


def heterogeneity(levels: Sequence[Effect]) -> Contrast:
    """Cochran's Q on the log-lifts of disjoint groups. Levels without one are left out."""
    usable = [
        (level.log_lift, level.log_lift_std_error**-2)
        for level in levels
        if level.log_lift is not None
        and level.log_lift_std_error
        and math.isfinite(level.log_lift_std_error)
    ]
    if len(usable) < 2:
        raise NotEstimable("insufficient_data", "fewer than two levels have a lift")
    log_lifts, weights = np.array(usable).T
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

    def log_lifts(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        changes = np.log(after) - np.log(before)
        return changes if len(changes) == 2 else changes[::2] - changes[1::2]

    gap = joint_delta(lambda *means: np.subtract(*log_lifts(*means)), [control, variant])
    lifts = tuple(np.expm1(log_lifts(control.mean, variant.mean)).tolist())
    return Contrast(lifts, gap.value / gap.std_error, gap.p_value)
