"""Ways to run a sample through Twyman's estimators, and others to compare them with."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit

from testbed.calibration.designs import Sample
from twyman.plan.estimands import ROW_CURVE, USER_STEPS
from twyman.stats.bins import COARSE, Bins, Refinement, heavy_ranges, interval_ranges
from twyman.stats.effect import Effect
from twyman.stats.means import mean_effect
from twyman.stats.moments import Moments
from twyman.stats.quantiles import QuantileArm, count_columns, quantile_arms, quantile_effect
from twyman.stats.runs import Runs


def estimator(sample: Sample, p: float | None, binned: bool = False) -> Callable[..., Effect]:
    """Aggregate once. Call the result for the default estimate, or with `adjust=False`."""
    memberships = [sample.arm == arm for arm in range(max(sample.arm.max(), 1) + 1)]
    if p is not None and binned:
        return partial(quantile_effect, [binned_arm(sample, mask, p) for mask in memberships], p)
    if p is not None:
        (arms,) = quantile_arms(sample.y, memberships, [p], sample.features, sample.owners)
        return partial(quantile_effect, arms, p)
    outcomes = [sample.y] if sample.denominator is None else [sample.y, sample.denominator]
    moments = [
        Moments.from_arrays(*(v[members] for v in outcomes + sample.features), third=len(outcomes))
        for members in map(np.flatnonzero, memberships)
    ]
    is_ratio = sample.denominator is not None
    return partial(mean_effect, moments, ratio=is_ratio, binary_denominator=sample.is_double)


def binned_arm(sample: Sample, is_member: np.ndarray, p: float) -> QuantileArm:
    """The fold's passes over one arm: coarse bins, closer looks, and lastly the counts."""
    values, owners = _rows_of(sample, is_member)
    order, members = np.argsort(owners, kind="stable"), np.flatnonzero(is_member)
    rows = Runs.of(values[order], np.bincount(owners, minlength=len(is_member))[members])
    levels = sorted({p, *(USER_STEPS if sample.owners is None else ROW_CURVE)})

    histogram = Bins.of(values, COARSE).histogram()
    while (ranges := heavy_ranges(histogram, levels)).size:
        histogram = Refinement.of(values, [ranges]).applied_to(histogram)
    counts = Moments.from_arrays(
        *count_columns(rows, [histogram.threshold(p)]), *(x[members] for x in sample.features)
    )
    histogram = Refinement.of(values, interval_ranges(histogram, levels)).applied_to(histogram)
    return QuantileArm.at(0, 1, histogram, counts)


def fully_weighted_effect(sample: Sample, p: float) -> float:
    """Calibration weights on every row, which the one-step form approximates."""
    x = np.array(sample.features, dtype=float)
    x -= x.mean(axis=1, keepdims=True)
    quantiles = []
    for is_member in (sample.arm == 0, sample.arm == 1):
        own = x.compress(is_member, axis=1)
        centre = own.mean(axis=1)
        own -= centre[:, None]
        weights = np.zeros(len(is_member))
        weights[is_member] = 1 / own.shape[1] - np.linalg.lstsq(own @ own.T, centre)[0] @ own
        values, owners = _rows_of(sample, is_member)
        order = np.argsort(values)
        values, curve = values[order], np.cumsum(weights[owners[order]])
        ends_tie = np.append(values[1:] > values[:-1], True)
        quantiles.append(values[np.argmax(ends_tie & (curve / curve[-1] >= p - 1e-10))])
    return float(quantiles[1] - quantiles[0])


def quantile_regression_effect(y: np.ndarray, arm: np.ndarray, x: np.ndarray, p: float) -> float:
    """The arm's coefficient, by Newton's method on a check loss whose corner is barely rounded."""
    design = np.array([np.ones(len(y)), arm, x])
    coefficients = np.linalg.solve(design @ design.T, design @ y)
    coefficients[0] += np.quantile(y - coefficients @ design, p)
    for width in (0.2, 0.1, 0.05, 0.02, 0.01, 0.01):
        below = expit((coefficients @ design - y) / width)
        curvature = (design * (below * (1 - below) / width)) @ design.T
        coefficients += np.linalg.solve(curvature, design @ (p - below))
    return float(coefficients[1])


def _rows_of(sample: Sample, is_member: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    owners = np.arange(len(sample.y)) if sample.owners is None else sample.owners
    rows = np.flatnonzero(is_member[owners])
    return sample.y[rows], owners[rows]
