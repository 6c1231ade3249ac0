"""The real plan for the simulated experiment, as of the end of each day."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd

from benchmarks.alerts.world import (
    DAYS,
    GUARDRAIL,
    PRIMARY,
    SEGMENT_LEVELS,
    START,
    STEPS,
    metric_definitions,
)
from twyman.definitions.loading import parse_definitions
from twyman.plan.clock import DAY, to_micros
from twyman.plan.compiler import compile_plan
from twyman.plan.model import Plan
from twyman.warehouse.duck import DuckWarehouse

START_US = to_micros(datetime.fromisoformat(START).replace(tzinfo=UTC))


@cache
def plan_on(day: int) -> Plan:
    """The sources have one row each, which is enough to give their columns."""
    metrics, shown = metric_definitions()
    who = {"user_id": "u", "occurred_at": pd.Timestamp(START)}
    rows: dict[str, dict[str, Any]] = {
        "events": who | {"event_name": "look", "sequence_number": 1},
        "assignments": {"user_id": "u", "variant": "control"} | dict.fromkeys(SEGMENT_LEVELS, "a"),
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
    sources = {name: {"path": f"{name}.parquet"} for name in rows}
    definitions = parse_definitions(
        {"sources": sources, "metrics": metrics, "experiments": {"simulated": experiment}}
    )
    with TemporaryDirectory() as folder, duckdb.connect() as connection:
        for name, row in rows.items():
            pd.DataFrame([row]).to_parquet(Path(folder, f"{name}.parquet"))
        warehouse = DuckWarehouse(connection)
        return compile_plan(definitions, START_US + day * DAY, {}, Path(folder), warehouse)


@cache
def amount_names() -> dict[tuple[int, str], str]:
    """The simulated amount that stands for each of the plan's measures."""
    plan, names = plan_on(DAYS), {}
    for name, metric in plan.metrics.items():
        for total, amount in zip(metric.totals, (name, f"{name}_rows"), strict=False):
            names[total.table_key, total.measure] = amount
    for table in plan.sql.tables:
        if table.kind == "streams":
            names |= {(table.key, measure): sql for measure, sql in table.measures.items()}
        if table.kind == "funnel":
            for measure, sql in table.measures.items():
                step = next(step for n, step in enumerate(STEPS, 1) if f"step = {n}" in sql)
                names[table.key, measure] = step
    return names
