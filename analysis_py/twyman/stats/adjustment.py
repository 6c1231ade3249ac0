"""Regression adjustment (CUPED with a slope per arm). Control is always the first arm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from twyman.stats.errors import NotEstimable
from twyman.stats.moments import Moments

_COLLINEAR = 1e-8
_ZERO_VARIANCE = 1e-12


class AdjustedMeans(NamedTuple):
    """Two arms' outcome means, each moved to the features' mean over all arms.

    `covariance` is that of (control's outcomes, variant's outcomes). Features are numbered from 0.
    """

    control: np.ndarray
    variant: np.ndarray
    covariance: np.ndarray
    kept_features: tuple[int, ...]
    dropped_features: tuple[int, ...]

    def variance(self, gradient: np.ndarray) -> float:
        """The delta-method variance, or exactly 0 where only rounding error is left."""
        variance = float(gradient.dot(self.covariance).dot(gradient))
        scale = float((gradient * gradient).dot(self.covariance.diagonal()))
        return variance if variance > _ZERO_VARIANCE * abs(scale) else 0.0


def select_features(arms: Sequence[Moments], outcomes: int) -> tuple[int, ...]:
    """The features, in declared order, that every arm can estimate a slope for.

    A feature goes if it is constant or repeats earlier ones in any arm, or once the smallest arm
    would have too few units a feature. An arm too small for any estimate has no say.
    """
    arms = [arm for arm in arms if arm.users >= 2]
    limit = min(map(_budget, arms), default=0)
    if limit == 0 or len(arms[0].mean) == outcomes:
        return ()
    floors = (_COLLINEAR * Moments.pooled(arms).covariance.diagonal()[outcomes:]).tolist()
    residual = np.array([arm.cross[outcomes:, outcomes:] / arm.users for arm in arms])
    kept: list[int] = []
    for feature, floor in enumerate(floors):
        row = residual[:, feature]
        if min(row[:, feature].tolist()) > floor:
            kept.append(feature)
            if len(kept) == limit or feature == len(floors) - 1:
                break
            residual = residual - row[:, :, None] * (row / row[:, feature, None])[:, None, :]
    return tuple(kept)


def _budget(arm: Moments) -> int:
    """In a ramp, the few users of a small early phase have the most say in the slopes."""
    each = arm.sampling.units_per_feature
    return min(arm.users // each, 2 * arm.units // each)


def adjusted_means(arms: Sequence[Moments], treated: int, outcomes: int) -> AdjustedMeans:
    """Adjust the first `outcomes` variables for the rest. With no features, the plain means."""
    if not all(arm.is_finite for arm in arms):
        raise NotEstimable("invalid_input", "a value is infinite or not a number")
    pair = arms[0], arms[treated]
    if min(arm.users for arm in pair) < 2:
        raise NotEstimable("insufficient_data", "a variant has fewer than two users")
    kept = select_features(arms, outcomes)
    dropped = tuple(sorted(set(range(len(pair[0].mean) - outcomes)) - set(kept)))
    blocks = slice(0, outcomes), slice(outcomes, 2 * outcomes)
    own = blocks[0]

    if not kept:
        covariance = np.zeros((2 * outcomes, 2 * outcomes))
        for arm, block in zip(pair, blocks, strict=True):
            covariance[block, block] = arm.cross[own, own] / ((arm.users - 1) * arm.users)
        return AdjustedMeans(pair[0].mean[own], pair[1].mean[own], covariance, kept, dropped)

    # Both arms are solved at once, since the calls cost more than their sums.
    chosen, rest = [*range(outcomes), *(outcomes + k for k in kept)], slice(outcomes, None)
    everyone = Moments.pooled(arms)
    spread = everyone.covariance.take(chosen[rest], 0).take(chosen[rest], 1)
    scale = np.sqrt(spread.diagonal())[:, None]
    cross = np.array([arm.cross for arm in pair]).take(chosen, 1).take(chosen, 2)
    gaps = (everyone.mean - np.array([arm.mean for arm in pair])).take(chosen[rest], 1)
    targets = np.concatenate([cross[:, rest, own], gaps[:, :, None]], axis=2)
    solved = np.linalg.solve(cross[:, rest, rest] / (scale * scale.T), targets / scale) / scale
    fitted = targets.transpose(0, 2, 1) @ solved  # the last row is at the gap
    slopes = np.concatenate(solved[:, :, own], axis=1)
    covariance = slopes.T.dot(spread).dot(slopes) / everyone.users
    for arm, block, fit in zip(pair, blocks, fitted, strict=True):
        freedom = arm.users - 1 - len(kept) * arm.users / arm.units
        residual, leverage = arm.cross[own, own] - fit[own, own], float(fit[-1, -1])
        covariance[block, block] += residual * ((1 / arm.users + leverage) / freedom)
    control, variant = (arm.mean[own] + fit[-1, own] for arm, fit in zip(pair, fitted, strict=True))
    return AdjustedMeans(control, variant, covariance, kept, dropped)
