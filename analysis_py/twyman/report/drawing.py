"""Plotly figures as plain data: its Python objects take longer to build than the whole report."""

import html
from typing import Any

from twyman.report.results import Row
from twyman.report.wording import one_line

Json = dict[str, Any]

# These suit both themes. The stylesheet colours the text.
BLUE, GREY, GREEN, RED = "74,120,235", "125,134,150", "40,160,100", "220,85,75"


def hover(points: list[list[str]]) -> Json:
    texts = ["<br>".join(map(escaped, lines)) for lines in points]
    return {"hovertext": texts, "hovertemplate": "%{hovertext}<extra></extra>"}


def escaped(users_text: str) -> str:
    """Plotly reads tags, links included, in every label."""
    return html.escape(one_line(users_text), quote=False)


def column_of(rows: list[Row], name: str) -> list[Any]:
    return [getattr(row, name) for row in rows]


def line(name: str, x: list[Any], y: list[Any], colour: str, dash: str = "solid") -> Json:
    style = {"color": f"rgb({colour})", "width": 2, "dash": dash}
    return {"name": name, "x": x, "y": y, "mode": "lines+markers", "line": style}


def band(name: str | None, x: list[Any], rows: list[Row], prefix: str, fill: str) -> list[Json]:
    """One closed shape for each stretch with both bounds, so that a gap stays a gap."""
    stretches: list[list[tuple[Any, float, float]]] = [[]]
    ends = column_of(rows, f"{prefix}_low"), column_of(rows, f"{prefix}_high")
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


def date_axis(days: int) -> Json:
    return {"type": "date", "tickformat": "%b %-d", **whole_ticks(days, 86_400_000)}


def whole_ticks(days: int, day: int) -> Json:
    return {"dtick": day * (1 + days // 6), "tickangle": 0}


def figure(traces: list[Json], x_axis: Json, y_axis: Json) -> Json:
    # Fixed ranges leave a finger free to scroll the page.
    axis = {"automargin": True, "fixedrange": True, "gridcolor": f"rgba({GREY},0.15)"}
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
