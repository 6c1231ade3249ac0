"""Ways to run a sample through Twyman's estimators, and others to compare them with."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit
from twyman.plan.series import ROW_CURVE, USER_CURVE

from benchmarks.calibration.designs import Sample
from twyman.plan.literals import CURVE_MESH, METRIC_MESH
from twyman.stats.effect import Effect
from twyman.stats.histogram import Histogram
from twyman.stats.means import mean_effect
from twyman.stats.moments import Moments
from twyman.stats.quantiles import QuantileArm, quantile_arms, quantile_effect

# As in the model twyman_bin_splits.
MOST_PIECES = 16_384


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
    """The aggregates as the warehouse supplies them."""
    values, owners = _rows_of(sample, is_member)
    curve = USER_CURVE if sample.owners is None else ROW_CURVE
    members, histogram = np.flatnonzero(is_member), warehouse_histogram(values, p, curve)
    rows = np.bincount(owners, minlength=len(is_member))[members]
    below = np.bincount(owners, values <= histogram.threshold(p), len(is_member))[members]
    moments = Moments.from_arrays(below, rows, *(x[members] for x in sample.features))
    return QuantileArm(histogram, moments, np.count_nonzero(rows))


def warehouse_histogram(values: np.ndarray, p: float, curve: list[float]) -> Histogram:
    """Bins 1% wide, cut into finer pieces the nearer they are to any level, ends apart."""
    ordered, n = np.sort(values), len(values)
    with np.errstate(divide="ignore"):
        sizes = np.floor(100 * np.log(np.abs(ordered)) + 0.5)
    starts_bin = (sizes[1:] != sizes[:-1]) | (np.sign(ordered[1:]) != np.sign(ordered[:-1]))
    bins = _histogram(ordered, starts_bin)

    through = np.cumsum(bins.counts)
    rows_per_piece = np.full(len(through), n / 100)
    meshes = dict.fromkeys(curve, CURVE_MESH) | {p: METRIC_MESH}
    for level, (fineness, grading, reach) in meshes.items():
        error = np.sqrt(level * (1 - level) * n)
        distance = np.maximum(level * n - through, through - bins.counts - level * n)
        finer = np.maximum(error / fineness, distance / grading)
        np.minimum(rows_per_piece, finer, out=rows_per_piece, where=distance < reach * error)
    wanted = np.ceil(bins.counts / rows_per_piece)
    low, high, pieces = (
        np.repeat(column, bins.counts.astype(int))
        for column in (bins.minimums, bins.maximums, np.minimum(wanted, MOST_PIECES) + 0.5**0.5)
    )
    piece = np.floor((ordered - low) / np.where(high > low, high - low, 1) * pieces)
    piece[ordered == high], piece[ordered == low] = np.inf, -1
    piece[np.repeat(wanted == 1, bins.counts.astype(int))] = 0
    return _histogram(ordered, starts_bin | (piece[1:] != piece[:-1]))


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


def _histogram(ordered: np.ndarray, starts_bin: np.ndarray) -> Histogram:
    edges = np.flatnonzero(np.concatenate([[True], starts_bin, [True]]))
    return Histogram(np.diff(edges), ordered[edges[:-1]], ordered[edges[1:] - 1])
