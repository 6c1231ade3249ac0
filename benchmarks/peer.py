"""Analyses a workload with `increment`, an open rival, on the baseline's tables of activity.

    python -m benchmarks.peer FOLDER

It needs an environment of its own, with Python 3.12:

    pip install 'increment[demo]==0.1.0a2' 'duckdb<2'

It gets the twelve means and ratios, with CUPED. It has no quantiles of page views.
"""

import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ibis
import yaml
from increment import Analysis

from benchmarks.baseline import BUILD_ACTIVITY

AMOUNTS = {
    "revenue": "value from observations where event_name = 'purchase'",
    "orders": "1 from observations where event_name = 'purchase'",
    "clicks": "1 from observations where event_name = 'click'",
    "carts": "1 from observations where event_name = 'add_to_cart'",
    "views": "1 from page_views",
    "view_clicks": "clicks from page_views where clicks > 0",
    "load_time": "load_time_ms from page_views",
    "sessions": "1 from sessions",
    "successes": "1 from sessions where is_successful = 1",
    "session_views": "page_views from sessions",
}
MEANS = ("revenue", "orders", "clicks", "carts", "views", "sessions")
RATIOS = {
    "session_success_rate": ("successes", "sessions"),
    "page_views_per_session": ("session_views", "sessions"),
    "order_value": ("revenue", "orders"),
    "click_through_rate": ("view_clicks", "views"),
    "mean_load_time": ("load_time", "views"),
}
CUPED = {"name": "cuped", "variance_reduction": "cuped"}


def _fact_source(name: str, query: str) -> dict[str, Any]:
    value, rows = query.split(" from ")
    return {
        "name": f"{name}_source",
        "sql": f"select user_id, occurred_at, '{name}' as event, {value} as amount from {rows}",
        "entities": ["user_id"],
        "timestamp_column": "occurred_at",
        "facts": [{"name": name, "column": "amount"}],
    }


def _metrics() -> list[dict[str, Any]]:
    sums = {fact: {"fact": fact, "aggregation": "sum"} for fact in AMOUNTS}
    metrics = [
        {"name": name, "type": "ratio", "numerator": sums[over], "denominator": sums[under]}
        for name, (over, under) in RATIOS.items()
    ]
    metrics += [{"name": f"{fact}_per_user", "type": "mean"} | sums[fact] for fact in MEANS]
    metrics.append({"name": "conversion", "type": "conversion", "fact": "orders"})
    return [metric | {"entity": "user_id"} for metric in metrics]


def _exposure(name: str) -> dict[str, str]:
    columns = "user_id as unit_id, variant as group_id, assigned_at as ts"
    query = f"select {columns} from assignments where experiment_id = '{name}'"
    return {"name": f"{name}_exposure", "sql": query}


def _experiment(name: str, ours: dict[str, Any]) -> dict[str, Any]:
    primary, *others = ({"metric": m["name"], "decision_method": CUPED} for m in _metrics())
    return {
        "name": name,
        "unit": "user_id",
        "exposure": _exposure(name)["name"],
        "control_group": ours["control"],
        "start": ours["start"],
        "end": str(date.fromisoformat(ours["start"]) + timedelta(ours["days"] - 1)),
        "n_pre_periods": 14,
        "plan": {"primary": primary, "secondaries": others},
    }


def run_peer(folder: Path) -> int:
    """The number of results."""
    experiments = yaml.safe_load((folder / "twyman.yml").read_text())["experiments"]
    definitions = {
        "dialect": "duckdb",
        "fact_sources": [_fact_source(*amount) for amount in AMOUNTS.items()],
        "metrics": _metrics(),
        "exposures": list(map(_exposure, experiments)),
        "experiments": [_experiment(*experiment) for experiment in experiments.items()],
    }
    with TemporaryDirectory() as scratch:
        backend = ibis.duckdb.connect(Path(scratch, "db.duckdb"), preserve_insertion_order=False)
        for source in ("events", "assignments"):
            backend.con.read_parquet(str(folder / f"{source}.parquet")).create_view(source)
        backend.raw_sql(BUILD_ACTIVITY)
        (path := Path(scratch, "definitions.yml")).write_text(yaml.safe_dump(definitions))
        analyses = (Analysis.from_definitions(name, path, backend) for name in experiments)
        return sum(len(list(analysis.run())) for analysis in analyses)


if __name__ == "__main__":
    print(run_peer(Path(sys.argv[1])), "results")
