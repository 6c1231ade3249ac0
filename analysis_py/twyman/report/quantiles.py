"""One curve for each series of values, however many metrics are quantiles of it."""

from typing import NamedTuple

from twyman.report.metrics import Metric
from twyman.report.readings import interval_in_words
from twyman.report.results import Experiment, Row, grouped


class Point(NamedTuple):
    level: str
    control: str
    variant: str
    change: str
    ends: str


class Curve(NamedTuple):
    result: Row  # an untrusted one, if any of its metrics has one
    title: str
    metric: Metric
    rows: list[Row]
    points: list[Point]


def curves(experiment: Experiment) -> list[Curve]:
    by_metric = grouped(experiment.quantiles, lambda row: (row.metric, row.variant))
    series: list[tuple[list[Row], dict[float, Row]]] = []
    for result in experiment.deciding:
        own = {row.p: row for row in by_metric.get((result.metric, result.variant), [])}
        for results, levels in series:
            if results[0].better == result.better and _coincide(levels, own):
                results.append(result)
                levels.update(own | levels)
                break
        else:
            series += [([result], own)] if own else []
    return [_curve(results, levels, experiment) for results, levels in series]


def _coincide(one: dict[float, Row], other: dict[float, Row]) -> bool:
    def figures(row: Row) -> tuple[object, ...]:
        return row.variant, row.control_value, row.variant_value, row.plain_low, row.plain_high

    shared = one.keys() & other.keys()
    return len(shared) > 1 and all(figures(one[p]) == figures(other[p]) for p in shared)


def _curve(results: list[Row], levels: dict[float, Row], experiment: Experiment) -> Curve:
    metrics = [experiment.metric(result.metric) for result in results]
    metric, rows = metrics[0], [levels[p] for p in sorted(levels)]
    points = [
        Point(
            "Median" if row.p == 0.5 else f"p{row.p * 100:.10g}",
            metric.value(row.control_value),
            metric.value(row.variant_value),
            metric.difference(row.effect),
            interval_in_words(row.ci_low, row.ci_high, metric.difference),
        )
        for row in rows
    ]
    result = min(results, key=lambda result: result.is_trusted)
    return Curve(result, " and ".join(each.label for each in metrics), metric, rows, points)
