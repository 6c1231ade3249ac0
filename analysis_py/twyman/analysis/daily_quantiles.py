"""A quantile's cumulative estimates, from one histogram per day."""

from collections.abc import Callable
from functools import partial

import numpy as np

from twyman.analysis.aggregates import Columns
from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.stats.effect import Effect
from twyman.stats.histogram import Histogram
from twyman.stats.moments import Moments
from twyman.stats.quantiles import QuantileArm, quantile_effect


def holds_on(rows: Columns, day: int) -> np.ndarray:
    """Which rows stand at the day's end: those begun by then, and not yet replaced."""
    replaced = rows["next_day_number"] <= day if "next_day_number" in rows else False
    return (rows["day_number"] <= day) & ~np.asarray(replaced)


def daily_quantile(evidence: Evidence, comparison: Comparison, day: int) -> Callable[[], Effect]:
    """Clustering is taken as it stands today. It grows with time, so earlier bands err wide."""
    level, series = comparison.estimand.level, evidence.plan.series_of(comparison.metric)
    assert level
    today = evidence.everyone.quantile_arms(series, level)
    arms = []
    for key in (0, comparison.variant_key):
        if series.rows:
            arm_key = evidence.everyone.arms[key].key or 0
            bins = evidence.aggregates.group(
                "daily_bins", histogram_key=arm_key, series_key=series.key
            )
        else:
            bins = evidence.aggregates.group(
                "cumulative_user_bins",
                analysis_key=evidence.analysis.key,
                variant_key=key,
                series_key=series.key,
            )
        arms.append(_shrunk(today[key], _histogram(bins, day)))
    return partial(quantile_effect, arms, level, adjust=False)


def _histogram(bins: Columns | None, day: int) -> Histogram:
    if bins is None:
        return Histogram([], [], [])
    held = np.flatnonzero(holds_on(bins, day))
    held = held[np.argsort(bins["bin"][held], kind="stable")]
    starts = np.unique(bins["bin"][held], return_index=True)[1]
    if not len(starts):
        return Histogram([], [], [])
    merges = ((np.add, "row_count"), (np.minimum, "lowest"), (np.maximum, "highest"))
    return Histogram(*(merge.reduceat(bins[name][held], starts) for merge, name in merges))


def _shrunk(today: QuantileArm, histogram: Histogram) -> QuantileArm:
    """The same kind of users as today's, in proportion to the rows seen."""
    share = histogram.rows / max(today.histogram.rows, 1)
    counts = today.moments.select([0, 1])
    moments = Moments(round(counts.users * share), counts.mean, counts.cross * share)
    return QuantileArm(histogram, moments, round(today.users_with_data * share))
