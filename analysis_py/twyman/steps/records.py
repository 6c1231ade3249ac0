"""What the history records about a run itself, and about each experiment in it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import ClassVar

from twyman.analysis.aggregates import Aggregates
from twyman.history.past import Past
from twyman.plan.clock import SECOND, from_micros, to_micros
from twyman.plan.model import Plan
from twyman.plan.reuse import HISTORY_FORMAT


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
    experiments_left_alone: int


@dataclass
class ExperimentRecord:
    """Says which run holds the experiment's rows, and lets the next run decide on reuse."""

    table: ClassVar[str] = "experiments"

    experiment_id: str
    computed_in_run: int | None  # null for this run
    entry_signature: str  # of its own definition and the sources'
    metric_signatures: str
    is_final: bool  # its rows show it complete
    is_sealed: bool
    commitments: str | None
    conclusions: str
    as_of: datetime
    is_demo: bool
    has_stopped: bool = False  # early, by its own rule


@dataclass
class SeenRow:
    """The rows of one source and day behind a result, against which later runs look for loss."""

    table: ClassVar[str] = "rows_seen"

    experiment_id: str
    source_name: str
    day_number: int | None
    row_count: int


def run_row(plan: Plan, inputs: list[InputRow], pasts: Mapping[str, Past]) -> RunRow:
    finished_us = to_micros(datetime.now(UTC))
    reused = sum(past.stands for past in pasts.values())
    return RunRow(
        from_micros(plan.as_of_us),
        from_micros(plan.started_us),
        from_micros(finished_us),
        (finished_us - plan.started_us) / SECOND,
        version("twyman"),
        HISTORY_FORMAT,
        sum(row.row_count for row in inputs),
        sum(row.row_count for row in inputs if row.outcome.startswith("used")),
        len(pasts) - reused,
        reused,
        plan.definitions.model_dump_json(exclude_none=True),
        plan.sql.constants["is_demo"],
        len(plan.sql.constants["left_alone"]),
    )


def experiment_record(past: Past, conclusions: str, is_final: bool) -> ExperimentRecord:
    stored_signatures = past.metric_signatures if past.stands else None
    return ExperimentRecord(
        past.experiment_id,
        past.computed_in_run,
        past.stored_entry_signature if past.stands else past.entry_signature,
        stored_signatures or json.dumps(past.current_signatures),
        is_final,
        past.is_sealed and is_final,
        past.shown_commitments,
        conclusions,
        from_micros(past.plan.as_of_us),
        past.plan.sql.constants["is_demo"],
    )


def seen_rows(aggregates: Aggregates, pasts: Mapping[str, Past]) -> list[SeenRow]:
    return [
        SeenRow(row["experiment_id"], row["source_name"], row["day_number"], row["rows_to_expect"])
        for row in aggregates.rows("rows_seen")
        if row["rows_to_expect"] and not pasts[row["experiment_id"]].stands
    ]
