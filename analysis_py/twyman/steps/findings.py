"""The step behind `twyman_findings`: from aggregates to the rows of every result table."""

from typing import Any

import pyarrow as pa

from twyman.analysis.aggregates import Aggregates
from twyman.analysis.curves import QuantileRow
from twyman.analysis.daily import DailyRow
from twyman.analysis.evidence import gather
from twyman.analysis.overview import OverviewRow
from twyman.analysis.results import ResultRow
from twyman.analysis.tenure import TenureRow
from twyman.checks.battery import run_checks
from twyman.checks.inputs import input_checks
from twyman.checks.rows import CheckRow
from twyman.decisions.rows import DecisionRow, GuardrailRow
from twyman.rollout.stages import RolloutRow, overruled, rollout_rows
from twyman.sizing.from_history import PlanRow, plan_rows
from twyman.steps.experiments import Conclusions, experiment_rows
from twyman.steps.planning import read_plan
from twyman.steps.records import ExperimentRecord, InputRow, RunRow, experiment_records, run_row
from twyman.steps.stacking import stack
from twyman.summaries.feeds import from_warehouse
from twyman.warehouse.base import Models

KINDS = (
    *(OverviewRow, ResultRow, CheckRow, GuardrailRow, DecisionRow, DailyRow, TenureRow),
    *(QuantileRow, RolloutRow, PlanRow, InputRow, RunRow, ExperimentRecord),
)


def findings_step(read: Models) -> pa.Table:
    plan, aggregates = read_plan(read("twyman_plan")), Aggregates(read)
    reuse = aggregates.rows("reuse")
    reused = {row["experiment_id"] for row in reuse if row["computed_in_run"] is not None}
    pending = [a for a in plan.analyses if not (a.is_comparison and a.experiment_id in reused)]
    everything = gather(plan, pending, aggregates, from_warehouse(read))
    compared = [evidence for evidence in everything if evidence.analysis.is_comparison]
    checks = run_checks(compared)
    watched = {e.analysis.experiment_id: e for e in everything if e.analysis.stage == "full"}

    reusable: list[Any] = []
    current: list[Any] = []
    for stored in reuse:
        name = stored["experiment_id"]
        if name in reused:
            concluded = Conclusions.model_validate_json(stored["conclusions"])
            is_complete = stored["is_final"]
        else:
            own = [evidence for evidence in compared if evidence.analysis.experiment_id == name]
            rows, concluded = experiment_rows(own, checks)
            reusable += rows
            is_complete = own[-1].is_complete
        stages = rollout_rows(plan, name, concluded.verdicts, watched.get(name), aggregates)
        current += [*stages, *(overruled(row, stages) for row in concluded.decisions)]
        current += experiment_records(plan, stored, concluded.model_dump_json(), is_complete)

    inputs = [InputRow(**row) for row in aggregates.rows("row_counts")]
    current += plan_rows(plan, [e for e in everything if e.analysis.stage == "history"])
    current += [*input_checks(plan, aggregates), *inputs, run_row(plan, inputs, reuse)]
    return stack(KINDS, reusable, current)
