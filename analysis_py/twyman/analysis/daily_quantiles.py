"""A quantile's cumulative estimates, from one histogram per day."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from twyman.analysis.comparisons import Comparison, Outcome, attempt
from twyman.stats.bins import NO_VALUES
from twyman.stats.histogram import Histogram
from twyman.stats.quantiles import QuantileArm, quantile_effect


def daily_quantiles(comparison: Comparison, days: range) -> Iterator[Outcome]:
    """The effect by day. Clustering is today's: it grows with time, so earlier bands err wide."""
    level, series, cohort = comparison.estimand.level, comparison.metric.series, comparison.cohort
    assert level and series
    today = cohort.quantile_arms(series, level)
    so_far = dict.fromkeys((0, comparison.variant_key), NO_VALUES)
    for day in days:
        for key, bins in so_far.items():
            if added := cohort.summaries.get(("on day", series, key, day)):
                bins += added
            so_far[key] = cohort.summaries.get(("so far", series, key, day), bins)
        arms = [_shrunk(today[key], bins.histogram()) for key, bins in so_far.items()]
        yield attempt(partial(quantile_effect, arms, level, adjust=False))


def _shrunk(today: QuantileArm, histogram: Histogram) -> QuantileArm:
    """The same kind of users as today's, in proportion to the rows seen."""
    share = histogram.rows / max(today.histogram.rows, 1)
    counts = today.moments.select([0, 1])
    moments = replace(counts, users=round(counts.users * share), cross=counts.cross * share)
    if counts.sampling.is_clustered:  # the same few units, with fewer rows
        moments = replace(counts, cross=counts.cross / (share or 1))
    return QuantileArm(histogram, moments, round(today.users_with_data * share))
