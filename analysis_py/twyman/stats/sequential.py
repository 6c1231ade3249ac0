"""Confidence sequences (asymptotic normal mixture), valid however often one looks.

`progress` is the clock over its planned final value: user-days since exposure over planned
user-days, or else elapsed days over planned days. It may exceed 1.
"""

import math


def sequential_z(progress: float, alpha: float = 0.05) -> float:
    """The critical value to pass to `Effect.interval(z=...)`; 3.04 at the planned end."""
    r = _information(progress, alpha)
    return math.sqrt((1 + 1 / r) * math.log((1 + r) / alpha**2))


def sequential_p_value(z_score: float, progress: float, alpha: float = 0.05) -> float:
    """Under `alpha` exactly when the score exceeds `sequential_z(progress, alpha)`."""
    r = _information(progress, alpha)
    return min(1.0, math.sqrt(1 + r) * math.exp(-z_score * z_score * r / (2 * (1 + r))))


def _information(progress: float, alpha: float) -> float:
    """The data's precision over the mixture's, tuned to be tightest at the planned end."""
    if not (0 < progress < math.inf and 0 < alpha < 1):
        raise ValueError(f"need progress > 0 and 0 < alpha < 1, not {progress} and {alpha}")
    surprise = -2 * math.log(alpha)
    return (surprise + math.log1p(surprise)) * progress
