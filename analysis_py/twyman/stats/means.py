"""Effects on a mean, or on a ratio of two means, of per-user values."""

import math
from collections.abc import Sequence

import numpy as np

from twyman.stats.adjustment import adjusted_means
from twyman.stats.effect import Effect
from twyman.stats.errors import NotEstimable
from twyman.stats.moments import Moments
from twyman.stats.wald import Shortfall, wald_effect

_ROUNDING = 1e-9
# Hall's correction alone does not hold its level when the effect is this skewed, and the small
# arm shows under this share of the variance that the large arm implies.
_SEVERE_SKEW, _QUIET_SHARE = 0.4, 0.05


def mean_effect(
    arms: Sequence[Moments],
    treated: int = 1,
    *,
    ratio: bool = False,
    binary_denominator: bool = False,
    adjust: bool = True,
) -> Effect:
    """Compare an arm with control, which is the first. Raises `NotEstimable`.

    The variables are (y, features...), or (y, d, features...) for a `ratio`, which estimates
    mean(y) / mean(d). `binary_denominator` implies a ratio and promises that d is 0 or 1, with
    y = 0 wherever d = 0: without features, that is Welch's test on the users who have a value.
    `adjust=False` ignores the features. The skew correction needs both arms' third moments.
    """
    outcomes = 2 if ratio or binary_denominator else 1
    pair = arms[0], arms[treated]
    binary_denominator &= not any(arm.sampling.is_clustered for arm in pair)
    if not all(arm.is_finite for arm in pair):
        raise NotEstimable("invalid_input", "a value is infinite or not a number")
    before, after = (_value(arm.mean[:outcomes]) if arm.users else None for arm in pair)
    counts = [round(arm.users * arm.mean[1]) if binary_denominator else arm.users for arm in pair]
    sizes = [_effective_users(arm) if outcomes == 2 else arm.users for arm in pair]
    if min(counts) < 2 or any(abs(size - 1) < _ROUNDING for size in sizes):
        message = "a variant has fewer than two users with a value"
        raise NotEstimable("insufficient_data", message, before, after)
    if before is None or after is None:
        raise NotEstimable("undefined", "a variant's denominator is not positive", before, after)

    if not adjust:
        arms, treated = [arm.select(range(outcomes)) for arm in pair], 1
    means = adjusted_means(arms, treated, outcomes)
    baseline, changed = _value(means.control), _value(means.variant)
    if baseline is None or changed is None:
        raise NotEstimable("undefined", "an adjusted denominator is not positive", before, after)

    gradients = np.zeros((2, 2 * outcomes))
    gradients[0, :outcomes] = _gradient(means.control)
    gradients[1, outcomes:] = _gradient(means.variant)
    if means.variance(gradients[1] - gradients[0]) == 0:
        message = "nothing varies between users"
        raise NotEstimable("zero_variance", message, before, after, changed - baseline)
    covariance = gradients.dot(means.covariance).dot(gradients.T)
    if binary_denominator and not means.kept_features:
        # Swap the n/(n - 1) of all users for that of the users who have a value.
        for side, (arm, count) in enumerate(zip(pair, counts, strict=True)):
            covariance[side, side] *= (arm.users - 1) / arm.users * count / (count - 1)

    skew, widening, shortfall = _skew_of_difference(pair, outcomes), 1.0, None
    small, imbalance = int(sizes[1] < sizes[0]), math.sqrt(max(sizes) / min(sizes))
    own = means.variance(gradients[small])
    implied = means.variance(gradients[1 - small]) * imbalance**2
    is_constant = abs(skew) > _ROUNDING and own == 0
    if is_constant or (abs(skew) > _SEVERE_SKEW and own < _QUIET_SHARE * implied):
        shortfall = _shortfall(skew, math.sqrt(implied), (baseline, changed)[1 - small])
    if is_constant:
        # A small arm often sees none of a rare event. It then adds nothing to the standard error,
        # which no skew correction makes up for, so it is taken to vary as the other arm does.
        skew, widening = 0.0, imbalance
    freedoms = [
        max(min(count - 1, arm.sampling.freedom) - len(means.kept_features), 1)
        for count, arm in zip(counts, pair, strict=True)
    ]
    return wald_effect(
        (before, after),
        (baseline, changed),
        covariance,
        degrees_of_freedom=satterthwaite(covariance.diagonal().tolist(), freedoms),
        skew=skew,
        widening=widening,
        shortfall=shortfall,
        kept_features=means.kept_features,
        dropped_features=means.dropped_features,
    )


def variance_per_user(arm: Moments, *, ratio: bool = False) -> float:
    """The V for which the arm's mean or ratio has variance V / users; what a plan needs."""
    outcomes = 2 if ratio else 1
    if arm.users < 2:
        raise NotEstimable("insufficient_data", "there are fewer than two users")
    if _value(arm.mean[:outcomes]) is None:
        raise NotEstimable("undefined", "the denominator is not positive")
    gradient = _gradient(arm.mean[:outcomes])
    return max(float(gradient @ arm.covariance[:outcomes, :outcomes] @ gradient), 0.0)


def _shortfall(skew: float, std_error: float, usual: float) -> Shortfall:
    """Only skew beyond a plain count's shortens the tail, and never so that zero is out of reach.

    A count's skew equals its relative error. Twice that, a gamma's, would end the tail at zero.
    """
    relative_error = std_error / abs(usual) if usual else math.inf
    shortening = min(max(abs(skew) - relative_error, 0.0), 1.95 * relative_error)
    return Shortfall(math.copysign(1, skew), std_error, shortening)


def _value(means: np.ndarray) -> float | None:
    if len(means) == 1:
        return float(means[0])
    return float(means[0] / means[1]) if means[1] > 0 else None


def _effective_users(arm: Moments) -> float:
    """Kish's count, (Σd)² / Σd². It is 1 when a single user has all of the denominator."""
    total = float(arm.users * arm.mean[1])
    return total**2 / float(arm.cross[1, 1] + total * arm.mean[1]) if total else 0.0


def _gradient(means: np.ndarray) -> np.ndarray:
    if len(means) == 1:
        return np.ones(1)
    return np.array([1, -means[0] / means[1]]) / means[1]


def satterthwaite(variances: list[float], freedoms: list[float]) -> float:
    """The degrees of freedom of a sum of independent variances."""
    if not max(variances) > 0 or math.isinf(min(freedoms)):
        return min(freedoms)
    shares = [max(variance, 0.0) / max(variances) for variance in variances]
    spread = sum(s * s / df for s, df in zip(shares, freedoms, strict=True))
    return sum(shares) ** 2 / spread if spread else math.inf


def _skew_of_difference(pair: tuple[Moments, Moments], outcomes: int) -> float:
    """The skewness that the effect would have if both arms shared one shape of y - R·d."""
    squares = cubes = 0.0
    for arm in pair:
        if arm.third is None or len(arm.third) < outcomes**2:
            return 0.0
        if outcomes == 1:
            squares, cubes = squares + float(arm.cross[0, 0]), cubes + float(arm.third[0])
            continue
        r = arm.mean[0] / arm.mean[1]
        (yy, yd), (_, dd) = arm.cross[:2, :2].tolist()
        yyy, yyd, ydd, ddd = arm.third[:4].tolist()
        squares += float(yy - r * (2 * yd - r * dd))
        cubes += float(yyy - r * (3 * yyd - r * (3 * ydd - r * ddd)))
    n0, n1 = (float(arm.users) for arm in pair)
    if squares <= 0 or not math.isfinite(cubes):
        return 0.0
    skewness = cubes / squares / math.sqrt(squares / (n0 + n1))
    return skewness * (n1**-2 - n0**-2) / (1 / n1 + 1 / n0) ** 1.5
