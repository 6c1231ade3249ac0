"""Keeps cells out of dbt's log when a row breaks a trigger, an exclusion or a shadow's rule.

Their rows do not exist yet, so no step can try them first. Only on DuckDB can plain dbt run the
project; `twyman run` scrubs the log itself.
"""

from twyman.plan.mentions import EXCLUSION
from twyman.plan.model import Plan
from twyman.plan.risks import can_fail
from twyman.plan.staging import Staging
from twyman.warehouse.base import QueryError, Warehouse


def guard_conditions(plan: Plan, staging: Staging, warehouse: Warehouse) -> None:
    dialect, sql = warehouse.dialect, plan.sql
    if dialect.name != "duckdb":
        return

    def guarded(condition: str, table: str, place: str) -> str:
        if not can_fail(condition, staging.types[table], dialect):
            return condition
        message = dialect.text(
            f"Twyman stopped: {place}: the SQL failed on at least one row. Mend those rows, or the "
            "SQL, as with try_cast. Then start a new run: dbt retry would use the old ones.\n\n"
        )
        # CASE gives no null of its own, and skips what a WHERE clause would.
        tried = f"coalesce(try(case when {condition} then true else false end), error({message}))"
        try:
            warehouse.columns(f"select {tried} from ({dialect.values(staging.types[table], [])})")
        except QueryError:  # TRY takes no subquery, nor a function such as random()
            return condition
        return tried

    names = {analysis.key: analysis.experiment_id for analysis in plan.analyses}
    for trigger in sql.triggers:
        table = trigger["relation"].get("table", trigger["relation"]["name"])
        place = f"experiments.{names[trigger['analysis_keys'][0]]}.trigger"
        trigger["where"] = guarded(trigger["where"], table, place)
    if sql.dimensions.exclusion:
        sql.dimensions.exclusion = guarded(sql.dimensions.exclusion, EXCLUSION, EXCLUSION)
    gates = [gate for gate in sql.evaluations if gate["stage"] == "shadow"]
    for gate, sample in zip(gates, (s for s in sql.samples if s["kind"] == "shadow"), strict=True):
        rule = guarded(sample["where"], sample["relation"]["table"], "stages.shadow.disagrees")
        gate["treatment_passed"] = gate["treatment_passed"].replace(sample["where"], rule)
        sample["where"] = rule
