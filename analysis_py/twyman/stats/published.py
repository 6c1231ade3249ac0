"""Udemy's variance-reduced quantile effect (Flynn), kept as the yardstick for ours.

Each arm absorbs the covariates' whole imbalance, so the difference is corrected twice: the
estimator is consistent, but removes little variance.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from twyman.stats.adjustment import select_features
from twyman.stats.effect import Effect
from twyman.stats.errors import NotEstimable
from twyman.stats.moments import Moments
from twyman.stats.quantiles import observed_quantiles, quantile_arms
from twyman.stats.wald import wald_effect


def published_quantile_effect(
    y: np.ndarray, is_treated: np.ndarray, p: float, features: Sequence[np.ndarray]
) -> Effect:
    """Distribution regression, with the interval from its stacked moment conditions."""
    (arms,) = quantile_arms(y, (~is_treated, is_treated), [p], features)
    observed = observed_quantiles(arms, p)
    kept = select_features([arm.moments for arm in arms], outcomes=2)
    everyone = Moments.pooled([arm.moments for arm in arms])
    centre, spread = everyone.mean[2:], np.sqrt(everyone.covariance.diagonal()[2:])
    if any(len(arm.histogram.counts) == 1 for arm in arms):
        raise NotEstimable("zero_variance", "a constant has no kernel density", *observed)

    order = np.argsort(y)
    y, is_treated = y[order], is_treated[order]
    x = [(features[j][order] - centre[j]) / spread[j] for j in kept]
    quantiles, influences = [], []
    for is_target in (~is_treated, is_treated):
        design = np.column_stack([np.ones(len(y)), is_target, *x])
        quantiles.append(_solve_quantile(y, design, p))
        influences.append(_influence(y, design, p, quantiles[-1]))
    covariance = np.cov(influences) / len(y)
    if not covariance.trace() - 2 * covariance[0, 1] > 1e-12 * covariance.trace():
        raise NotEstimable("zero_variance", "the moment conditions do not vary", *observed)
    return wald_effect(observed, (quantiles[0], quantiles[1]), covariance, kept_features=kept)


def _solve_quantile(y: np.ndarray, design: np.ndarray, p: float) -> float:
    """The first q at which F_other(q) + b(q) reaches p, for ascending `y`.

    b(q) is the arm's coefficient in the regression of 1(y ≤ q) on the design. It is linear in
    those indicators, so one cumulative sum runs the regression at every q.
    """
    is_other = 1 - design[:, 1]
    coefficient_weights = design @ np.linalg.inv(design.T @ design)[1]
    curve = np.cumsum(is_other / is_other.sum() + coefficient_weights)
    ends_tie = np.append(y[1:] > y[:-1], True)
    return float(y[np.argmax(ends_tie & (curve >= p - 1e-10))])


def _influence(y: np.ndarray, design: np.ndarray, p: float, q: float) -> np.ndarray:
    """The row of -G⁻¹g that belongs to q, for the parameters (q, regression coefficients)."""
    is_below, is_other = (y <= q).astype(float), 1 - design[:, 1]
    gram = design.T @ design / len(y)
    coefficients = np.linalg.solve(gram, design.T @ is_below / len(y))
    conditions = np.column_stack(
        [
            is_other * (p - coefficients[1] - is_below),
            design * (is_below - design @ coefficients)[:, None],
        ]
    )
    density = _conditional_density(y, design, q)
    jacobian = np.zeros((len(gram) + 1, len(gram) + 1))
    jacobian[0, 0] = -np.mean(is_other * density)
    jacobian[0, 2] = -np.mean(is_other)
    jacobian[1:, 0] = design.T @ density / len(y)
    jacobian[1:, 1:] = -gram
    try:
        return -conditions @ np.linalg.inv(jacobian)[0]
    except np.linalg.LinAlgError:
        raise NotEstimable("undefined", "the kernel density is zero at the quantile") from None


def _conditional_density(y: np.ndarray, design: np.ndarray, q: float) -> np.ndarray:
    """Each user's density at q: a logistic model's shape, scaled to the arm's kernel estimate."""
    chance = _logistic_fit(design, y <= q)
    density = np.maximum(chance * (1 - chance), 1e-12)
    for arm in (design[:, 1] == 0, design[:, 1] == 1):
        density[arm] *= _kernel_density(y[arm], q) / density[arm].mean()
    return density


def _logistic_fit(design: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Fitted probabilities by Newton's method; the slight ridge survives separation."""
    ridge = 1e-6 * np.eye(design.shape[1])
    coefficients = np.zeros(design.shape[1])
    for _ in range(25):
        chance = expit(design @ coefficients)
        curvature = (design.T * (chance * (1 - chance))) @ design + ridge
        step = np.linalg.solve(curvature, design.T @ (outcome - chance) - ridge @ coefficients)
        coefficients += step
        if np.abs(step).max() < 1e-4:
            break
    return expit(design @ coefficients)


def _kernel_density(values: np.ndarray, at: float) -> float:
    """Gaussian kernel, with Silverman's bandwidth."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    spread = min(values.std(), (upper - lower) / 1.34) or values.std()
    bandwidth = 0.9 * spread * len(values) ** -0.2
    heights = np.exp(-0.5 * ((values - at) / bandwidth) ** 2)
    return float(heights.mean() / (bandwidth * math.sqrt(2 * math.pi)))
