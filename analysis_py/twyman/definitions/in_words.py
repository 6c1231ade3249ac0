"""A metric's definition as a few plain sentences."""

import re
from collections.abc import Mapping
from typing import Any

from twyman.definitions.metric import (
    ActiveDays,
    Average,
    Count,
    CountDistinct,
    FollowedBy,
    Funnel,
    Metric,
    OneValue,
    Proportion,
    Quantile,
    Ratio,
    Retention,
    RowMetric,
    Sum,
    TimeTo,
)

_ROWS = {"observations": "events", "page_views": "page views", "sessions": "sessions"}
_ONE_EVENT = "\"event_name ?= ?'([^']+)'\""
_WHICH = {"max": "highest", "min": "lowest", "first": "first", "last": "last"}
_WEIGHING = {
    "single": "All rows are pooled, so heavy users weigh more.",
    "double": "Each user's own mean counts once.",
}


def in_words(metric: Metric, known: Mapping[str, Metric]) -> str:
    """What it counts, over which window, and under which cap. `known` holds its parts."""
    sentences = [f"The {_what(metric, known)}."]
    if isinstance(metric, Average) and (metric.of, metric.decide_on) == ("assignments", "single"):
        sentences.append("Each row counts once.")
    elif isinstance(metric, Average | FollowedBy):
        sentences.append(_WEIGHING[metric.decide_on])
    if isinstance(metric, OneValue):
        sentences.append("Users without one are left out.")
    if isinstance(metric, TimeTo):
        sentences.append("A user who never gets there counts as the whole window.")
    if cap := getattr(metric, "cap", None):
        sentences.append(
            f"Each user's value is capped at {_cap(cap.model_dump(exclude_none=True))}."
        )
    return " ".join(sentences)


def unit_of(metric: Metric) -> str | None:
    """Types that can only be shares or hours need not say so."""
    if isinstance(metric, TimeTo) and metric.scale == 1:
        return metric.unit or "h"
    is_share = isinstance(metric, Proportion | Retention | Funnel | FollowedBy)
    return metric.unit or ("%" if is_share and metric.scale in (1, 100) else None)


def _what(metric: Metric, known: Mapping[str, Metric]) -> str:
    words = _measure(metric, known)
    if isinstance(metric, RowMetric) and metric.window_hours and not isinstance(metric, Retention):
        words += f", within {_span(metric.window_hours * 60)} of exposure"
    return words if metric.scale == 1 else f"{words}, times {metric.scale:,g}"


def _measure(metric: Metric, known: Mapping[str, Metric]) -> str:
    if isinstance(metric, Ratio):
        over, under = (_what(known[part], known) for part in (metric.numerator, metric.denominator))
        return f"{over}, divided by the {under}"
    rows = _rows(metric.of, metric.where)
    over_rows = "" if rows == _rows("assignments") else f" over {rows}"  # mostly one for each user
    match metric:
        case Sum():
            return f'total of "{metric.value}" over {rows}, per user'
        case Count():
            return f"number of {_rows(metric.of, metric.where, metric.value)}, per user"
        case CountDistinct():
            return f'number of different values of "{metric.value}" among {rows}, per user'
        case ActiveDays():
            return f"number of calendar days with any {rows}, per user"
        case TimeTo():
            return f"number of hours that a user takes to reach the first of their {rows}"
        case OneValue():
            return f'{_WHICH[metric.type]} value of "{metric.value}" among {rows}, per user'
        case Proportion():
            return f"share of users with any {_rows(metric.of, metric.where, metric.value)}"
        case Average():
            return f'average of "{metric.value}"{over_rows}'
        case Quantile(value=None):
            return f"{percentile(metric.p)}, across users, of the {_what(known[metric.of], known)}"
        case Quantile():
            return f'{percentile(metric.p)} of "{metric.value}"{over_rows}'
        case Retention():
            after, until = _span(metric.after_hours * 60), _span(metric.until_hours * 60)
            return f"share of users with any {rows} from {after} to {until} after exposure"
        case Funnel():
            steps = ", then ".join(
                step.name + (f' ("{step.where}")' if step.where else "") for step in metric.steps
            )
            return f"share of users whose {rows} include {steps}"
        case FollowedBy():
            later = _rows(metric.then_of or metric.of, metric.then_where, metric.pair)
            wait = _span(metric.within_minutes)
            return f"share of {rows} that are followed within {wait} by {later}"


def percentile(level: float) -> str:
    if level == 0.5:
        return "median"
    rank = f"{level * 100:.10g}"
    ending = {"1": "st", "2": "nd", "3": "rd"}.get(rank[-1], "th")
    return f"{rank}{'th' if rank in ('11', '12', '13') else ending} percentile"


def _rows(table: str, *conditions: str | None) -> str:
    rows = _ROWS.get(table, f"rows of {table}")
    met = " and ".join(f'"{condition}"' for condition in conditions if condition)
    if table == "observations" and (named := re.fullmatch(_ONE_EVENT, met)):
        return f'"{named[1]}" events'
    return f"{rows} where {met}" if met else rows


def _span(minutes: float) -> str:
    unit, length = "minute", minutes
    if minutes >= 2880 and minutes % 1440 == 0:
        unit, length = "day", minutes / 1440
    elif minutes >= 60 and minutes % 30 == 0:
        unit, length = "hour", minutes / 60
    return f"{length:,g} {unit}{'s' * (length != 1)}"


def _cap(limits: dict[str, Any]) -> str:
    if "percentile" in limits:
        return f"the {percentile(limits['percentile'])}"
    if "value" in limits:
        return f"{limits['value']:,.10g}"
    return " and ".join(f"{_cap(limit)} on the {side} side" for side, limit in limits.items())
