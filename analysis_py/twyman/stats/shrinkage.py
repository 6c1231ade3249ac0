"""Shrinks estimates towards zero, with a prior that is fitted to all of them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

_STEPS = 500


def shrink(estimates: ArrayLike, std_errors: ArrayLike) -> np.ndarray:
    """The posterior means. The prior is a mixture of zero-centred normals, for heavy tails.

    The mixture has one imaginary experiment, spread over its widths, so that a few quiet
    experiments cannot prove that nothing ever has an effect.
    """
    values, errors = (np.asarray(x, float)[:, None] for x in (estimates, std_errors))
    narrowest = float(np.median(errors)) / 8
    doublings = np.log2(max(float(np.abs(values).max()) / narrowest, 8.0))
    prior_variances = (narrowest * 2 ** np.arange(np.ceil(doublings) + 1)) ** 2
    variances = prior_variances + errors**2
    likelihoods = softmax(-(values**2 / variances + np.log(variances)) / 2, axis=1)
    shares = likelihoods
    for _ in range(_STEPS):  # expectation and maximisation
        shares = likelihoods * (shares.sum(axis=0) + 1 / len(prior_variances))
        shares /= shares.sum(axis=1, keepdims=True)
    return (shares * prior_variances / variances * values).sum(axis=1)
