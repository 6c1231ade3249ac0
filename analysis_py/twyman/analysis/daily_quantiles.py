"""A quantile's cumulative estimates, from one histogram per day."""

from collections.abc import Callable

import numpy as np

from twyman.analysis.aggregates import Columns
from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.plan.model import Series
from twyman.stats.effect import Effect
from twyman.stats.histogram import Histogram
from twyman.stats.moments import Moments
from twyman.stats.quantiles import QuantileArm, quantile_effect


def holds_on(rows: Columns, day: int) -> np.ndarray:
    """Which rows stand at the day's end: those begun by then, and not yet replaced."""
    replaced = rows["next_day_number"] <= day if "next_day_number" in rows else False
    return (rows["day_number"] <= day) & ~np.asarray(replaced)


def daily_quantile(evidence: Evidence, comparison: Comparison) -> Callable[[int], Effect]:
    """The effect by day. Clustering is today's: it grows with time, so earlier bands err wide."""
    level, series = comparison.estimand.level, evidence.plan.series_of(comparison.metric)
    assert level
    today = evidence.everyone.quantile_arms(series, level)
    pair = [(today[key], _bins(evidence, series, key)) for key in (0, comparison.variant_key)]

    def on(day: int) -> Effect:
        arms = [_shrunk(arm, _histogram(bins, day)) for arm, bins in pair]
        return quantile_effect(arms, level, adjust=False)

    return on


def _bins(evidence: Evidence, series: Series, variant_key: int) -> Columns | None:
    if series.rows:
        arm_key = evidence.everyone.arms[variant_key].key or 0
        return evidence.aggregates.group("daily_bins", histogram_key=arm_key, series_key=series.key)
    return evidence.aggregates.group(
        "cumulative_user_bins",
        analysis_key=evidence.analysis.key,
        variant_key=variant_key,
        series_key=series.key,
    )


def _histogram(bins: Columns | None, day: int) -> Histogram:
    if bins is None or not len(held := np.flatnonzero(holds_on(bins, day))):
        return Histogram([], [], [])
    starts = np.flatnonzero(np.diff(bins["bin"][held], prepend=-np.inf))
    merges = ((np.add, "row_count"), (np.minimum, "lowest"), (np.maximum, "highest"))
    return Histogram(*(merge.reduceat(bins[name][held], starts) for merge, name in merges))


def _shrunk(today: QuantileArm, histogram: Histogram) -> QuantileArm:
    """The same kind of users as today's, in proportion to the rows seen."""
    share = histogram.rows / max(today.histogram.rows, 1)
    counts = today.moments.select([0, 1])
    moments = Moments(round(counts.users * share), counts.mean, counts.cross * share)
    return QuantileArm(histogram, moments, round(today.users_with_data * share))
