"""Is one arm's mean, or ratio of means, surely on the bad side of a fixed limit?"""

import math

from scipy.special import stdtrit

from twyman.stats.errors import NotEstimable
from twyman.stats.guardrails import Better
from twyman.stats.means import variance_per_user
from twyman.stats.moments import Moments


def mean_against_limit(
    arm: Moments,
    limit: float,
    better: Better,
    alpha: float,
    *,
    measured_users: int,
    lowest: float,
    unit: float = 1.0,
) -> tuple[float, bool]:
    """The value, and whether it is surely past. `alpha` is two-sided. Raises `NotEstimable`.

    The variables are (y) or (y, d). `lowest` is the least y, and `unit` what one event adds to y.
    """
    if not arm.is_finite:
        raise NotEstimable("invalid_input", "a value is infinite or not a number")
    if measured_users < 2:
        raise NotEstimable("insufficient_data", "there are fewer than two users")
    is_ratio = len(arm.mean) == 2
    variance = variance_per_user(arm, ratio=is_ratio)
    denominator = float(arm.mean[1]) if is_ratio else 1.0
    value = float(arm.mean[0]) / denominator

    # The test needs the variance at the limit. A night with few events by chance also varies
    # little, so its own would make any shortfall look certain.
    if variance <= 1e-12 * value**2:
        variance = abs(limit) * unit / denominator  # that of a Poisson count
    elif lowest >= 0 and value < limit:
        variance *= limit / value
    excess = value - limit if better == "lower" else limit - value
    critical = -float(stdtrit(measured_users - 1, alpha / 2))
    return value, excess > critical * math.sqrt(variance / arm.users)
