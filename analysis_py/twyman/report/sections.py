"""Arranges an experiment's results into the tables of its page."""

import math
from typing import NamedTuple

from twyman.checks.wording import p_is
from twyman.report.prose import finding, plain
from twyman.report.readings import Reading, read_result
from twyman.report.results import Experiment, Row, grouped
from twyman.report.wording import UNTRUSTED

_CHECK_STATUSES = ("alert", "note", "pass", "skipped")


class Pair(NamedTuple):
    single: Reading
    double: Reading


class Step(NamedTuple):
    name: str
    of_all: Reading
    of_previous: Reading | None


class Funnel(NamedTuple):
    metric: str
    variant: str
    steps: list[Step]


class CheckSummary(NamedTuple):
    name: str
    status: str  # the worst of its subjects
    subjects: int
    message: str


def aggregation_pairs(experiment: Experiment) -> list[Pair]:
    """The averages, but for those with one row per user, whose two estimates are the same."""
    singles = {(r.metric, r.variant): r for r in experiment.results if r.aggregation == "single"}
    return [
        Pair(read_result(single, experiment), read_result(row, experiment))
        for row in experiment.results
        if row.aggregation == "double"
        and (single := singles.get((row.metric, row.variant)))
        and not math.isclose(_both_arms(single), _both_arms(row))
    ]


def segments_by_metric(experiment: Experiment) -> dict[str, list[Reading]]:
    readings = (read_result(row, experiment) for row in experiment.segments)
    return grouped(readings, lambda reading: reading.row.metric)


def segment_tests(experiment: Experiment) -> dict[tuple[str, str], list[str]]:
    """By metric and segment: whether each variant's effect differs between the groups."""
    tests: dict[tuple[str, str], list[str]] = {}
    for check in experiment.checks:
        if check.check_name == "heterogeneity" and check.segment:
            whose = f"{check.variant}: " if experiment.has_many_variants else ""
            words = whose + _difference(check, experiment)
            tests.setdefault((check.metric, check.segment), []).append(words)
    return tests


def _difference(check: Row, experiment: Experiment) -> str:
    if check.p_value is None:
        return plain(check.message, experiment)
    result = experiment.deciding_result(check.metric, check.variant)
    doubt = f" {UNTRUSTED}" if result and not result.is_trusted else ""
    if check.status != "pass":
        return f"The effect differs between these groups ({p_is(check.p_value)}).{doubt}"
    is_small = check.p_value < 0.05
    corrected = ", which is not significant once corrected for the many such tests" * is_small
    return f"No clear difference between these groups ({p_is(check.p_value)}{corrected}).{doubt}"


def funnels(experiment: Experiment) -> list[Funnel]:
    """A step is named `<funnel>.<step>` and, unlike a metric with a dot, never decides."""
    metrics = {row.metric for row in experiment.deciding}
    step_rows: dict[tuple[str, str], list[Row]] = {}
    for row in experiment.results:
        if row.metric not in metrics:
            owners = [metric for metric in metrics if row.metric.startswith(f"{metric}.")]
            if owners:
                step_rows.setdefault((max(owners, key=len), row.variant), []).append(row)
    return [
        Funnel(metric, variant, _steps(metric, rows, experiment))
        for (metric, variant), rows in step_rows.items()
    ]


def _steps(funnel: str, rows: list[Row], experiment: Experiment) -> list[Step]:
    onward = {r.metric: read_result(r, experiment) for r in rows if r.aggregation == "single"}
    reached = [row for row in rows if row.aggregation == "user"]

    def position(row: Row) -> tuple[bool, float, float]:
        """Tables keep no order, but each step can only lose users."""
        if row.metric not in onward:
            return False, 0, 0
        rate = onward[row.metric].row
        had_entrants = rate.control_value is not None or rate.variant_value is not None
        return True, -_both_arms(row), _both_arms(rate) if had_entrants else math.inf

    reached.sort(key=position)
    return [
        Step(row.metric[len(funnel) + 1 :], read_result(row, experiment), onward.get(row.metric))
        for row in reached
    ]


def _both_arms(row: Row) -> float:
    return (row.control_value or 0) + (row.variant_value or 0)


def check_summaries(experiment: Experiment) -> list[CheckSummary]:
    def severity(check: Row) -> int:
        return _CHECK_STATUSES.index(check.status)

    summaries = []
    for name, checks in grouped(experiment.checks, lambda check: check.check_name).items():
        worst = min(checks, key=severity)
        alike = sum(check.status == worst.status for check in checks)
        message = finding(worst, experiment).alone
        summaries.append(CheckSummary(name, worst.status, alike, message))
    return sorted(summaries, key=severity)
