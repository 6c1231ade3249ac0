"""Reads the result tables, and sorts their rows by experiment."""

import hashlib
import re
from collections import defaultdict, namedtuple
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from duckdb import DuckDBPyConnection

from twyman.checks.wording import quotation
from twyman.report.wording import DECISIONS

Row = Any  # a named tuple with the columns of its table
Key = TypeVar("Key")
Item = TypeVar("Item")

_IN_ORDER = """
    order by role != 'primary', role != 'guardrail', metric, segment, segment_value, variant
"""
_HARMLESS_OUTCOMES = ("used", "used_but_identical")
# Segment rows are most of the results, and a page shows little of each.
_SEGMENT_COLUMNS = """
    experiment_id, metric, variant, role, segment, segment_value, better, status, is_trusted,
    is_significant, control_users, variant_users, control_value, variant_value, effect, ci_low,
    ci_high, lift, lift_low, lift_high, sequential_low, sequential_high, sequential_lift_low,
    sequential_lift_high
"""


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups keep the order in which they first appear."""
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass
class Experiment:
    overview: Row
    results: list[Row]  # over all users
    segments: list[Row]  # the deciding aggregation only
    decisions: list[Row]
    checks: list[Row]
    guardrails: list[Row]
    daily: list[Row]
    days_since_exposure: list[Row]
    quantiles: list[Row]
    rollouts: list[Row]

    @property
    def name(self) -> str:
        return self.overview.experiment_id

    @cached_property
    def file_stem(self) -> str:
        """Safe on every file system, and the same from run to run, so that links last."""
        is_device = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", self.name)
        if re.fullmatch(r"[a-z0-9][a-z0-9_]{0,59}", self.name) and not is_device:
            return self.name
        readable = "_".join(re.findall(r"[a-z0-9]+", self.name.lower()))[:40] or "experiment"
        return f"{readable}-{hashlib.sha256(self.name.encode()).hexdigest()[:12]}"

    @cached_property
    def deciding(self) -> list[Row]:
        return [row for row in self.results if row.is_deciding]

    @cached_property
    def key_results(self) -> list[Row]:
        """The primary metric and the guardrails."""
        return [row for row in self.deciding if row.role != "secondary"]

    @cached_property
    def has_many_variants(self) -> bool:
        return len({row.variant for row in (*self.results, *self.decisions)}) > 1

    @cached_property
    def alerts(self) -> list[Row]:
        """Those that bear on a decision come first."""
        alerts = (check for check in self.checks if check.status == "alert")
        return sorted(alerts, key=lambda alert: not self.is_quoted(alert.message))

    @cached_property
    def notes(self) -> list[Row]:
        return [check for check in self.checks if check.status == "note"]

    @cached_property
    def quoted(self) -> list[Row]:
        """The alerts and notes that bear on a decision."""
        return [check for check in (*self.alerts, *self.notes) if self.is_quoted(check.message)]

    def gist(self, decision: Row) -> str:
        """The reason without its quotations, for where the checks are listed right below it."""
        reason = decision.reason
        for check in self.quoted:
            reason = reason.replace(f" {quotation(check)}", "")
        return reason

    def is_quoted(self, message: str | None) -> bool:
        """Whether a decision's reason has said it already."""
        return any((message or "").strip() in row.reason for row in self.decisions)

    @property
    def stage(self) -> Row | None:
        return next((stage for stage in self.rollouts if stage.is_current), None)

    @property
    def urgency(self) -> int:
        """Lowest first: what to roll back or repair comes before what can wait."""
        called = {row.decision for row in self.decisions}
        ranks = (rank for rank, decision in enumerate(DECISIONS) if decision in called)
        return next(ranks, len(DECISIONS))


@dataclass
class Results:
    experiments: list[Experiment]  # the most urgent first
    inputs: list[Row]
    plans: list[Row]
    run: Row | None

    @property
    def set_aside(self) -> list[Row]:
        return [row for row in self.inputs if row.outcome not in _HARMLESS_OUTCOMES]

    @property
    def tally(self) -> dict[str, int]:
        """How many variants got each decision."""
        called = [row.decision for each in self.experiments for row in each.decisions]
        return {decision: called.count(decision) for decision in DECISIONS if decision in called}


def read_results(database: DuckDBPyConnection) -> Results:
    def select(table: str, rest: str, columns: str = "*") -> list[Row]:
        cursor = database.execute(f"select {columns} from experiment_{table} {rest}")
        row_type = namedtuple("Row", [column[0] for column in cursor.description])  # type: ignore[misc]
        return list(map(row_type._make, cursor.fetchall()))

    tables = {
        "results": select("results", f"where segment = 'all' {_IN_ORDER}"),
        "segments": select(
            "results", f"where segment != 'all' and is_deciding {_IN_ORDER}", _SEGMENT_COLUMNS
        ),
        "decisions": select("decisions", "order by variant"),
        "checks": select("checks", "order by check_name, metric, segment, variant"),
        "guardrails": select("guardrails", "order by metric, variant"),
        "daily": select("daily", "where segment = 'all' order by day"),
        "days_since_exposure": select("days_since_exposure", "order by days_since_exposure"),
        "quantiles": select("quantiles", "order by p"),
        "rollouts": select("rollouts", "order by stage_number"),
    }
    split = {name: grouped(rows, lambda row: row.experiment_id) for name, rows in tables.items()}
    experiments = [
        Experiment(row, **{name: rows.get(row.experiment_id, []) for name, rows in split.items()})
        for row in select("overview", "order by experiment_id")
    ]
    latest_run = select("runs", "order by run_id desc limit 1")
    return Results(
        sorted(experiments, key=lambda experiment: experiment.urgency),
        select("inputs", "order by source_name, row_count desc"),
        select("plans", "order by plan_name"),
        latest_run[0] if latest_run else None,
    )
