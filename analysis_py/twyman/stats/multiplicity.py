"""Corrected p-values, returned in the order given."""

from collections.abc import Sequence

import numpy as np


def holm(p_values: Sequence[float]) -> list[float]:
    """Controls the chance of any false positive."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    return _restored(np.maximum.accumulate(scaled), order)


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    """Controls the expected share of discoveries that are false."""
    order = np.argsort(p_values)[::-1]
    scaled = np.asarray(p_values, dtype=float)[order] * len(order) / np.arange(len(order), 0, -1)
    return _restored(np.minimum.accumulate(scaled), order)


def _restored(corrected: np.ndarray, order: np.ndarray) -> list[float]:
    if np.isnan(corrected).any():
        raise ValueError("a p-value is missing; leave out the rows that have no estimate")
    return np.minimum(corrected, 1.0)[np.argsort(order)].tolist()
