"""Plotly figures as plain data: its Python objects take longer to build than the whole report."""

import html
from typing import Any, NamedTuple

from twyman.report.metrics import Metric
from twyman.report.quantiles import Curve, curves
from twyman.report.readings import interval_in_words
from twyman.report.results import Experiment, Row, grouped
from twyman.report.wording import one_line, signed_percent

Json = dict[str, Any]

# These suit both themes. The stylesheet colours the text.
_BLUE, _GREY, _GREEN, _RED = "74,120,235", "125,134,150", "40,160,100", "220,85,75"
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
            *_band("Sequential", days, rows, sequential, f"rgba({colour},0.13)"),
            *_band("Single look", days, rows, plain, f"rgba({colour},0.22)"),
            _line(point.capitalize(), days, _column(rows, point), colour)
            | _NO_LEGEND
            | _hover(_summaries(rows, point, sequential, experiment.metric(result.metric))),
        ]
        x_axis = _date_axis(len(days))
        y_axis = _effect_axis(is_relative) | _settled_range(rows, point, sequential)
        charts.append(Chart(result, _figure(traces, x_axis, y_axis)))
    return charts


def stopping_charts(experiment: Experiment) -> list[Chart]:
    charts = []
    for result, rows in _series(experiment, experiment.looks):
        days = [row.day.isoformat() for row in rows]
        traces = [
            _line(name, days, _column(rows, column), colour, dash)
            | {"connectgaps": True, "hovertemplate": "%{y:.2f}"}
            for name, column, colour, dash in (
                ("Ship above", "winning_score", _GREEN, "dot"),
                ("Give up below", "futile_score", _RED, "dot"),
                ("Evidence", "score", _colour(result), "solid"),
            )
            if any(value is not None for value in _column(rows, column))
        ]
        title = {"text": "Standard errors in its favour", "standoff": 10}
        y_axis = _effect_axis(False) | {"title": title}
        charts.append(Chart(result, _figure(traces, _date_axis(len(days)), y_axis)))
    return charts


def days_since_exposure_charts(experiment: Experiment) -> list[Chart]:
    charts = []
    for result, rows in _series(experiment, experiment.days_since_exposure):
        days, colour = _column(rows, "days_since_exposure"), _colour(result)
        is_relative = result.lift is not None
        point, ends = ("lift", "lift") if is_relative else ("effect", "ci")
        traces = [
            *_band(None, days, rows, ends, f"rgba({colour},0.18)"),
            _line(point.capitalize(), days, _column(rows, point), colour)
            | _NO_LEGEND
            | _hover(_summaries(rows, point, ends, experiment.metric(result.metric))),
        ]
        x_axis = {"title": {"text": "Days since exposure"}, **_whole_ticks(len(days), 1)}
        y_axis = _effect_axis(is_relative) | _settled_range(rows, point, ends)
        charts.append(Chart(result, _figure(traces, x_axis, y_axis)))
    return charts


def quantile_charts(experiment: Experiment) -> list[Chart]:
    return [_quantile_chart(curve, experiment) for curve in curves(experiment)]


def _quantile_chart(curve: Curve, experiment: Experiment) -> Chart:
    rows, metric, colour = curve.rows, curve.metric, _colour(curve.result)
    levels = [point.level for point in curve.points]
    hover = [
        [f"{p.control} → {p.variant}", f"Change {p.change}", f"{experiment.level}interval {p.ends}"]
        for p in curve.points
    ]
    traces = [
        *_band(None, levels, rows, "plain", f"rgba({_GREY},0.18)"),
        *_band(None, levels, rows, "ci", f"rgba({colour},0.22)"),
        _line("As observed", levels, _column(rows, "plain_effect"), _GREY, dash="dot")
        | {"hoverinfo": "skip"},
        _line("Adjusted", levels, _column(rows, "effect"), colour) | _hover(hover),
    ]
    x_axis = {"type": "category", "categoryarray": levels, "tickfont": {"size": 9.5}}
    y_axis = _effect_axis(False)
    if metric.unit and metric.factor == 1:
        y_axis["title"]["text"] += f" ({_text(metric.unit)})"
    return Chart(curve.result, _figure(traces, x_axis, y_axis), curve)


def _summaries(rows: list[Row], point: str, prefix: str, metric: Metric) -> list[list[str]]:
    show = signed_percent if point == "lift" else metric.difference
    name = "sequential interval" if prefix.startswith("sequential") else "interval"
    ends = _column(rows, f"{prefix}_low"), _column(rows, f"{prefix}_high")
    return [
        [
            f"{metric.value(row.control_value)} → {metric.value(row.variant_value)}",
            f"{point.capitalize()} {'n/a' if value is None else show(value)}",
            f"{name} {interval_in_words(low, high, show)}",
        ]
        for row, value, low, high in zip(rows, _column(rows, point), *ends, strict=True)
    ]


def _hover(points: list[list[str]]) -> Json:
    texts = ["<br>".join(map(_text, lines)) for lines in points]
    return {"hovertext": texts, "hovertemplate": "%{hovertext}<extra></extra>"}


def _series(experiment: Experiment, rows: list[Row]) -> list[tuple[Row, list[Row]]]:
    """Each key result with its rows, where there is something to draw."""
    series = grouped(rows, lambda row: (row.metric, row.variant, row.aggregation))
    return [
        (result, found)
        for result in experiment.key_results
        if (found := series.get((result.metric, result.variant, result.aggregation)))
        and any(row.effect is not None for row in found)
    ]


def _text(users_text: str) -> str:
    """Plotly reads tags, links included, in every label."""
    return html.escape(one_line(users_text), quote=False)


def _colour(result: Row) -> str:
    return _BLUE if result.is_trusted else _GREY


def _column(rows: list[Row], name: str) -> list[Any]:
    return [getattr(row, name) for row in rows]


def _line(name: str, x: list[Any], y: list[Any], colour: str, dash: str = "solid") -> Json:
    line = {"color": f"rgb({colour})", "width": 2, "dash": dash}
    return {"name": name, "x": x, "y": y, "mode": "lines+markers", "line": line}


def _band(name: str | None, x: list[Any], rows: list[Row], prefix: str, fill: str) -> list[Json]:
    """One closed shape for each stretch with both bounds, so that a gap stays a gap."""
    stretches: list[list[tuple[Any, float, float]]] = [[]]
    ends = _column(rows, f"{prefix}_low"), _column(rows, f"{prefix}_high")
    for point in zip(x, *ends, strict=True):
        if None in point:
            stretches.append([])
        else:
            stretches[-1].append(point)
    return [
        {
            "name": name,
            "x": [at for at, _, _ in (*stretch, *stretch[::-1])],
            "y": [low for _, low, _ in stretch] + [high for _, _, high in stretch[::-1]],
            "mode": "lines",
            "fill": "toself",
            "fillcolor": fill,
            "line": {"width": 0 if len(stretch) > 1 else 10, "color": fill},
            "hoverinfo": "skip",
            "legendgroup": name,
            "showlegend": bool(name) and index == 0,
        }
        for index, stretch in enumerate(filter(None, stretches))
    ]


def _date_axis(days: int) -> Json:
    return {"type": "date", "tickformat": "%b %-d", **_whole_ticks(days, 86_400_000)}


def _whole_ticks(days: int, day: int) -> Json:
    return {"dtick": day * (1 + days // 6), "tickangle": 0}


def _effect_axis(is_relative: bool) -> Json:
    return {
        "title": {"text": "Lift" if is_relative else "Variant minus control", "standoff": 10},
        "tickformat": "+.3~p" if is_relative else "+,.4~r",
        "rangemode": "tozero",
        "zerolinecolor": f"rgb({_GREY})",
    }


def _settled_range(rows: list[Row], point: str, prefix: str) -> Json:
    """Days with few users have vast intervals, which would flatten all the others."""
    points = [0.0, *(value for value in _column(rows, point) if value is not None)]
    ends = zip(_column(rows, f"{prefix}_low"), _column(rows, f"{prefix}_high"), strict=True)
    widths = sorted(high - low for low, high in ends if low is not None and high is not None)
    if not widths or widths[-1] <= 3 * (usual := widths[len(widths) // 2]):
        return {}
    return {"range": [min(points) - usual, max(points) + usual]}


def _figure(traces: list[Json], x_axis: Json, y_axis: Json) -> Json:
    # Fixed ranges leave a finger free to scroll the page.
    axis = {"automargin": True, "fixedrange": True, "gridcolor": f"rgba({_GREY},0.15)"}
    layout = {
        "xaxis": axis | {"showgrid": False, "zeroline": False} | x_axis,
        "yaxis": axis | y_axis,
        "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
        "font": {"family": "inherit", "size": 11},
        "legend": {"orientation": "h", "x": 0, "y": 1.04, "yanchor": "bottom"},
        "hovermode": "x unified",
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
    return {"data": traces, "layout": layout}
