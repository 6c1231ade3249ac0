"""The result of comparing two arms, whatever the estimator."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from scipy.special import ndtr, ndtri


class Interval(NamedTuple):
    """An unbounded end is infinite, never NaN."""

    low: float
    high: float


class Uncertainty(Protocol):
    """How an estimator turns a standard normal critical value into intervals."""

    def interval(self, z: float) -> Interval: ...

    def lift_interval(self, z: float) -> Interval: ...

    def z_score(self) -> float: ...

    def uncorrected_z_score(self) -> float: ...


@dataclass(frozen=True)
class Effect:
    """Variant minus control.

    `control_value` and `variant_value` are as observed; the rest is adjusted for the features
    kept. `lift` and its standard error are None when control is zero, and the log-lift's two
    fields are None unless both arms are positive. For a quantile among ties, a standard error is
    the 95% interval's width over 3.92, which can be zero or infinite.
    """

    control_value: float
    variant_value: float
    effect: float
    std_error: float
    lift: float | None
    lift_std_error: float | None
    log_lift: float | None
    log_lift_std_error: float | None
    uncertainty: Uncertainty = field(repr=False)
    kept_features: tuple[int, ...] = ()
    dropped_features: tuple[int, ...] = ()

    @cached_property
    def z_score(self) -> float:
        """The signed critical value at which the interval touches zero. Sequences use this."""
        return self.uncertainty.z_score()

    @property
    def p_value(self) -> float:
        """Two-sided; under alpha exactly when `interval(alpha)` leaves out zero."""
        return two_sided_p_value(self.z_score)

    @property
    def uncorrected_p_value(self) -> float:
        """Without the skew correction: for an unadjusted mean, Welch's."""
        return two_sided_p_value(self.uncertainty.uncorrected_z_score())

    def interval(self, alpha: float = 0.05, *, z: float | None = None) -> Interval:
        """The effect's two-sided interval at level `alpha`, or at the critical value `z`."""
        return self.uncertainty.interval(critical_z(alpha) if z is None else z)

    def lift_interval(self, alpha: float = 0.05, *, z: float | None = None) -> Interval | None:
        """The same for the lift; None where there is no lift."""
        if self.lift is None:
            return None
        return self.uncertainty.lift_interval(critical_z(alpha) if z is None else z)


def variance_reduction(adjusted: Effect, plain: Effect) -> float | None:
    """The share of variance that features removed. None where ties leave nothing to compare."""
    if 0 < plain.std_error < math.inf and adjusted.std_error < math.inf:
        return 1 - (adjusted.std_error / plain.std_error) ** 2
    return None


def critical_z(alpha: float) -> float:
    """The two-sided standard normal critical value."""
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha}")
    return float(-ndtri(alpha / 2))


def two_sided_p_value(z: float) -> float:
    return float(2 * ndtr(-abs(z)))


def relative_change(control: float, variant: float) -> float | None:
    """The lift, which keeps the effect's sign when control is negative."""
    return (variant - control) / abs(control) if control else None


def log_change(control: float, variant: float) -> float | None:
    return math.log(variant / control) if control > 0 and variant > 0 else None


def last_true(holds: Callable[[float], bool], low: float, high: float, steps: int) -> float:
    """Bisect for the point in [low, high] at which a condition stops holding."""
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
