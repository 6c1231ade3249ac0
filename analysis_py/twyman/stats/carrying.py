"""Does a time slot's outcome depend on the variant of the slot before?"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from twyman.stats.counts import Finding
from twyman.stats.errors import NotEstimable
from twyman.stats.moments import Moments

_LEAST_FREEDOM = 20


def carry_over_test(arms: Sequence[Moments], is_ratio: bool) -> Finding:
    """The last variable's slope within the arms, given the others. The first, or the ratio of
    the first two, is the outcome. Raises `NotEstimable`."""
    arms = [arm for arm in arms if arm.users and (not is_ratio or arm.mean[1] > 0)]
    if not (arms and all(arm.is_finite for arm in arms)):
        raise NotEstimable("insufficient_data", "the slots have no values")
    cross = sum((_linear(arm) if is_ratio else arm).cross for arm in arms)
    assert isinstance(cross, np.ndarray)
    ends, others = cross[[0, -1]], cross[1:-1, 1:-1]
    slopes, _, rank, _ = np.linalg.lstsq(others, ends[:, 1:-1].T, rcond=1e-9)
    (outcome, shared), (_, previous) = ends[:, [0, -1]] - ends[:, 1:-1] @ slopes
    freedom = sum(arm.users - 1 for arm in arms) - rank - 1
    if freedom < _LEAST_FREEDOM:
        raise NotEstimable("insufficient_data", "there are too few slots")
    if previous < 1:
        raise NotEstimable("undefined", "the variants always follow each other in one order")
    slope = shared / previous
    if (left := outcome - slope * shared) <= 0:
        raise NotEstimable("zero_variance", "nothing varies between slots")
    score = slope / math.sqrt(left / freedom / previous)
    return Finding(float(slope), float(2 * stdtr(freedom, -abs(score))))


def _linear(arm: Moments) -> Moments:
    """With (y - R·d) / mean(d) in place of y and d."""
    matrix = np.eye(len(arm.mean))[1:]
    matrix[0, :2] = np.array([1, -arm.mean[0] / arm.mean[1]]) / arm.mean[1]
    return arm.transform(matrix)
