"""Intervals for two nearly normal estimates, with Student's t and Hall's skew correction."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from twyman.stats.effect import Effect, Interval, last_true, log_change, relative_change

# Hall's transformation flattens out where skew × critical value reaches 1, so stop short of it.
_SKEW_LIMIT = 0.8
_LOWEST_LIMITED_CRITICAL_VALUE = 1.645
# Normal tail areas underflow a little beyond this.
_LARGEST_Z = 37.0


def as_student(z: float, freedom: float) -> float:
    """Student's critical value with the same tail area."""
    return z if math.isinf(freedom) else -float(stdtrit(freedom, ndtr(-min(z, _LARGEST_Z))))


class Shortfall(NamedTuple):
    """How far a small arm falls short by chance, if it varies as the large arm does.

    An arm that misses the few large values also varies little, so its own standard error makes
    the shortfall look certain, by more than Hall's correction can repair.
    """

    side: float  # +1 if such luck lowers the effect, and -1 if it raises it
    std_error: float
    skew: float  # which makes the short tail shorter than a normal one

    def reach(self, t: float) -> float:
        """The short tail's quantile, by Wilson and Hilferty's cube."""
        bend = self.skew * t / 6
        return self.std_error * t * (1 - bend + bend * bend / 3)


@dataclass(frozen=True)
class Wald:
    """Estimate ± multiplier × standard error, for the difference between two arms' estimates."""

    control: float
    variant: float
    control_variance: float
    variant_variance: float
    covariance: float
    degrees_of_freedom: float
    skew: float
    widening: float  # of intervals and scores, but not of the standard error
    shortfall: Shortfall | None

    @property
    def effect(self) -> float:
        return self.variant - self.control

    @property
    def std_error(self) -> float:
        return math.sqrt(self._variance_at(1.0))

    @property
    def lift_std_error(self) -> float:
        """By the delta method, for a control other than zero."""
        variance = self._variance_at(self.variant / self.control)
        # A variant of all zeros would otherwise claim a lift of exactly -100%.
        is_degenerate = variance <= 1e-12 * self._variance_at(1.0)
        return (self.std_error if is_degenerate else math.sqrt(variance)) / abs(self.control)

    def interval(self, z: float) -> Interval:
        return Interval(*(self.effect - c * self.std_error for c in self._multipliers(z)))

    def lift_interval(self, z: float) -> Interval:
        if self.control > 0 and self.variant > 0:
            return Interval(*(self._ratio_bound(c) - 1 for c in self._multipliers(z)))
        lift = self.effect / abs(self.control)
        return Interval(*(lift - c * self.lift_std_error for c in self._multipliers(z)))

    def z_score(self) -> float:
        ratio = self.effect / self.std_error
        skew = self._limited_skew(0)
        score = ratio + skew * ratio**2 / 3 + skew**2 * ratio**3 / 27 + skew / 6
        if self.shortfall or self._limited_skew(score) != skew:
            # The limit depends on the answer, so search for where the interval touches zero.
            reach = 2 * abs(ratio) + 2
            score = last_true(lambda t: self._multiplier(t) < ratio, -reach, reach, steps=45)
        return self._as_normal(score)

    def uncorrected_z_score(self) -> float:
        return self._as_normal(self.effect / self.std_error)

    def _variance_at(self, ratio: float) -> float:
        """That of variant - ratio × control."""
        return self.variant_variance + ratio * (ratio * self.control_variance - 2 * self.covariance)

    def _ratio_bound(self, multiplier: float) -> float:
        """The r at which variant - r × control is `multiplier` standard errors from 0 (Fieller).

        Unlike an interval on the log scale, this keeps its level under the skew correction, and
        leaves out no change exactly when the effect's interval does.
        """
        v0 = self.control_variance * (multiplier / self.control) ** 2
        v1 = self.variant_variance * (multiplier / self.variant) ** 2
        shared = self.covariance * multiplier**2 / (self.control * self.variant)
        root = 1 - shared + math.sqrt(max(v0 + v1 - 2 * shared - v0 * v1 + shared**2, 0.0))
        if multiplier > 0:
            return self.variant / self.control * (1 - v1) / root if v1 < 1 else 0.0
        return self.variant / self.control * root / (1 - v0) if v0 < 1 else math.inf

    def _multipliers(self, z: float) -> tuple[float, float]:
        """How many standard errors the lower end, and the upper, lie below the estimate."""
        t = as_student(z, self.degrees_of_freedom)
        return self._multiplier(t), self._multiplier(-t)

    def _as_normal(self, t: float) -> float:
        """The normal score with the tail area that `t` has under Student's distribution."""
        if math.isinf(self.degrees_of_freedom):
            return t
        z = -float(ndtri(stdtr(self.degrees_of_freedom, -abs(t))))
        return math.copysign(z if math.isfinite(z) else _LARGEST_Z, t)

    def _limited_skew(self, t: float) -> float:
        limit = _SKEW_LIMIT / max(abs(t), _LOWEST_LIMITED_CRITICAL_VALUE)
        return max(-limit, min(limit, self.skew))

    def _multiplier(self, t: float) -> float:
        short = self.shortfall
        if short is None or t * short.side >= 0:
            return self.widening * self._hall(t)
        return -short.side * max(abs(self._hall(t)), short.reach(abs(t)) / self.std_error)

    def _hall(self, t: float) -> float:
        """Hall's 3(∛(1 + κu) - 1)/κ, rearranged so that it holds at κ = 0."""
        skew = self._limited_skew(t)
        centred = t - skew / 6
        root = math.cbrt(1 + skew * centred)
        return 3 * centred / (root * root + root + 1)


def wald_effect(
    observed: tuple[float, float],
    adjusted: tuple[float, float],
    covariance: np.ndarray,
    *,
    degrees_of_freedom: float = math.inf,
    skew: float = 0.0,
    widening: float = 1.0,
    shortfall: Shortfall | None = None,
    kept_features: tuple[int, ...] = (),
    dropped_features: tuple[int, ...] = (),
) -> Effect:
    """Compare (control, variant) estimates whose difference has a positive variance."""
    control, variant = adjusted
    (control_variance, shared), (_, variant_variance) = covariance.tolist()
    wald = Wald(
        control,
        variant,
        control_variance,
        variant_variance,
        shared,
        degrees_of_freedom,
        skew,
        widening,
        shortfall,
    )
    lift, log_lift = relative_change(control, variant), log_change(control, variant)
    return Effect(
        *observed,
        effect=wald.effect,
        std_error=wald.std_error,
        lift=lift,
        lift_std_error=None if lift is None else wald.lift_std_error,
        log_lift=log_lift,
        log_lift_std_error=None if log_lift is None else wald.lift_std_error * control / variant,
        uncertainty=wald,
        kept_features=kept_features,
        dropped_features=dropped_features,
    )
