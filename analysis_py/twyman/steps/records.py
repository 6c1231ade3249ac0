"""What the history records about a run itself, and about each experiment in it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar

import twyman
from twyman.checks.rows import CheckRow
from twyman.plan.clock import SECOND, from_micros, to_micros
from twyman.plan.model import Plan
from twyman.plan.reuse import HISTORY_FORMAT, commitments


@dataclass
class InputRow:
    table: ClassVar[str] = "inputs"

    source_name: str
    outcome: str
    row_count: int
    example: str | None


@dataclass
class RunRow:
    table: ClassVar[str] = "runs"

    as_of: datetime
    started_at: datetime
    finished_at: datetime
    seconds: float
    twyman_version: str
    format_version: int
    rows_read: int
    rows_used: int
    experiments_computed: int
    experiments_reused: int
    definitions: str
    is_demo: bool


@dataclass
class ExperimentRecord:
    """Says which run holds the experiment's rows, and lets the next run decide on reuse."""

    table: ClassVar[str] = "experiments"

    experiment_id: str
    computed_in_run: int | None  # null for this run
    entry_signature: str  # of its own definition and the sources'
    is_final: bool  # its rows show it complete
    is_sealed: bool
    commitments: str | None
    conclusions: str
    as_of: datetime
    is_demo: bool


def run_row(plan: Plan, inputs: list[InputRow], reuse: list[dict[str, Any]]) -> RunRow:
    finished_us = to_micros(datetime.now(UTC))
    reused = sum(row["computed_in_run"] is not None for row in reuse)
    return RunRow(
        from_micros(plan.as_of_us),
        from_micros(plan.started_us),
        from_micros(finished_us),
        (finished_us - plan.started_us) / SECOND,
        twyman.__version__,
        HISTORY_FORMAT,
        sum(row.row_count for row in inputs),
        sum(row.row_count for row in inputs if row.outcome.startswith("used")),
        len(reuse) - reused,
        reused,
        plan.definitions.model_dump_json(exclude_none=True),
        plan.sql.constants["is_demo"],
    )


def experiment_records(
    plan: Plan, reuse: Mapping[str, Any], conclusions: str, is_complete: bool
) -> Iterator[ExperimentRecord | CheckRow]:
    name = reuse["experiment_id"]
    analysis = [a for a in plan.analyses if a.experiment_id == name and a.is_comparison][-1]
    committed = (
        commitments(analysis) if analysis.is_timed and analysis.starts_us < plan.as_of_us else None
    )
    yield ExperimentRecord(
        name,
        reuse["computed_in_run"],
        reuse["entry_signature"],
        is_complete and analysis.complete_us <= plan.as_of_us,
        reuse["is_sealed"],
        committed,
        conclusions,
        from_micros(plan.as_of_us),
        plan.sql.constants["is_demo"],
    )
    first = json.loads(reuse["first_commitments"] or "{}")
    now = json.loads(commitments(analysis))
    if changes := [
        f"{key} from {first[key]} to {now[key]}" for key in first if first[key] != now[key]
    ]:
        message = (
            f"Its plan changed after it started: {'; '.join(changes)}. A plan chosen with the data "
            "in sight inflates false positives, so go back to the first plan or run it again."
        )
        yield CheckRow(name, "plan_changed", "note", message)
