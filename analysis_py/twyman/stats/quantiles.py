"""Quantile effects that are clustered by user and variance-reduced, from aggregates.

The share of an arm's rows under a threshold is a ratio of per-user totals, so the engine for
means adjusts it and gives its standard error. The arm's histogram then turns shares into values.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from twyman.stats.adjustment import adjusted_means
from twyman.stats.effect import (
    Effect,
    Interval,
    critical_z,
    last_true,
    log_change,
    relative_change,
)
from twyman.stats.errors import NotEstimable
from twyman.stats.histogram import Histogram
from twyman.stats.means import satterthwaite
from twyman.stats.moments import Moments
from twyman.stats.runs import Runs
from twyman.stats.wald import as_student, wald_effect

USERS_BEYOND_QUANTILE = 10
_Z = critical_z(0.05)
_LARGEST_Z = 10.0
# With fewer, as in a ramp's small first phase, Woodruff's standard error is itself too noisy.
_FREEDOM_FOR_A_DENSITY = 200
_ANGLES = np.radians(np.arange(360))
_COSINES, _SINES = np.cos(_ANGLES), np.sin(_ANGLES)
_UNBOUNDED = Interval(-math.inf, math.inf)


class QuantileArm(NamedTuple):
    """One arm's aggregates for one quantile.

    `moments` covers every user's (c, m, features...): m counts the user's rows, and c those at or
    under a value near the arm's own quantile. `users_with_data` counts users with m > 0.
    """

    histogram: Histogram
    moments: Moments
    users_with_data: int

    @classmethod
    def at(
        cls, position: int, thresholds: int, histogram: Histogram, counts: Moments
    ) -> "QuantileArm":
        """From the moments of `count_columns`, for the threshold at a position."""
        moments = counts.select([position, thresholds, *range(thresholds + 2, len(counts.mean))])
        return cls(histogram, moments, round(counts.users * counts.mean[thresholds + 1]))


def quantile_effect(
    arms: Sequence[QuantileArm], p: float, treated: int = 1, *, adjust: bool = True
) -> Effect:
    """An arm's p-quantile against the first arm's. Raises `NotEstimable`."""
    if not 0 < p < 1:
        raise ValueError(f"p must lie between 0 and 1, not {p}")
    pair = arms[0], arms[treated]
    observed = observed_quantiles(pair, p)
    if adjust:
        shares = [_share_below(arm.moments) for arm in arms]
    else:
        shares, treated = [_share_below(arm.moments.select([0, 1])) for arm in pair], 1
    means = adjusted_means(shares, treated, outcomes=1)

    errors = np.sqrt(np.maximum(means.covariance.diagonal(), 0)).tolist()
    product = errors[0] * errors[1]
    correlation = max(-1.0, min(1.0, float(means.covariance[0, 1]) / product)) if product else 0.0
    # An arm that holds too many low rows by chance is read at a higher level, and vice versa.
    before = _Level(pair[0].histogram, p - float(means.control[0]), errors[0])
    after = _Level(pair[1].histogram, p - float(means.variant[0]), errors[1])
    freedom = satterthwaite([e * e for e in errors], [a.moments.sampling.freedom for a in pair])
    baseline, changed = before.value(), after.value()

    s0, s1 = before.woodruff_error(), after.woodruff_error()
    if s0 and s1 and correlation < 1 - 1e-9 and freedom > _FREEDOM_FOR_A_DENSITY:
        shared = correlation * s0 * s1
        return wald_effect(
            observed,
            (baseline, changed),
            np.array([[s0 * s0, shared], [shared, s1 * s1]]),
            degrees_of_freedom=freedom,
            kept_features=means.kept_features,
            dropped_features=means.dropped_features,
        )

    inversion = _Inversion(before, after, correlation, baseline, changed, freedom)
    lift, log_lift = relative_change(baseline, changed), log_change(baseline, changed)
    lift_error = log_error = None
    if lift is not None:
        low, high = inversion.lift_interval(_Z)
        lift_error = _implied_error(low, high)
        if log_lift is not None:
            log_error = _implied_error(math.log1p(low), math.log1p(high)) if low > -1 else math.inf
    return Effect(
        *observed,
        changed - baseline,
        _implied_error(*inversion.interval(_Z)),
        lift,
        lift_error,
        log_lift,
        log_error,
        inversion,
        means.kept_features,
        means.dropped_features,
    )


def quantile_arms(
    values: np.ndarray,
    memberships: Sequence[np.ndarray],
    levels: Sequence[float],
    features: Sequence[np.ndarray] = (),
    owners: np.ndarray | None = None,
) -> list[tuple[QuantileArm, ...]]:
    """Summarises arrays that are all in memory, so with exact histograms: the arms, by level.

    `memberships`, one mask an arm, and `features` are per user. `owners` gives each value's user,
    unless users have one value each.
    """
    runs = Runs(values, np.arange(len(values) + 1))
    if owners is not None:
        order = np.argsort(owners, kind="stable")
        runs = Runs.of(values[order], np.bincount(owners, minlength=len(memberships[0])))
    arms = []
    for members in map(np.flatnonzero, memberships):
        own = runs.take(members)
        histogram = Histogram.from_values(own.values)
        thresholds = [histogram.threshold(p) for p in levels]
        counts = Moments.from_arrays(
            *count_columns(own, thresholds), *(x[members] for x in features)
        )
        arms.append(
            [QuantileArm.at(level, len(levels), histogram, counts) for level in range(len(levels))]
        )
    return list(zip(*arms, strict=True))


def count_columns(rows: Runs, thresholds: list[float]) -> list[np.ndarray]:
    """Each user's rows under each threshold, all their rows, and whether they have any."""
    lengths = rows.lengths
    return [*rows.counts_under(thresholds), lengths, lengths > 0]


def observed_quantiles(pair: Sequence[QuantileArm], p: float) -> tuple[float, float]:
    """(Control's, variant's), if both arms have the data for an interval."""
    if not all(arm.histogram.is_finite for arm in pair):
        raise NotEstimable("invalid_input", "a value is infinite or not a number")
    before, after = (arm.histogram.quantile(p) if arm.histogram.rows else None for arm in pair)
    needed = users_needed(p)
    if before is None or after is None or min(arm.users_with_data for arm in pair) < needed:
        message = f"p{100 * p:g} needs {needed} users with data in each variant"
        raise NotEstimable("insufficient_data", message, before, after)
    return before, after


def users_needed(p: float) -> int:
    """The fewest users with data, in each arm, that give the p-quantile an interval."""
    return math.ceil(USERS_BEYOND_QUANTILE / min(p, 1 - p) - 1e-6)


def _share_below(arm: Moments) -> Moments:
    """Replace (c, m) by (c - F·m) / mean(m): each user's pull on the share F = Σc / Σm."""
    below, rows = arm.mean[:2]
    matrix = np.eye(len(arm.mean))[1:]
    matrix[0, :2] = (1 / rows, -below / rows**2) if rows > 0 else (0, 0)
    pulls = arm.transform(matrix)
    pulls.mean[0] = 0.0  # zero by construction, but for rounding
    return pulls


def _implied_error(low: float, high: float) -> float:
    return (high - low) / (2 * _Z)


class _Level(NamedTuple):
    """Where to read an arm's histogram, and the standard error of that level."""

    histogram: Histogram
    level: float
    error: float

    def value(self) -> float:
        return self.histogram.quantile(self.level)

    def woodruff_error(self) -> float | None:
        """The quantile's standard error, or None where ties or the data's ends get in the way."""
        low, high = self.level - _Z * self.error, self.level + _Z * self.error
        if low <= 0 or high >= 1 or self.histogram.largest_jump(low, high) > self.error / 2:
            return None
        return _implied_error(*self.histogram.quantiles(np.array([low, high])).tolist())

    def bounds(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that the quantile can be, `scores` standard errors away."""
        levels = self.level + self.error * scores
        least, most = self.histogram.quantile_ranges(levels)
        return np.where(levels <= 0, -np.inf, least), np.where(levels >= 1, np.inf, most)


@dataclass(frozen=True)
class _Inversion:
    """The effects that the two levels' joint confidence ellipse allows. Needs no density."""

    control: _Level
    variant: _Level
    correlation: float
    baseline: float
    changed: float
    freedom: float

    def interval(self, z: float) -> Interval:
        least0, most0, least1, most1 = self._ellipse(z)
        return _spanning(self.changed - self.baseline, least1 - most0, most1 - least0)

    def lift_interval(self, z: float) -> Interval:
        least0, most0, least1, most1 = self._ellipse(z)
        bases = np.array([least0, most0])
        if not (np.isfinite(bases).all() and (np.sign(bases) == np.sign(self.baseline)).all()):
            return _UNBOUNDED
        size = np.abs(bases)
        lift = (self.changed - self.baseline) / abs(self.baseline)
        return _spanning(lift, (least1 - bases) / size, (most1 - bases) / size)

    def z_score(self) -> float:
        return self._score

    def uncorrected_z_score(self) -> float:
        return self._score

    @cached_property
    def _score(self) -> float:
        def leaves_out_zero(z: float) -> bool:
            low, high = self.interval(z)
            return low > 0 or high < 0

        effect = self.changed - self.baseline
        if effect == 0:
            return 0.0
        return math.copysign(last_true(leaves_out_zero, 0.0, _LARGEST_Z, steps=20), effect)

    def _ellipse(self, z: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        z = as_student(z, self.freedom)
        turned = self.correlation * _COSINES + math.sqrt(1 - self.correlation**2) * _SINES
        return *self.control.bounds(z * _COSINES), *self.variant.bounds(z * turned)


def _spanning(estimate: float, lows: np.ndarray, highs: np.ndarray) -> Interval:
    return Interval(min(estimate, float(lows.min())), max(estimate, float(highs.max())))
