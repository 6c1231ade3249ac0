"""A small store. One of its events and one of its assignments hold text where a number is due."""

import numpy as np
import pandas as pd
import pyarrow as pa

from tests.harness import experiment

START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
USERS, CELL = 1200, "Zebediah"
BAD = "cast(size as int)"
LABELS = {"label": "Spend", "unit": "$", "description": "All orders."}
METRICS = {
    "spend": {"type": "sum", "of": "observations", "value": "value"},
    "guarded": {"type": "sum", "of": "observations", "value": BAD, "where": f"size <> '{CELL}'"},
    "bought_soon": {"type": "proportion", "of": "observations", "where": "value > 12"}
    | {"window_hours": 24},
    "sizes": {"type": "sum", "of": "observations", "value": BAD},
    "large": {"type": "count", "of": "observations", "where": f"{BAD} > 1"},
    "size_p50": {"type": "quantile", "of": "observations", "value": BAD, "p": 0.5},
    "per_size": {"type": "ratio", "numerator": "spend", "denominator": "sizes"},
    "path": {"type": "funnel", "steps": ["order", {"name": "big", "where": f"{BAD} > 1"}]},
    "again": {"type": "followed_by", "within_minutes": 9000, "then_where": f"{BAD} > 1"},
    "age": {"type": "average", "of": "assignments", "value": "cast(age as int)"},
}
FAILING = {"sizes", "large", "size_p50", "per_size", "path", "again", "age"}
EXPERIMENTS = {
    "secondary": experiment(
        primary="spend", segments=[{"metric": "large", "edges": [1], "period": "during"}]
    ),
    "primary": experiment(primary="sizes", metrics=["spend"]),
    "guardrail": experiment(primary="spend", guardrails={"large": 0.05}, metrics=[]),
    "healthy": experiment(primary="spend", metrics=["guarded", "bought_soon"]),
    "running": experiment(primary="spend", metrics=[], days=60, mde=0.02),
}


def sources():
    rng = np.random.default_rng(3)
    users = pd.DataFrame(
        {
            "user_id": [f"u{number}" for number in range(USERS)],
            "variant": np.resize(["control", "treatment"], USERS),
            "assigned_at": START + np.linspace(0.001, 39.9, USERS) * DAY,
            "age": [CELL, *["30"] * (USERS - 1)],
        }
    )
    users["assigned_at"] = users.assigned_at.dt.floor("s").astype("datetime64[us]")
    events = pd.concat([users, users], ignore_index=True)
    hours = pd.to_timedelta(np.repeat([1, 30], USERS), unit="h")
    events = pd.DataFrame(
        {
            "user_id": events.user_id,
            "occurred_at": (events.assigned_at + hours).astype("datetime64[us]"),
            "event_name": "order",
            "value": rng.normal(10, 2, len(events)) + 2 * (events.variant == "treatment"),
            "size": rng.integers(1, 4, len(events)).astype(str),
        }
    )
    events.loc[USERS + 5, "size"] = CELL
    assignments = pd.concat([users.assign(experiment_id=name) for name in EXPERIMENTS])
    return {"events": events, "assignments": assignments}


def as_arrow(rows):
    table = pa.Table.from_pandas(rows, preserve_index=False)
    plain = [f.with_type(pa.string()) if f.type == pa.large_string() else f for f in table.schema]
    return table.cast(pa.schema(plain))
