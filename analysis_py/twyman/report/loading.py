"""Reads the result tables, and sorts their rows by experiment."""

from __future__ import annotations

import json
from collections import namedtuple
from collections.abc import Mapping
from typing import TYPE_CHECKING

import duckdb

from twyman.report.results import Experiment, Results, Row, grouped

if TYPE_CHECKING:
    import pyarrow as pa

_IN_ORDER = """
    order by role != 'primary', role != 'guardrail', metric, segment, segment_value, variant
"""
# Segment rows are most of the results, and a page shows little of each.
_SEGMENT_COLUMNS = """
    experiment_id, metric, variant, role, segment, segment_value, better, status, is_trusted,
    is_significant, control_users, variant_users, control_value, variant_value, effect, ci_low,
    ci_high, lift, lift_low, lift_high, sequential_low, sequential_high, sequential_lift_low,
    sequential_lift_high, p_value, sequential_p_value, corrected_p_value
"""
_ESSENTIAL = ("overview", "results", "decisions")
# Results written by an earlier version lack these.
_LATER_COLUMNS = {
    "overview": ("owner", "tags", "alpha", "is_sealed", "is_sequential", "unit", "phases"),
    "daily": ("information_share",),
}


def read_results(source: duckdb.DuckDBPyConnection | Mapping[str, pa.Table]) -> Results:
    """From a database, or from Arrow tables by name, such as `experiment_results`."""
    if not isinstance(source, Mapping):
        return _read(source)
    with duckdb.connect() as database:
        for name, table in source.items():
            database.register(name, table)
        return _read(database)


def table_names(database: duckdb.DuckDBPyConnection) -> set[str]:
    return {name for (name,) in database.execute("show tables").fetchall()}


def _read(database: duckdb.DuckDBPyConnection) -> Results:
    present = table_names(database)

    def select(table: str, rest: str, columns: str = "*") -> list[Row]:
        if f"experiment_{table}" not in present and table not in _ESSENTIAL:
            return []
        cursor = database.execute(f"select {columns} from experiment_{table} {rest}")
        names = [column[0] for column in cursor.description]
        absent = [name for name in _LATER_COLUMNS.get(table, ()) if name not in names]
        row_type = namedtuple("Row", names + absent, defaults=[None] * len(absent))  # type: ignore[misc]
        return [row_type(*row) for row in cursor.fetchall()]

    tables = {
        "results": select("results", f"where segment = 'all' {_IN_ORDER}"),
        "segments": select(
            "results", f"where segment != 'all' and is_deciding {_IN_ORDER}", _SEGMENT_COLUMNS
        ),
        "definitions": select("metrics", ""),
        "decisions": select("decisions", "order by variant"),
        "checks": select("checks", "order by check_name, metric, segment, variant"),
        "causes": select("causes", "order by check_name, variant, measure, day"),
        "guardrails": select("guardrails", "order by verdict != 'fail', metric, variant"),
        "daily": select("daily", "where segment = 'all' order by day"),
        "days_since_exposure": select("days_since_exposure", "order by days_since_exposure"),
        "quantiles": select("quantiles", "order by p"),
        "rollouts": select("rollouts", "order by stage_number"),
        "programme": select("programme", "order by variant"),
    }
    split = {name: grouped(rows, lambda row: row.experiment_id) for name, rows in tables.items()}
    run = next(iter(select("runs", "order by run_id desc limit 1")), None)
    settings = json.loads(run.definitions).get("settings", {}) if run and run.definitions else {}
    experiments = [
        Experiment(
            row,
            **{name: rows.get(row.experiment_id, []) for name, rows in split.items()},
            timezone=settings.get("timezone", "UTC"),
        )
        for row in select("overview", "order by experiment_id")
    ]
    return Results(
        sorted(experiments, key=lambda experiment: experiment.urgency),
        select("inputs", "order by source_name, row_count desc"),
        select("plans", "order by plan_name"),
        run,
    )
