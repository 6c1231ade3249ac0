"""What the checks' own aggregates need."""

from typing import Any

from twyman.plan.model import Analysis, MetricPlan
from twyman.plan.registry import Registry


def plan_diagnostics(
    analyses: list[Analysis], metrics: dict[str, MetricPlan], registry: Registry
) -> dict[str, Any]:
    return {}
