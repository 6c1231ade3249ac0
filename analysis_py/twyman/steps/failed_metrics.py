"""What the results say of a metric whose SQL failed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from twyman.analysis.evidence import Evidence
from twyman.checks.rows import CheckRow
from twyman.definitions.experiment import MetricSegment, segment_name
from twyman.plan.model import Plan
from twyman.sizing.from_history import PlanRow

_SERIES = ("daily", "days_since_exposure", "quantiles")


def with_metric_errors(evidence: Evidence, checks: Sequence[CheckRow]) -> list[CheckRow]:
    """The other checks saw only blanks of such a metric, so what they said of it goes."""
    plan, analysis = evidence.plan, evidence.analysis
    name, failed = analysis.experiment_id, _failed(plan)
    stages = plan.definitions.experiments[name].stages
    limits = stages.full.limits if stages and stages.full else {}
    alerts = [
        CheckRow(name, "metric_error", "alert", failed[metric], metric)
        for metric in dict.fromkeys([*analysis.roles, *limits])
        if metric in failed
    ]
    for segment in analysis.experiment.segments:
        if isinstance(segment, MetricSegment) and segment_name(segment) not in analysis.segments:
            label = segment_name(segment)
            message = f"The segment {label} is left out: the SQL of {segment.metric} failed."
            alerts.append(
                CheckRow(name, "metric_error", "alert", message, segment.metric, segment=label)
            )
    return [*alerts, *(check for check in checks if check.metric not in failed)]


def without_blanks(plan: Plan, rows: Iterable[Any]) -> Iterator[Any]:
    """A failed metric has no series, and nothing to plan on."""
    failed = _failed(plan)
    names = {estimand.metric for name in failed for estimand in plan.metrics[name].estimands}
    for row in rows:
        if isinstance(row, PlanRow) and row.metric in failed:
            yield replace(row, message=failed[row.metric])
        elif not (row.table in _SERIES and row.metric in names):
            yield row


def _failed(plan: Plan) -> dict[str, str]:
    return {
        name: f"The SQL of {name} failed on at least one row, so it has no results. "
        f"Mend its definition, or those rows. The engine said: {metric.error}"
        for name, metric in plan.metrics.items()
        if metric.error
    }
