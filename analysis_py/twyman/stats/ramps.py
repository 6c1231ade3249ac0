"""Recovers a split's changes from the counts of each day."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import xlogy

from twyman.stats.counts import sample_ratio_chi_square

_LEVEL = 0.01  # of finding a change that did not happen, and of doubting a round split


def steady_runs(counts: np.ndarray) -> list[slice]:
    """The likeliest division of rows into runs with one split each, at a price for every run."""
    sums = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    price = math.log(len(counts) / _LEVEL) + (counts.shape[1] - 2)
    best, starts = np.zeros(len(sums)), [[0]]
    for end in range(1, len(sums)):
        runs = sums[end] - sums[:end]
        scores = best[:end] + xlogy(runs, runs / runs.sum(axis=1, keepdims=True)).sum(axis=1)
        start = int(scores.argmax())
        best[end] = scores[start] - price
        starts.append([*starts[start], end])
    return [slice(*pair) for pair in pairwise(starts[-1])]


def round_weights(counts: np.ndarray, allows_zero: bool) -> list[float]:
    """The roundest percentages that fit."""
    percents, is_used = 100 * counts / counts.sum(), (counts > 0) | (not allows_zero)
    for step in (10, 5, 1, 0.1):
        weights = np.where(is_used, np.maximum(np.round(percents / step), 1) * step, 0)
        if is_used.sum() < 2:
            break
        used = counts[is_used].tolist(), weights[is_used].tolist()
        if sample_ratio_chi_square(*used).p_value > _LEVEL:
            break
    return weights.round(1).tolist()
