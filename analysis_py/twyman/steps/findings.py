"""The step behind `twyman_findings`: from aggregates to the rows of every result table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import pyarrow as pa

from twyman.analysis.aggregates import Aggregates, Read
from twyman.analysis.curves import QuantileRow, quantile_rows
from twyman.analysis.daily import DailyRow, daily_rows
from twyman.analysis.evidence import Evidence, gather
from twyman.analysis.overview import OverviewRow, overview_row
from twyman.analysis.results import ResultRow, result_rows
from twyman.analysis.tenure import TenureRow, tenure_rows
from twyman.checks.battery import run_checks
from twyman.checks.rows import CheckRow
from twyman.checks.trust import Trust
from twyman.decisions.decide import decide
from twyman.decisions.guardrails import judge_guardrails
from twyman.decisions.rows import DecisionRow, GuardrailRow
from twyman.steps.planning import read_plan
from twyman.steps.stacking import stack


@dataclass
class InputRow:
    table: ClassVar[str] = "inputs"

    source_name: str
    outcome: str
    row_count: int
    example: str | None


KINDS = (
    OverviewRow,
    ResultRow,
    CheckRow,
    GuardrailRow,
    DecisionRow,
    DailyRow,
    TenureRow,
    QuantileRow,
    InputRow,
)


def findings_step(read: Read) -> pa.Table:
    plan, aggregates = read_plan(read("twyman_plan")), Aggregates(read)
    everything = gather(plan, plan.analyses, aggregates)
    checks = run_checks(everything)
    rows = [row for e in everything for row in _experiment_rows(e, checks[e.analysis.key])]
    rows += [InputRow(**row) for row in aggregates.rows("row_counts")]
    return stack(KINDS, rows)


def _experiment_rows(evidence: Evidence, checks: list[CheckRow]) -> Iterator[Any]:
    trust = Trust(checks)
    results = result_rows(evidence, trust.in_result)
    guardrails = judge_guardrails(evidence, checks)
    yield overview_row(evidence, trust.in_experiment)
    yield from (*results, *checks, *guardrails)
    yield from decide(evidence, results, checks, guardrails)
    yield from daily_rows(evidence)
    yield from tenure_rows(evidence)
    yield from quantile_rows(evidence)
