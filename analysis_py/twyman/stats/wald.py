"""Intervals for two nearly normal estimates, with Student's t and Hall's skew correction."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from twyman.stats.effect import Effect, Interval, last_true, log_change, relative_change

# Hall's transformation flattens out where skew × critical value reaches 1, so stop short of it.
_SKEW_LIMIT = 0.8
_LOWEST_LIMITED_CRITICAL_VALUE = 1.645
# Normal tail areas underflow a little beyond this.
_LARGEST_Z = 37.0


@dataclass(frozen=True)
class Wald:
    """Estimate ± critical value × standard error; the lift's on the log scale where it can be."""

    effect: float
    std_error: float
    relative: float
    relative_std_error: float
    is_log: bool
    degrees_of_freedom: float
    skew: float

    def interval(self, z: float) -> Interval:
        return self._around(self.effect, self.std_error, z)

    def lift_interval(self, z: float) -> Interval:
        bounds = self._around(self.relative, self.relative_std_error, z)
        if not self.is_log:
            return bounds
        return Interval(*(math.expm1(end) if end < 700 else math.inf for end in bounds))

    def z_score(self) -> float:
        ratio = self.effect / self.std_error
        skew = self._limited_skew(0)
        score = ratio + skew * ratio**2 / 3 + skew**2 * ratio**3 / 27 + skew / 6
        if self._limited_skew(score) != skew:
            # The limit depends on the answer, so search for where the interval touches zero.
            reach = 2 * abs(ratio) + 2
            score = last_true(lambda t: self._multiplier(t) < ratio, -reach, reach, steps=45)
        return self._as_normal(score)

    def uncorrected_z_score(self) -> float:
        return self._as_normal(self.effect / self.std_error)

    def _around(self, centre: float, std_error: float, z: float) -> Interval:
        t = z
        if math.isfinite(self.degrees_of_freedom):
            t = -float(stdtrit(self.degrees_of_freedom, ndtr(-min(z, _LARGEST_Z))))
        return Interval(
            centre - self._multiplier(t) * std_error, centre - self._multiplier(-t) * std_error
        )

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
    kept_features: tuple[int, ...] = (),
    dropped_features: tuple[int, ...] = (),
) -> Effect:
    """Compare (control, variant) estimates whose difference has a positive variance."""
    control, variant = adjusted
    (control_variance, shared), (_, variant_variance) = covariance.tolist()
    variance = control_variance + variant_variance - 2 * shared
    std_error = math.sqrt(variance)
    lift, log_lift = relative_change(control, variant), log_change(control, variant)

    lift_error = log_error = None
    if lift is not None:
        ratio = variant / control
        scaled = variant_variance + ratio**2 * control_variance - 2 * ratio * shared
        # A variant of all zeros would otherwise claim a lift of exactly -100%.
        lift_error = math.sqrt(scaled if scaled > 1e-12 * variance else variance) / abs(control)
        log_error = None if log_lift is None else lift_error / ratio

    relative, relative_error = (lift, lift_error) if log_lift is None else (log_lift, log_error)
    uncertainty = Wald(
        variant - control,
        std_error,
        relative or 0.0,
        relative_error or 0.0,
        log_lift is not None,
        degrees_of_freedom,
        skew,
    )
    return Effect(
        *observed,
        variant - control,
        std_error,
        lift,
        lift_error,
        log_lift,
        log_error,
        uncertainty,
        kept_features,
        dropped_features,
    )
