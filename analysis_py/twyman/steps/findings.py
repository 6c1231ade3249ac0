"""The step behind `twyman_findings`: from the marts to the rows of every result table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from twyman.analysis.aggregates import Aggregates
from twyman.analysis.curves import QuantileRow
from twyman.analysis.daily import DailyRow
from twyman.analysis.evidence import Evidence
from twyman.analysis.overview import OverviewRow
from twyman.analysis.programme import ProgrammeRow, finished_results, programme_rows
from twyman.analysis.results import ResultRow
from twyman.analysis.tenure import TenureRow
from twyman.checks.battery import run_checks
from twyman.checks.causes.people import People
from twyman.checks.causes.rows import CauseRow
from twyman.checks.causes.search import Causes
from twyman.checks.inputs import input_checks
from twyman.checks.rows import CheckRow
from twyman.checks.source_checks import source_checks
from twyman.decisions.rows import DecisionRow, GuardrailRow
from twyman.history.carrying import with_left_alone
from twyman.history.past import Past, read_pasts
from twyman.rollout.stages import RolloutRow, overruled, rollout_rows
from twyman.sizing.from_history import PlanRow, plan_rows
from twyman.steps.examples import with_lines
from twyman.steps.experiments import Conclusions, experiment_rows
from twyman.steps.failed_metrics import with_metric_errors, without_blanks
from twyman.steps.gathering import evidence_for
from twyman.steps.glossary import MetricRow
from twyman.steps.planning import read_plan, read_request
from twyman.steps.records import (
    ExperimentRecord,
    InputRow,
    RunRow,
    SeenRow,
    experiment_record,
    run_row,
    seen_rows,
)
from twyman.steps.stacking import stack
from twyman.steps.trials import mark_failures
from twyman.summaries.feeds import from_warehouse
from twyman.warehouse.base import Models

KINDS = (
    *(OverviewRow, ResultRow, CheckRow, GuardrailRow, DecisionRow, DailyRow, TenureRow),
    *(QuantileRow, RolloutRow, PlanRow, InputRow, RunRow, ExperimentRecord, SeenRow, MetricRow),
    *(ProgrammeRow, CauseRow),
)


def findings_step(models: Models) -> pa.Table:
    read = with_lines(models, models.warehouse)
    plan, aggregates = read_plan(read("twyman_plan")), Aggregates(read)
    if plan.sql.constants["is_dry_run"]:
        return stack(KINDS, [], [])
    mark_failures(plan, read("twyman_trials"))
    pasts = read_pasts(plan, aggregates)
    due = {name for name, past in pasts.items() if not past.stands}
    pending = [a for a in plan.analyses if not a.is_comparison or a.experiment_id in due]
    feed = from_warehouse(models, plan.sql.constants["pre_period_us"])
    everything = evidence_for(plan, pending, aggregates, feed)
    compared = [
        pasts[e.analysis.experiment_id].with_first_plan(e)
        for e in everything
        if e.analysis.is_comparison
    ]
    request = read_request(read("twyman_request")["request"][0].as_py())
    checks, causes = run_checks(compared), Causes(People(plan, models, request["relations"]))
    for evidence in compared:
        key = evidence.analysis.key
        explained = causes.explain(evidence, checks[key])
        checks[key] = with_metric_errors(evidence, explained + source_checks(evidence))
    watched = {e.analysis.experiment_id: e for e in everything if e.analysis.stage == "full"}

    reusable: list[Any] = []
    current: list[Any] = []
    for name, past in pasts.items():
        own = [evidence for evidence in compared if evidence.analysis.experiment_id == name]
        rows, concluded, is_final = _computed(past, own, checks) if own else _stored(past)
        stages = rollout_rows(plan, name, concluded.verdicts, watched.get(name), aggregates)
        decisions = [overruled(past.with_losses(row), stages) for row in concluded.decisions]
        record = experiment_record(past, concluded.model_dump_json(), is_final)
        record.has_stopped = concluded.has_stopped
        reusable += [*rows, *causes.by_day(rows)]
        current += [*stages, *decisions, *past.checks(), record]

    inputs = [InputRow(**row) for row in aggregates.rows("row_counts")]
    current += plan_rows(plan, [e for e in everything if e.analysis.stage == "history"])
    current += [row for row in input_checks(plan, aggregates) if row.experiment_id in pasts]
    current += [*inputs, *seen_rows(aggregates, pasts), run_row(plan, inputs, pasts)]
    findings = stack(KINDS, without_blanks(plan, reusable), without_blanks(plan, current))
    findings = with_left_alone(findings, read("twyman_last_run"), plan)
    stored = [row for row in aggregates.rows("stored_lifts") if row["experiment_id"] not in due]
    programme = programme_rows(finished_results(reusable, stored), _decisions(findings))
    return pa.concat_tables([findings, stack(KINDS, [], list(programme))])


def _decisions(findings: pa.Table) -> dict[tuple[str, str], str]:
    rows = findings.filter(pc.field("table_name") == DecisionRow.table)
    return {(row["experiment_id"], row["variant"]): row["decision"] for row in rows.to_pylist()}


class _Outcome(NamedTuple):
    new_rows: list[Any]
    concluded: Conclusions
    is_final: bool


def _stored(past: Past) -> _Outcome:
    return _Outcome([], Conclusions.model_validate_json(past.conclusions or ""), past.is_final)


def _computed(past: Past, stages: list[Evidence], checks: Mapping[int, list[CheckRow]]) -> _Outcome:
    rows, concluded = experiment_rows(stages, checks)
    concluded.decisions = [past.with_plan_changes(row) for row in concluded.decisions]
    if past.is_sealed:
        rows.append(past.unsealed(_stored(past).concluded.decisions))
    return _Outcome(rows, concluded, stages[-1].is_complete or concluded.has_stopped)
