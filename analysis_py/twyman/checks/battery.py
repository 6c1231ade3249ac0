"""Runs every check."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from twyman.analysis.evidence import Evidence
from twyman.checks import (
    designs,
    enrolment,
    freshness,
    notes,
    ratios,
    segments,
    splits,
    telemetry,
    volume,
)
from twyman.checks.interaction import interaction
from twyman.checks.novelty import novelty
from twyman.checks.outliers import outliers
from twyman.checks.own_suites import estimate_rows, own_suites, run_own_suites
from twyman.checks.phases import phases
from twyman.checks.pre_period import pre_period_bias
from twyman.checks.rows import CheckRow, Readings, skipped, to_rows
from twyman.checks.suites import Outcome, judge_rows


class SuiteCheck(NamedTuple):
    """Rows go to the suite named after their frame, and its outcomes are put into words."""

    name: str
    frame: str
    measure: Callable[[Evidence], Sequence[Any]]
    read: Callable[[Evidence, Sequence[tuple[Any, Outcome]]], Readings]


_SUITE_CHECKS = (
    SuiteCheck("sample_ratio", "sample_ratio", splits.split_rows, splits.read_splits),
    SuiteCheck(
        "multiple_variants", "multiple_variants", enrolment.overlap_rows, enrolment.read_overlap
    ),
    SuiteCheck("telemetry_loss", "event_volume", volume.volume_rows, volume.read_volume),
    SuiteCheck("telemetry_loss", "telemetry_loss", telemetry.loss_rows, telemetry.read_loss),
    SuiteCheck("stale_data", "stale_data", freshness.freshness_rows, freshness.read_freshness),
)
_RESULT_CHECKS: dict[str, Callable[[Evidence], Readings]] = {
    "assignment_unit": designs.assignment_unit,
    "pre_period_bias": pre_period_bias,
    "denominator_shift": ratios.denominator_shift,
    "aggregation_divergence": ratios.aggregation_divergence,
    "novelty": novelty,
    "interaction": interaction,
}
_NOTE_CHECKS: dict[str, Callable[[Evidence], Readings]] = {
    "assigned_earlier": enrolment.assigned_earlier,
    "outliers": outliers,
    "funnel": notes.funnel,
    "too_good_to_be_true": notes.too_good_to_be_true,
    "underpowered": notes.underpowered,
    "borderline_p_value": notes.borderline_p_value,
    "early_look": notes.early_look,
}
# Only an experiment with that design has their rows.
_DESIGN_CHECKS: dict[str, Callable[[Evidence], Readings]] = {
    "phases": phases,
    "slot_coverage": designs.slot_coverage,
    "carry_over": designs.carry_over,
}
CHECK_NAMES = (
    *dict.fromkeys(check.name for check in _SUITE_CHECKS),
    *_RESULT_CHECKS,
    "segment_shift",
    "heterogeneity",
    *_NOTE_CHECKS,
)


def run_checks(
    everything: Sequence[Evidence], *, with_notes: bool = True
) -> dict[int, list[CheckRow]]:
    """Every check of every analysis, by analysis key; without notes, those that can alert."""
    started = [evidence for evidence in everything if evidence.has_started]
    found: dict[int, dict[str, Readings]] = {
        evidence.analysis.key: {
            name: [] if evidence.has_started else skipped("the experiment has not started")
            for name in CHECK_NAMES
        }
        for evidence in everything
    }
    frames: dict[int, dict[str, Sequence[Any]]] = {e.analysis.key: {} for e in started}
    for check in _SUITE_CHECKS:
        measured = [check.measure(evidence) for evidence in started]
        # One frame holds all experiments, since each run of a suite has a fixed cost.
        outcomes = iter(judge_rows(check.frame, [row for rows in measured for row in rows]))
        for evidence, rows in zip(started, measured, strict=True):
            judged = list(zip(rows, islice(outcomes, len(rows)), strict=True))
            found[evidence.analysis.key][check.name] += check.read(evidence, judged)
            frames[evidence.analysis.key][check.frame] = rows
    for evidence in started:
        found[evidence.analysis.key] |= _check_results(evidence, with_notes)

    checks = {
        e.analysis.key: [
            row
            for name, readings in found[e.analysis.key].items()
            for row in to_rows(e.analysis.experiment_id, name, readings)
        ]
        for e in everything
    }
    if started and (suites := own_suites(started[0].plan)):
        for e in started:
            own_frames = frames[e.analysis.key] | {"results": estimate_rows(e)}
            checks[e.analysis.key] += run_own_suites(suites, e.analysis.experiment_id, own_frames)
    return checks


def _check_results(evidence: Evidence, with_notes: bool) -> dict[str, Readings]:
    checks = _RESULT_CHECKS | _DESIGN_CHECKS | (_NOTE_CHECKS if with_notes else {})
    shifts = segments.segment_shift(evidence)
    shifted = {subject.segment for subject, found in shifts if found.status == "alert"}
    return {name: check(evidence) for name, check in checks.items()} | {
        "segment_shift": shifts,
        "heterogeneity": segments.heterogeneity(evidence, shifted),
    }
