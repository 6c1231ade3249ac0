"""The charts of an experiment's results."""

from typing import NamedTuple

from twyman.report.drawing import (
    BLUE,
    GREEN,
    GREY,
    RED,
    Json,
    band,
    column_of,
    date_axis,
    escaped,
    figure,
    hover,
    line,
    whole_ticks,
)
from twyman.report.metrics import Metric
from twyman.report.quantiles import Curve, curves
from twyman.report.readings import interval_in_words
from twyman.report.results import Experiment, Row, grouped
from twyman.report.wording import signed_percent

_NO_LEGEND = {"showlegend": False}


class Chart(NamedTuple):
    result: Row  # the overall result that it explains
    figure: Json
    curve: Curve | None = None


def cumulative_charts(experiment: Experiment) -> list[Chart]:
    charts = []
    for result, rows in _series(experiment, experiment.daily):
        days, colour = [row.day.isoformat() for row in rows], _colour(result)
        is_relative = result.lift is not None
        point, plain, sequential = (
            ("lift", "lift", "sequential_lift") if is_relative else ("effect", "ci", "sequential")
        )
        traces = [
            *band("Sequential", days, rows, sequential, f"rgba({colour},0.13)"),
            *band("Single look", days, rows, plain, f"rgba({colour},0.22)"),
            line(point.capitalize(), days, column_of(rows, point), colour)
            | _NO_LEGEND
            | hover(_summaries(rows, point, sequential, experiment.metric(result.metric))),
        ]
        x_axis = date_axis(len(days))
        y_axis = _effect_axis(is_relative) | _settled_range(rows, point, sequential)
        charts.append(Chart(result, figure(traces, x_axis, y_axis)))
    return charts


def stopping_charts(experiment: Experiment) -> list[Chart]:
    charts = []
    for result, rows in _series(experiment, experiment.looks):
        days = [row.day.isoformat() for row in rows]
        traces = [
            line(name, days, column_of(rows, column), colour, dash)
            | {"connectgaps": True, "hovertemplate": "%{y:.2f}"}
            for name, column, colour, dash in (
                ("Ship above", "winning_score", GREEN, "dot"),
                ("Give up below", "futile_score", RED, "dot"),
                ("Evidence", "score", _colour(result), "solid"),
            )
            if any(value is not None for value in column_of(rows, column))
        ]
        title = {"text": "Standard errors in its favour", "standoff": 10}
        y_axis = _effect_axis(False) | {"title": title}
        charts.append(Chart(result, figure(traces, date_axis(len(days)), y_axis)))
    return charts


def days_since_exposure_charts(experiment: Experiment) -> list[Chart]:
    charts = []
    for result, rows in _series(experiment, experiment.days_since_exposure):
        days, colour = column_of(rows, "days_since_exposure"), _colour(result)
        is_relative = result.lift is not None
        point, ends = ("lift", "lift") if is_relative else ("effect", "ci")
        traces = [
            *band(None, days, rows, ends, f"rgba({colour},0.18)"),
            line(point.capitalize(), days, column_of(rows, point), colour)
            | _NO_LEGEND
            | hover(_summaries(rows, point, ends, experiment.metric(result.metric))),
        ]
        x_axis = {"title": {"text": "Days since exposure"}, **whole_ticks(len(days), 1)}
        y_axis = _effect_axis(is_relative) | _settled_range(rows, point, ends)
        charts.append(Chart(result, figure(traces, x_axis, y_axis)))
    return charts


def quantile_charts(experiment: Experiment) -> list[Chart]:
    return [_quantile_chart(curve, experiment) for curve in curves(experiment)]


def _quantile_chart(curve: Curve, experiment: Experiment) -> Chart:
    rows, metric, colour = curve.rows, curve.metric, _colour(curve.result)
    levels = [point.level for point in curve.points]
    texts = [
        [f"{p.control} → {p.variant}", f"Change {p.change}", f"{experiment.level}interval {p.ends}"]
        for p in curve.points
    ]
    traces = [
        *band(None, levels, rows, "plain", f"rgba({GREY},0.18)"),
        *band(None, levels, rows, "ci", f"rgba({colour},0.22)"),
        line("As observed", levels, column_of(rows, "plain_effect"), GREY, dash="dot")
        | {"hoverinfo": "skip"},
        line("Adjusted", levels, column_of(rows, "effect"), colour) | hover(texts),
    ]
    x_axis = {"type": "category", "categoryarray": levels, "tickfont": {"size": 9.5}}
    y_axis = _effect_axis(False)
    if metric.unit and metric.factor == 1:
        y_axis["title"]["text"] += f" ({escaped(metric.unit)})"
    return Chart(curve.result, figure(traces, x_axis, y_axis), curve)


def _summaries(rows: list[Row], point: str, prefix: str, metric: Metric) -> list[list[str]]:
    show = signed_percent if point == "lift" else metric.difference
    name = "sequential interval" if prefix.startswith("sequential") else "interval"
    ends = column_of(rows, f"{prefix}_low"), column_of(rows, f"{prefix}_high")
    return [
        [
            f"{metric.value(row.control_value)} → {metric.value(row.variant_value)}",
            f"{point.capitalize()} {'n/a' if value is None else show(value)}",
            f"{name} {interval_in_words(low, high, show)}",
        ]
        for row, value, low, high in zip(rows, column_of(rows, point), *ends, strict=True)
    ]


def _series(experiment: Experiment, rows: list[Row]) -> list[tuple[Row, list[Row]]]:
    """Each key result with its rows, where there is something to draw."""
    series = grouped(rows, lambda row: (row.metric, row.variant, row.aggregation))
    return [
        (result, found)
        for result in experiment.key_results
        if (found := series.get((result.metric, result.variant, result.aggregation)))
        and any(row.effect is not None for row in found)
    ]


def _colour(result: Row) -> str:
    return BLUE if result.is_trusted else GREY


def _effect_axis(is_relative: bool) -> Json:
    return {
        "title": {"text": "Lift" if is_relative else "Variant minus control", "standoff": 10},
        "tickformat": "+.3~p" if is_relative else "+,.4~r",
        "rangemode": "tozero",
        "zerolinecolor": f"rgb({GREY})",
    }


def _settled_range(rows: list[Row], point: str, prefix: str) -> Json:
    """Days with few users have vast intervals, which would flatten all the others."""
    points = [0.0, *(value for value in column_of(rows, point) if value is not None)]
    ends = zip(column_of(rows, f"{prefix}_low"), column_of(rows, f"{prefix}_high"), strict=True)
    widths = sorted(high - low for low, high in ends if low is not None and high is not None)
    if not widths or widths[-1] <= 3 * (usual := widths[len(widths) // 2]):
        return {}
    lowest = min(low for low in column_of(rows, f"{prefix}_low") if low is not None)
    return {"range": [max(min(points) - usual, min(lowest, *points)), max(points) + usual]}
