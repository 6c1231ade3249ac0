"""A user's own suites, from the folder `settings.expectations`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from twyman.analysis.evidence import Evidence
from twyman.checks.frames import FRAMES, EstimateRow
from twyman.checks.rows import EXPERIMENT, CheckRow, Reading, Readings, Subject, to_rows
from twyman.checks.suites import Failure, Outcome, load_suite, validate
from twyman.errors import InputError, did_you_mean
from twyman.plan.model import Plan

_SUFFIXES = (".yml", ".yaml", ".json")


def own_suites(plan: Plan) -> list[Any]:
    """Raises InputError, so that a suite which cannot run never looks as if it had passed."""
    if not (name := plan.definitions.settings.expectations):
        return []
    folder = plan.base_dir / name
    if not folder.is_dir():
        raise InputError(f"settings.expectations: {folder} is not a folder.")
    suites = []
    for path in sorted(path for path in folder.iterdir() if path.suffix in _SUFFIXES):
        try:
            suite = load_suite(path)
        except Exception as error:  # the library has no common class for a malformed suite
            raise InputError(f"{path}: is not an expectation suite. {error}") from error
        _require_fit(str(path), suite)
        suites.append(suite)
    return suites


def _require_fit(place: str, suite: Any) -> None:
    frame = str(suite.meta.get("frame", ""))
    if frame not in FRAMES:
        raise InputError(f"{place}: `meta.frame` must name a frame. {did_you_mean(frame, FRAMES)}")
    columns = [field.name for field in fields(FRAMES[frame])]
    for expectation in suite.expectations:
        for key in ("column", "column_A", "column_B"):
            if (column := getattr(expectation, key, None)) and column not in columns:
                hint = did_you_mean(column, columns)
                raise InputError(f"{place}: {frame} has no column '{column}'. {hint}")


def run_own_suites(
    suites: Sequence[Any], experiment_id: str, frames: Mapping[str, Sequence[Any]]
) -> list[CheckRow]:
    """Each suite whose frame is given sees one experiment's rows, so a mean is that one's alone."""
    rows = []
    for suite in suites:
        if (frame := frames.get(suite.meta["frame"])) is not None:
            rows += to_rows(experiment_id, suite.name, _read(suite, frame))
    return rows


def _read(suite: Any, rows: Sequence[Any]) -> Readings:
    if not rows:
        return [(EXPERIMENT, Reading("skipped", "Not checked: its frame has no rows."))]
    by_subject: dict[Subject, list[Failure]] = {}
    for failure in validate(suite, rows, {}):
        found = dict(zip(failure.rows or [], failure.values, strict=False))
        for index, value in found.items():
            subject = Subject(*(getattr(rows[index], part, None) for part in Subject._fields))
            failures = by_subject.setdefault(subject, [])
            if all(earlier.description != failure.description for earlier in failures):
                failures.append(failure._replace(detail=f"found {value}"))
        if not found:
            by_subject.setdefault(EXPERIMENT, []).append(failure)
    return [
        (subject, Reading(Outcome(failures).status, " ".join(map(str, failures))))
        for subject, failures in by_subject.items()
    ] or [(EXPERIMENT, Reading("pass", "Every expectation is met."))]


def estimate_rows(evidence: Evidence) -> list[EstimateRow]:
    return [
        EstimateRow(
            evidence.analysis.experiment_id,
            c.estimand.metric,
            c.variant,
            c.role,
            c.estimand.aggregation,
            c.cohort.segment,
            c.cohort.segment_value,
            *c.users,
            c.plain.control_value,
            c.plain.variant_value,
            c.plain.effect,
            c.plain.lift,
            c.plain_effect.std_error if c.plain_effect else None,
            c.plain_effect.uncorrected_p_value if c.plain_effect else None,
        )
        for c in evidence.comparisons
    ]
