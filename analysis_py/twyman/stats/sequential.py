"""Confidence sequences (asymptotic normal mixture), valid however often one looks.

`progress` is the clock over its planned final value: user-days since exposure over planned
user-days, or else elapsed days over planned days. It may exceed 1.
"""

import math
from typing import NamedTuple

# With no planned end, the days after which a sequence is tightest. An `mde` takes over as soon as
# it is in reach by then; were it tiny, it alone would hide even a vast effect for years.
OPEN_DAYS, _OPEN_DAYS_WITH_MDE = 28, 90


class Tuning(NamedTuple):
    """A sequence is tightest after `days`, or as soon as one look could detect `mde`.

    Both are fixed before any data are seen, or the guarantee is void.
    """

    days: float
    mde: float | None = None

    @classmethod
    def of(cls, days: float | None, mde: float | None) -> "Tuning":
        return cls(days) if days else cls(_OPEN_DAYS_WITH_MDE if mde else OPEN_DAYS, mde)


def sequential_z(progress: float, alpha: float = 0.05) -> float:
    """The critical value to pass to `Effect.interval(z=...)`; 3.04 at the planned end."""
    r = _information(progress, alpha)
    return math.sqrt((1 + 1 / r) * math.log((1 + r) / alpha**2))


def sequential_p_value(z_score: float, progress: float, alpha: float = 0.05) -> float:
    """Under `alpha` exactly when the score exceeds `sequential_z(progress, alpha)`."""
    r = _information(progress, alpha)
    return min(1.0, math.sqrt(1 + r) * math.exp(-z_score * z_score * r / (2 * (1 + r))))


def single_look_level(alpha: float) -> float:
    """The level at which one look would ask as much as the sequence does at its tightest."""
    return math.erfc(sequential_z(1, alpha) / math.sqrt(2))


def _information(progress: float, alpha: float) -> float:
    """The data's precision over the mixture's, tuned to be tightest at the planned end."""
    if not (0 < progress < math.inf and 0 < alpha < 1):
        raise ValueError(f"need progress > 0 and 0 < alpha < 1, not {progress} and {alpha}")
    surprise = -2 * math.log(alpha)
    return (surprise + math.log1p(surprise)) * progress
