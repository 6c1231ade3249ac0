"""Which kinds of event fell into the gaps of a sequence? A lost event leaves no name.

Two clues do. The variant is short of that kind, by about as many as it has gaps; but treatment can
change the mix of events too. And the gaps lie between the events that this kind lies between.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

_SURE = 0.9
_PRIORS = {"all": 0.5, 1: 0.4, 2: 0.1}  # by how many kinds are lost
_USUAL_EFFECT = 0.04  # of a treatment on the log count of one kind
_DISPERSION = 2  # of counts, which cluster by user
_UNSEEN, _DOUBT = 1.25, 0.3  # a stream's ends leave no gap, so more are lost than are seen to be
_STEADINESS = 200  # the variants' orders of events are as alike as two samples of this size


class Sequences(NamedTuple):
    """One variant's events. Both matrices count pairs of kinds: the earlier, then the later."""

    received: np.ndarray
    adjacent: np.ndarray
    around_gaps: np.ndarray
    lost: float


def lost_kinds(sound: Sequences, lossy: Sequences) -> list[int]:
    """The kinds that are surely among those which `lossy` loses more than other kinds."""
    kinds = len(sound.received)
    if kinds < 2 or not (lossy.lost and sound.received.any() and lossy.received.any()):
        return []
    usual_share = min(sound.lost / sound.received.sum() * lossy.received.sum() / lossy.lost, 1)
    sets, priors = [np.ones(kinds, bool)], [_PRIORS["all"]]
    for size in range(1, min(kinds, 3)):
        chosen = list(combinations(range(kinds), size))
        sets += [np.isin(np.arange(kinds), each) for each in chosen]
        priors += [_PRIORS[size] / len(chosen)] * len(chosen)
    fits = [
        _fit_of_mix(sound, lossy, is_lost, lossy.lost * (1 - usual_share))
        + _fit_of_neighbours(sound, lossy, is_lost, usual_share)
        for is_lost in sets
    ]
    chances = softmax(np.log(priors) + fits)
    return np.flatnonzero(chances[1:] @ np.array(sets[1:]) >= _SURE).tolist()


def _fit_of_mix(sound: Sequences, lossy: Sequences, is_lost: np.ndarray, excess: float) -> float:
    before, after = sound.received + 0.5, lossy.received + 0.5
    fall = np.log1p(_UNSEEN * excess / after[is_lost].sum()) * is_lost
    residuals = np.log(after / before) + fall
    variances = _DISPERSION * (1 / before + 1 / after) + _USUAL_EFFECT**2
    # Unknown are the variants' overall ratio, and the exact size of the fall.
    covariance = np.diag(variances) + 100 + _DOUBT**2 * np.outer(fall, fall)
    distance = residuals @ np.linalg.solve(covariance, residuals)
    return float(-(distance + np.linalg.slogdet(covariance)[1]) / 2)


def _fit_of_neighbours(
    sound: Sequences, lossy: Sequences, is_lost: np.ndarray, usual_share: float
) -> float:
    """Dirichlet-multinomial, for the events just before the gaps and for those just after."""
    fit = 0.0
    for order in (np.asarray, np.transpose):
        adjacent = order(sound.adjacent)
        seen = order(lossy.around_gaps).sum(axis=1) / _DISPERSION
        usual = order(sound.around_gaps).sum(axis=1) + 10 * _shares(adjacent.sum(axis=1))
        own = adjacent[:, is_lost].sum(axis=1)
        shares = usual_share * _shares(usual) + (1 - usual_share) * _shares(own)
        prior = 0.5 + min(own.sum() / _DISPERSION, _STEADINESS) * shares
        fit += (gammaln(prior + seen) - gammaln(prior)).sum()
        fit -= gammaln((prior + seen).sum()) - gammaln(prior.sum())
    return float(fit)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / max(counts.sum(), 1)
