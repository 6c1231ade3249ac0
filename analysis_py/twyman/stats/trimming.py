"""Bounds on an effect when treatment changes how many rows there are (Lee's trimming).

They assume that treatment only adds rows, or only removes them.
"""

import math
from typing import NamedTuple

from twyman.stats.effect import Effect, Interval
from twyman.stats.errors import NotEstimable
from twyman.stats.histogram import Histogram

_LARGEST_SHARE = 0.999


class TrimmedBounds(NamedTuple):
    """The least and most that the effect can be on rows that both arms would have had."""

    low: float
    high: float
    low_std_error: float
    high_std_error: float

    def interval(self, z: float) -> Interval:
        """Give this to `interval_verdict`: it fails on the mildest bound, passes on the worst."""
        return Interval(self.low - z * self.low_std_error, self.high + z * self.high_std_error)


def shifted_share(rows_per_user: Effect) -> float:
    """The share of the fuller arm's rows that the other arm lacks."""
    fewer, more = sorted([rows_per_user.control_value, rows_per_user.variant_value])
    return 1 - fewer / more if more > 0 else 0.0


def trimmed_bounds(
    plain: Effect,
    rows_per_user: Effect,
    control: Histogram,
    variant: Histogram,
    p: float | None = None,
    *,
    relative: bool = True,
) -> TrimmedBounds:
    """Bounds on the lift, or the absolute effect, of a p-quantile; without `p`, of an average.

    `plain` and `rows_per_user` are the unadjusted effects on the metric and on its denominator.
    """
    error = plain.lift_std_error if relative else plain.std_error
    if error is None or rows_per_user.log_lift_std_error is None:
        raise NotEstimable("undefined", "control is zero, or a variant has no rows")
    variant_has_more = rows_per_user.effect > 0
    fuller = variant if variant_has_more else control

    def trim(share: float) -> Interval:
        share = min(share, _LARGEST_SHARE)
        return fuller.trimmed_mean(share) if p is None else fuller.trimmed_quantile(p, share)

    def bounds(share: float) -> list[float]:
        # Only the movement is read from the bins, so most of their error cancels.
        moves = [end - trim(0).low for end in trim(share)]
        before, after = plain.control_value, plain.variant_value
        if variant_has_more:
            pairs = [(before, after + move) for move in moves]
        else:
            pairs = [(before + move, after) for move in moves]
        if relative and any(base * before <= 0 for base, _ in pairs):
            return [-math.inf, math.inf]
        return sorted((value - base) / (abs(base) if relative else 1) for base, value in pairs)

    share = shifted_share(rows_per_user)
    ends = bounds(share)
    nudged = bounds(share + (1 - share) * rows_per_user.log_lift_std_error)
    errors = [
        math.hypot(error, moved - end) if math.isfinite(end) else math.inf
        for end, moved in zip(ends, nudged, strict=True)
    ]
    return TrimmedBounds(*ends, *errors)
