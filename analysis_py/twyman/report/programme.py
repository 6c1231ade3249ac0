"""What the finished experiments add up to."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from twyman.report.metrics import Metric
from twyman.report.results import Experiment, Results, Row, grouped


class Combined(NamedTuple):
    """The lifts that shipped on one primary metric, compounded."""

    metric: Metric
    better: str
    shipped: int
    lift: float
    shrunk_lift: float | None


class Programme(NamedTuple):
    entries: list[tuple[Experiment, Row]]  # the latest first
    finished: int
    trusted: int
    shipped: int
    median_days: float | None
    combined: list[Combined]


def programme_of(results: Results) -> Programme:
    """Counts are of experiments. Only one variant of each can ship, so its best is taken."""
    entries = [(each, row) for each in results.experiments for row in each.programme]
    entries.sort(key=lambda entry: str(entry[1].started_at or ""), reverse=True)
    finished = [each for each in results.experiments if each.programme]
    trusted = [each for each in finished if any(row.is_trusted for row in each.programme)]
    winners = [
        (each, max(won, key=lambda row: abs(row.lift or 0)))
        for each in trusted
        if (won := [row for row in each.programme if row.decision == "ship"])
    ]
    days = [length for each in trusted if (length := each.programme[0].elapsed_days)]
    by_metric = grouped((w for w in winners if w[1].lift is not None), lambda w: w[1].metric)
    combined = [
        Combined(
            own[0][0].metric(name),
            own[0][1].better,
            len(own),
            _compounded([row.lift for _, row in own]) or 0.0,
            _compounded([row.shrunk_lift for _, row in own]),
        )
        for name, own in sorted(by_metric.items())
    ]
    counts = len(finished), len(trusted), len(winners)
    return Programme(entries, *counts, median(days) if days else None, combined)


def _compounded(lifts: Sequence[float | None]) -> float | None:
    return None if None in lifts else math.prod(1 + (lift or 0) for lift in lifts) - 1
