"""The step behind `twyman_trials`: tries SQL that a row could break, and blanks what fails."""

import json
import re
from collections.abc import Iterable

import pyarrow as pa

from twyman.plan.model import Plan, PlanSql
from twyman.plan.risks import columns_of, columns_read
from twyman.sources.context import without_cells
from twyman.steps.planning import read_plan
from twyman.warehouse.base import Models, QueryError, Warehouse

# No metric is to blame for these.
_OF_THE_MACHINE = re.compile(
    r"(Out of Memory|IO|INTERRUPT|INTERNAL|FATAL) Error|out of (shared )?memory|could not write"
    r"|canceling statement|terminating connection|server closed|connection already closed"
)


def trials_step(models: Models) -> pa.Table:
    plan, warehouse = read_plan(models("twyman_plan")), models.warehouse
    sql = plan.sql
    errors: dict[str, str] = {}
    queries = {
        row["table_name"]: bytes.fromhex(row["query"]).decode()
        for row in models("twyman_trial_rows").to_pylist()
    }
    for table in sql.tables:
        rows = queries.get(table.name)
        if rows and _any_fails(table.measures, sql, rows, warehouse):
            errors |= _blank_failures(table.measures, rows, warehouse)
            table.conditions = [
                condition
                for condition in table.conditions
                if not _failure([f"case when {condition} then 1 end"], rows, warehouse)
            ]
    if _any_fails(sql.attributes, sql, queries[""], warehouse):
        errors |= _blank_failures(sql.attributes, queries[""], warehouse)
    mended = sql.model_dump_json(include={"tables", "attributes"}) if errors else "{}"
    return pa.table({"for_models": [mended], "for_analysis": [json.dumps(errors)]})


def mark_failures(plan: Plan, trials: pa.Table) -> None:
    """Tells each metric why it failed, and drops the segments that rest on one."""
    errors: dict[str, str] = json.loads(trials["for_analysis"][0].as_py())
    for metric in plan.metrics.values():
        if failed := columns_read(metric) & errors.keys():
            metric.error = errors[min(failed)]
    for analysis in plan.analyses:
        analysis.segments = {
            name: grouping
            for name, grouping in analysis.segments.items()
            if not (grouping.shape and columns_of(grouping.shape) & errors.keys())
        }


def _any_fails(columns: dict[str, str], sql: PlanSql, rows: str, warehouse: Warehouse) -> bool:
    """In one query, which is all that a healthy table costs."""
    risky = [value for name, value in columns.items() if name in sql.constants["risky_columns"]]
    return bool(risky and _failure(risky, rows, warehouse))


def _blank_failures(columns: dict[str, str], rows: str, warehouse: Warehouse) -> dict[str, str]:
    """Gives the reason for each column that it has made null."""
    errors = {name: why for name in columns if (why := _failure([columns[name]], rows, warehouse))}
    columns.update(dict.fromkeys(errors, warehouse.dialect.cast("null", "number")))
    return errors


def _failure(values: Iterable[str], rows: str, warehouse: Warehouse) -> str | None:
    named = {f"tried_{number}": value for number, value in enumerate(values)}
    listed = ", ".join(f"{value} as {name}" for name, value in named.items())
    # An engine may count values without working them out.
    maxima = ", ".join(f"max({name}) as {name}" for name in named)
    query = f"select {maxima} from (select {listed} from ({rows}) as timed) as tried"
    try:
        warehouse.read(warehouse.dialect.header + query)
    except QueryError as error:
        if _OF_THE_MACHINE.match(str(error)):
            raise
        warehouse.columns(query)  # raises if the fault is in our query, and not in a row
        return without_cells(error)
    return None
