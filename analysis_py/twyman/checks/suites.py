"""Loads Great Expectations suites from files, and runs them on lists of dataclass rows."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import pandas as pd
import yaml

from twyman.checks.rows import Status
from twyman.project import PROJECT_DIR


class Failure(NamedTuple):
    is_critical: bool
    finding: str | None  # the expectation's `meta.finding`, for choosing a message
    description: str
    rows: list[int] | None  # None if the expectation is about the frame as a whole
    values: list[Any]  # one for each of those rows
    detail: str

    def __str__(self) -> str:
        return f"Not met: {self.description.rstrip('.')} ({self.detail})."


@dataclass(frozen=True)
class Outcome:
    """What a suite made of one row."""

    failures: list[Failure]

    @property
    def status(self) -> Status:
        if any(failure.is_critical for failure in self.failures):
            return "alert"
        return "note" if self.failures else "pass"

    def found(self, finding: str) -> bool:
        return any(failure.finding == finding for failure in self.failures)


def load_suite(path: Path) -> Any:
    """A suite in Great Expectations' own layout, as YAML or JSON."""
    library, written = _library(), {"name": path.stem} | yaml.safe_load(path.read_bytes())
    # Given plain mappings, a suite would log the invalid ones and go on without them.
    configure = library.expectations.expectation_configuration.ExpectationConfiguration
    expectations = [configure(**each).to_domain_obj() for each in written["expectations"]]
    return library.ExpectationSuite(**written | {"expectations": expectations})


@cache
def built_in(frame: str) -> Any:
    return load_suite(PROJECT_DIR / "expectations" / f"{frame}.yml")


def judge_rows(frame: str, rows: Sequence[Any], **parameters: Any) -> list[Outcome]:
    """Each row's outcome under the frame's built-in suite."""
    outcomes = [Outcome([]) for _ in rows]
    for failure in validate(built_in(frame), rows, parameters) if rows else []:
        for index in range(len(rows)) if failure.rows is None else failure.rows:
            outcomes[index].failures.append(failure)
    return outcomes


def validate(suite: Any, rows: Sequence[Any], parameters: Mapping[str, Any]) -> list[Failure]:
    batch = _batches().get_batch({"dataframe": pd.DataFrame([vars(row) for row in rows])})
    results = batch.validate(
        suite, result_format="COMPLETE", expectation_parameters=dict(parameters)
    ).results
    return [_failure(result) for result in results if not result.success]


def _failure(result: Any) -> Failure:
    expectation, found = result.expectation_config, result.result
    values = found.get("unexpected_list") or []
    if values or "observed_value" in found:
        detail = f"found {values[0] if values else found['observed_value']}"
    else:
        # Errors are filed under the metrics that raised them.
        errors = [getattr(e, "exception_message", None) for e in result.exception_info.values()]
        reason = result.exception_info.get("exception_message") or next(filter(None, errors), None)
        detail = f"it could not run: {reason}" if reason else "no detail"
    return Failure(
        is_critical=expectation.severity == "critical",
        finding=(expectation.meta or {}).get("finding"),
        description=expectation.description
        or f"{expectation.type} {expectation.kwargs.get('column', '')}".strip(),
        rows=found.get("unexpected_index_list") or None,
        values=values,
        detail=detail,
    )


@cache
def _library() -> Any:
    # It imports every engine that it finds installed. Some warn about their own needs, and Spark
    # Connect exits under `python -c` unless it takes the session for an interactive one.
    with patch.object(sys, "ps1", ">>> ", create=True), warnings.catch_warnings(action="ignore"):
        import great_expectations
    return great_expectations


@cache
def _batches() -> Any:
    """An in-memory context: it writes no files, builds no Data Docs and reports nothing."""
    library = _library()
    types = library.data_context.types.base
    config = types.DataContextConfig(
        store_backend_defaults=types.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=types.ProgressBarsConfig(globally=False),
    )
    context = library.get_context(mode="ephemeral", project_config=config)
    asset = context.data_sources.add_pandas("twyman").add_dataframe_asset("frame")
    return asset.add_batch_definition_whole_dataframe("whole")
