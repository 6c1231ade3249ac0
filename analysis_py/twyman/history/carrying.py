"""After `--experiment`, the other experiments show what the last run showed."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa

from twyman.plan.model import Plan


def with_left_alone(findings: pa.Table, last_run: pa.Table, plan: Plan) -> pa.Table:
    """Their records keep their own `as_of`, so later runs seal and compare as if this never ran."""
    others, rows = plan.sql.constants["left_alone"], last_run.to_pylist()
    if not rows:
        return findings
    records = {
        row["experiment_id"]: row
        for row in rows
        if row["table_name"] == "experiments" and row["experiment_id"] in others
        if row["is_demo"] == plan.sql.constants["is_demo"]
    }
    plans = {*plan.definitions.plans, *records} - plan.sizings.keys()
    kept = [_carried(row, records) for row in rows if _is_theirs(row, records, plans)]
    return pa.concat_tables([findings, pa.Table.from_pylist(kept, findings.schema)])


def _is_theirs(row: dict[str, Any], experiments: Collection[str], plans: Collection[str]) -> bool:
    if row["table_name"] == "plans":
        return row["plan_name"] in plans
    return row["experiment_id"] in experiments and row["table_name"] != "programme"


def _carried(row: dict[str, Any], records: dict[str, dict[str, Any]]) -> dict[str, Any]:
    if row["table_name"] == "experiments":
        return row | {"computed_in_run": row["computed_in_run"] or row["run_id"]}
    is_contract = row["check_name"] == "input_contract"
    if is_contract and not records[row["experiment_id"]].get("entry_signature"):
        # Release 0.1 quoted cells here.
        return row | {"message": row["message"].partition(" For example: ")[0]}
    return row
