"""An alert's fault day by day: among the users whom it names, and among the rest."""

from datetime import datetime, time
from typing import NamedTuple

from twyman.report.drawing import BLUE, GREY, RED, Json, column_of, date_axis, figure, line
from twyman.report.results import Experiment, Row, grouped

_EXPECTED = {"sample_ratio": "Planned", "telemetry_loss": "The other variant"}


class CauseChart(NamedTuple):
    rows: list[Row]
    series: dict[str, list[float | None]]  # shares, by what the legend calls them
    figure: Json


def cause_charts(experiment: Experiment) -> list[CauseChart]:
    alerts = grouped(experiment.causes, lambda row: (row.check_name, row.variant, row.measure))
    return list(map(_chart, alerts.values()))


def _chart(rows: list[Row]) -> CauseChart:
    elsewhere = column_of(rows, "share_elsewhere")
    has_others = any(share is not None for share in elsewhere)
    drawn = [
        ("These users" if has_others else "Observed", column_of(rows, "share"), RED, "solid"),
        (_EXPECTED[rows[0].check_name], column_of(rows, "expected_share"), GREY, "dot"),
        *[("Other users", elsewhere, BLUE, "solid")] * has_others,
    ]
    days = [row.day.isoformat() for row in rows]
    traces = [
        line(name, days, shares, colour, dash) | {"hovertemplate": "%{y:.1%}", "cliponaxis": False}
        for name, shares, colour, dash in drawn
    ]
    x_axis = date_axis((rows[-1].day - rows[0].day).days + 1)
    chart = figure(traces, x_axis, {"tickformat": ".3~p", "rangemode": "tozero", "zeroline": False})
    chart["layout"]["shapes"] = _shading(rows)
    return CauseChart(rows, {name: shares for name, shares, *_ in drawn}, chart)


def _shading(rows: list[Row]) -> list[Json]:
    days = [datetime.combine(row.day, time()) for row in rows if row.is_affected]
    if not days:
        return []
    half = (rows[1].day - rows[0].day) / 2
    ends = {"x0": str(days[0] - half), "x1": str(days[-1] + half), "y0": 0, "y1": 1}
    look = {"fillcolor": f"rgba({RED},0.1)", "line": {"width": 0}, "layer": "below"}
    return [{"type": "rect", "yref": "paper", **ends, **look}]
