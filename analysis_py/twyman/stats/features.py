"""Covariates in memory, where NaN means missing, turned into features for the adjustment."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

# Coarse to fine: a small experiment keeps only the first few features.
STEP_LEVELS = (0.5, 0.8, 0.2, 0.9, 0.7, 0.3, 0.95, 0.6, 0.4, 0.1, 0.98)


def linear_features(covariates: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each covariate, and a flag where any of it is missing."""
    features = []
    for covariate in covariates:
        is_missing = np.isnan(covariate)
        if not is_missing.any():
            features.append(covariate)
        elif not is_missing.all():
            # Beside the flag any filler fits alike; the mean is the best conditioned.
            features += [np.where(is_missing, np.nanmean(covariate), covariate), is_missing]
    return features


def step_features(covariates: Sequence[np.ndarray], *, with_linear: bool) -> list[np.ndarray]:
    """Missing flags and steps at each covariate's quantiles, which fit a curve of any shape.

    Totals over a user's events grow without bound, so they need the linear terms as well.
    """
    if with_linear:
        features = linear_features(covariates)
    else:
        features = [flags for flags in map(np.isnan, covariates) if flags.any()]
    in_turn = zip_longest(*map(_steps, covariates))
    return features + [step for steps in in_turn for step in steps if step is not None]


def _steps(covariate: np.ndarray) -> list[np.ndarray]:
    ordered = np.sort(covariate)
    known = ordered[: ordered.searchsorted(np.nan)]
    # Nothing exceeds the maximum, so a step there moves down to the value before it.
    below_maximum = known.searchsorted(known[-1]) if len(known) else 0
    if below_maximum == 0:
        return []
    ranks = np.minimum(np.ceil(np.array(STEP_LEVELS) * len(known)).astype(int), below_maximum)
    return [covariate > edge for edge in dict.fromkeys(known[ranks - 1].tolist())]
