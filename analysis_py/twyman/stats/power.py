"""Sample sizes and detectable effects. Standard library only, so that planning is instant.

`weights` is the traffic split, control first. With several treatments each is tested at alpha
over their number, which is the hardest step of Holm's correction.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

EVEN = (1.0, 1.0)


def sample_size(
    baseline: float,
    target: float,
    *,
    variance: float | None = None,
    design_effect: float = 1.0,
    weights: Sequence[float] = EVEN,
    alpha: float = 0.05,
    power: float = 0.8,
) -> int:
    """How many units each variant needs to tell `target` from `baseline`.

    The two are rates, unless `variance`, that of one unit's value, is given. A `design_effect`
    above 1 allows for events that cluster by user. Under an uneven split this is the size of the
    smallest variant, and the others scale by their weights.

    >>> sample_size(0.12, 0.10)
    3839
    """
    if variance is None:
        variances = rate_variance(baseline, design_effect), rate_variance(target, design_effect)
    else:
        variances = variance * design_effect, variance * design_effect
    sizes = variant_sizes(target - baseline, *variances, weights=weights, alpha=alpha, power=power)
    return min(sizes)


def variant_sizes(
    effect: float,
    variance: float,
    variant_variance: float | None = None,
    *,
    weights: Sequence[float] = EVEN,
    alpha: float = 0.05,
    power: float = 0.8,
) -> tuple[int, ...]:
    """Each variant's size for an absolute effect, from the variance of one unit's value."""
    if effect == 0 or not math.isfinite(effect):
        raise ValueError("the effect to detect must be a finite number other than zero")
    with_one_unit = detectable_effect_at(
        1, variance, variant_variance, weights=weights, alpha=alpha, power=power
    )
    total = (with_one_unit / effect) ** 2
    return tuple(math.ceil(total * weight / sum(weights)) for weight in weights)


def detectable_effect(std_error: float, alpha: float = 0.05, power: float = 0.8) -> float:
    """The smallest true effect that an estimate this precise would find, on the same scale."""
    if not (0 < alpha < 1 and alpha / 2 < power < 1):
        raise ValueError(f"need 0 < alpha < 1 and alpha / 2 < power < 1, not {alpha} and {power}")
    return (NormalDist().inv_cdf(power) - NormalDist().inv_cdf(alpha / 2)) * std_error


def detectable_effect_at(
    total: float,
    variance: float,
    variant_variance: float | None = None,
    *,
    weights: Sequence[float] = EVEN,
    alpha: float = 0.05,
    power: float = 0.8,
) -> float:
    """The smallest absolute effect that `total` units, over all variants, would find."""
    variant_variance = variance if variant_variance is None else variant_variance
    if len(weights) < 2 or not all(0 < weight < math.inf for weight in weights):
        raise ValueError("weights need a positive number for each of at least two variants")
    if not all(0 < value < math.inf for value in (total, variance, variant_variance)):
        raise ValueError("the number of units and the variance must be positive")
    if not 0 < alpha < 0.5:
        raise ValueError(f"alpha is the false-positive rate, such as 0.05, not {alpha}")
    control, *treatments = (total * weight / sum(weights) for weight in weights)
    std_error = math.sqrt(variance / control + variant_variance / min(treatments))
    return detectable_effect(std_error, alpha / len(treatments), power)


def detectable_rate(
    baseline: float,
    total: float,
    *,
    higher: bool = True,
    design_effect: float = 1.0,
    weights: Sequence[float] = EVEN,
    alpha: float = 0.05,
    power: float = 0.8,
) -> float | None:
    """The nearest rate above (or below) `baseline` that `total` units could tell from it.

    None if not even 100% (or 0%) could be.
    """
    variance = rate_variance(baseline, design_effect)

    def is_detectable(rate: float) -> bool:
        return abs(rate - baseline) >= detectable_effect_at(
            total,
            variance,
            rate_variance(rate, design_effect),
            weights=weights,
            alpha=alpha,
            power=power,
        )

    near, far = baseline, 1 - 1e-12 if higher else 1e-12
    if not is_detectable(far):
        return None
    for _ in range(50):
        middle = (near + far) / 2
        near, far = (near, middle) if is_detectable(middle) else (middle, far)
    return far


def rate_variance(rate: float, design_effect: float = 1.0) -> float:
    """The variance of one event's outcome, inflated for clustering."""
    if not 0 < rate < 1:
        raise ValueError(f"a rate must lie between 0 and 1, such as 0.12 for 12%, not {rate}")
    if not 0 < design_effect < math.inf:
        raise ValueError(f"the design effect must be positive, not {design_effect}")
    return rate * (1 - rate) * design_effect


def replication_size(users: int, z_score: float, alpha: float = 0.05, power: float = 0.8) -> int:
    """How many users would find the observed effect again, were it the true one."""
    if z_score == 0:
        raise ValueError("an effect of zero cannot be replicated")
    return math.ceil(users * detectable_effect(1 / z_score, alpha, power) ** 2)
