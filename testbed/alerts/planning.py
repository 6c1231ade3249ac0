"""The real plan for the simulated experiment, as of the end of each day."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

import pandas as pd

from testbed.alerts.world import (
    DAYS,
    GUARDRAIL,
    PRIMARY,
    SEGMENT_LEVELS,
    START,
    STEPS,
    metric_definitions,
)
from testbed.folding import plan_of
from twyman.plan.clock import DAY, to_micros
from twyman.plan.model import Plan
from twyman.plan.variables import Total

START_US = to_micros(datetime.fromisoformat(START).replace(tzinfo=UTC))
NEIGHBOUR_KEY = 0  # which leaves every other key to the simulated experiments


@cache
def plan_on(day: int) -> Plan:
    metrics, shown = metric_definitions()
    as_of_us = START_US + day * DAY
    who = {"user_id": "u", "occurred_at": pd.Timestamp(as_of_us - 1, unit="us")}  # so, not stale
    rows: dict[str, dict[str, Any]] = {
        "events": who | {"event_name": "look", "sequence_number": 1},
        "assignments": {
            "user_id": "u",
            "experiment_id": "simulated",
            "variant": "control",
            "assigned_at": pd.Timestamp(START),
        }
        | dict.fromkeys(SEGMENT_LEVELS, "a"),
        "activity": who | {m["value"]: 1.0 for m in metrics.values() if "value" in m},
    }
    experiment = {
        "start": START,
        "days": DAYS,
        "control": "control",
        "variants": {"control": 1, "treatment": 1},
        "primary": PRIMARY,
        "mde": 0.05,
        "guardrails": {GUARDRAIL: 0.1},
        "segments": list(SEGMENT_LEVELS),
        "metrics": shown,
    }
    other = {"start": START, "days": DAYS, "control": "old", "variants": {"old": 1, "new": 1}}
    experiments = {"simulated": experiment, "other": other | {"metrics": [PRIMARY]}}
    document = {"settings": {"history_days": 0}, "metrics": metrics, "experiments": experiments}
    plan = plan_of(document, rows, as_of_us)
    plan.analyses.sort(key=lambda analysis: analysis.experiment_id == "other")
    plan.analyses[0].key, plan.analyses[1].key = 1, NEIGHBOUR_KEY
    return plan


@cache
def amount_names() -> dict[Total, str]:
    """The simulated amount that stands for each of the plan's totals."""
    plan = plan_on(DAYS)
    names = dict(zip(plan.loss["sequence gaps"], ("lost", "at_risk"), strict=True))
    for name, metric in plan.metrics.items():
        names |= dict(zip(metric.totals, (name, f"{name}_rows"), strict=False))
    steps = (e for e in plan.metrics["funnel"].estimands[1:] if e.aggregation == "user")
    return names | {e.shape.amounts[0].total: step for e, step in zip(steps, STEPS, strict=True)}
