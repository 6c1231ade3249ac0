"""The input contract: what became of each source's rows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from twyman.analysis.aggregates import Aggregates
from twyman.checks.frames import ContractRow
from twyman.checks.own_suites import own_suites, run_own_suites
from twyman.checks.rows import CheckRow
from twyman.checks.suites import Outcome, judge_rows
from twyman.checks.wording import counted, percent
from twyman.errors import InputError
from twyman.plan.model import Plan
from twyman.plan.survey import Survey

_UNREADABLE = ("unreadable_value", "missing_time", "used_in_part")
_FILTERED = ("excluded_by_where", "where_is_null")
_FINDINGS = {
    "unreadable_value": "held a value that could not be read. Correct them at the source",
    "used_in_part": "held a value that could not be read, and count without it. Correct them",
    "where_is_null": (
        "were left out because `where` was null, neither true nor false. To keep them, write "
        "`coalesce(..., true)`"
    ),
    "missing_time": "had no time. Correct them at the source",
    "unattributed": "had no user id. If they should have one, check the source's `columns`",
    "unknown_variant": "named a variant that the definitions lack. Check its case, or add it",
    "unknown_experiment": "named an experiment that the definitions lack. Add it, if it is wanted",
    "unassigned": "had no variant, so those users are in none",
    "duplicate": "repeated an id, so each counts once",
    "shared_by_users": "tied one anonymous id to several users, so it maps to none",
    "used_but_identical": (
        "repeated another row in every column that is read. All count: to drop them, map an "
        "`event_id`, or build one with `{sql: ...}`"
    ),
}


def input_error(plan: Plan, row_counts: pa.Table) -> str | None:
    """Why the run must stop, if the sources break the input contract or a suite cannot run."""
    try:
        own_suites(plan)
    except InputError as error:
        return str(error)
    for count in row_counts.to_pylist():
        if count["outcome"] == "repeated_key":
            return _repeated_key_error(count["source_name"], count["row_count"])
    limit = plan.definitions.settings.max_unreadable_share
    for row, outcome in _judged(plan, _source_rows(plan, row_counts.to_pylist())):
        if outcome.found("unreadable") and row.outcome in _UNREADABLE:
            return _unreadable_error(row.source_name, row.unreadable_share, limit, row.example)
        if outcome.status == "alert" and not outcome.found("unreadable"):
            return f"sources.{row.source_name}: {' '.join(map(str, outcome.failures))}"
    return None


def surveyed_error(plan: Plan, surveys: Iterable[Survey]) -> str | None:
    """What `input_error` would say, where the plan's own scan can already tell."""
    limit = plan.definitions.settings.max_unreadable_share
    for survey in surveys:
        if survey.repeated_keys:
            return _repeated_key_error(survey.name, survey.repeated_keys)
        if survey.unreadable_share > limit:
            return _unreadable_error(survey.name, survey.unreadable_share, limit, survey.example())
    return None


def _repeated_key_error(source: str, rows: int) -> str:
    return (
        f"sources.{source}: a source without occurred_at is a dimension table, with one row for "
        f"each user, but a user_id is repeated in {counted(rows, 'row')}. Keep one with `where`. "
        "If the rows are things that happened, name their time with "
        "`columns: {occurred_at: ...}`."
    )


def _unreadable_error(source: str, share: float, limit: float, example: str | None) -> str:
    return (
        f"sources.{source}: {percent(share)} of rows cannot be read, over the limit of "
        f"{percent(limit)}. For example: {example}. Correct the file or the source's settings, "
        "or raise settings.max_unreadable_share."
    )


def input_checks(plan: Plan, aggregates: Aggregates) -> list[CheckRow]:
    """For every experiment in the definitions, one row per finding."""
    sources = _source_rows(plan, aggregates.rows("row_counts"))
    judged = _judged(plan, sources + _repeat_rows(plan, aggregates))
    own = run_own_suites(own_suites(plan), "", {"input_contract": sources})
    checks = []
    for name in plan.definitions.experiments:
        checks += [
            CheckRow(
                name, "input_contract", outcome.status, _explain(plan, row), statistic=row.row_count
            )
            for row, outcome in judged
            if outcome.failures and row.experiment_id in (None, name)
        ] or [CheckRow(name, "input_contract", "pass", "Every row that was read was used once.")]
        checks += [CheckRow(**vars(row) | {"experiment_id": name}) for row in own]
    return checks


def _judged(plan: Plan, rows: list[ContractRow]) -> list[tuple[ContractRow, Outcome]]:
    limit = plan.definitions.settings.max_unreadable_share
    outcomes = judge_rows("input_contract", rows, max_unreadable_share=limit)
    return list(zip(rows, outcomes, strict=True))


def _source_rows(plan: Plan, counts: list[dict[str, Any]]) -> list[ContractRow]:
    by_source: dict[str, list[dict[str, Any]]] = {name: [] for name in plan.definitions.sources}
    for count in sorted(counts, key=lambda count: count["outcome"], reverse=True):
        by_source.setdefault(count["source_name"], []).append(count)
    rows = []
    for name, outcomes in sorted(by_source.items()):
        # Rows after `as_of` are invisible, so they dilute no share. Nor do filtered ones.
        visible = {c["outcome"]: c["row_count"] for c in outcomes if c["outcome"] != "after_as_of"}
        read = sum(count for outcome, count in visible.items() if outcome not in _FILTERED) or 1
        unreadable = sum(visible.get(outcome, 0) for outcome in _UNREADABLE) / read
        for count in outcomes:
            whole = sum(visible.values()) if count["outcome"] in _FILTERED else read
            share = min(count["row_count"] / whole, 1)
            rows.append(ContractRow(**count, share=share, unreadable_share=unreadable))
        if all(count["outcome"] in _FILTERED for count in outcomes):
            rows.append(ContractRow(name, "empty", 0, 0.0, 0.0, None))
    return rows


def _repeat_rows(plan: Plan, aggregates: Aggregates) -> list[ContractRow]:
    repeats: dict[int, int] = defaultdict(int)
    users: dict[int, int] = defaultdict(int)
    for count in aggregates.rows("enrolment_counts"):
        repeats[count["analysis_key"]] += count["users_with_repeats"]
        users[count["analysis_key"]] += count["users"]
    first_keys = {a.experiment_id: a.key for a in reversed(plan.analyses) if a.is_comparison}
    return [
        ContractRow(
            "assignments", "repeated", repeats[key], repeats[key] / users[key], 0, None, name
        )
        for name, key in first_keys.items()
        if repeats[key]
    ]


def _explain(plan: Plan, row: ContractRow) -> str:
    if row.outcome == "empty":
        return f"The source {row.source_name} has no rows. Check its path, `where` and export."
    if row.outcome == "repeated":
        is_timed = any(analysis.is_timed for analysis in plan.analyses)
        values = (
            "and values of their first row"
            if is_timed
            else "of their first row and the values of all"
        )
        return (
            f"{counted(row.row_count, 'user')} ({percent(row.share)}) had several assignment rows. "
            f"Each counts once, with the attributes {values}."
        )
    finding = _FINDINGS.get(row.outcome, f"had the outcome {row.outcome}")
    example = f" For example: {row.example}." if row.example else ""
    if row.outcome.startswith("unknown_") and not example:
        example = " Few users share any one name, so check that the right column is mapped."
    return (
        f"{counted(row.row_count, 'row')} of {row.source_name} ({percent(row.share)}) {finding}."
        + example
    )
