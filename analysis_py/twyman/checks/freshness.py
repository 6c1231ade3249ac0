"""Do the sources' rows cover the time that the experiment reads?"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from twyman.analysis.evidence import Evidence
from twyman.checks.families import UNTIMED
from twyman.checks.frames import FreshnessRow
from twyman.checks.rows import EXPERIMENT, Reading, Readings, Subject, skipped
from twyman.checks.suites import Outcome
from twyman.checks.wording import day_name
from twyman.plan.analyses import overrun_us
from twyman.plan.clock import HOUR, from_micros
from twyman.plan.horizons import LONGEST_LAG_US
from twyman.plan.lineage import EVENTS


class Shortfall(NamedTuple):
    missing_us: int
    message: str


def staleness(evidence: Evidence, due_us: int, sources: Sequence[str] = ()) -> list[Shortfall]:
    """The gaps that are too long for a late load, the worst first."""
    return [
        gap for gap in _shortfalls(evidence, due_us, sources) if gap.missing_us > LONGEST_LAG_US
    ]


def freshness_rows(evidence: Evidence) -> list[FreshnessRow]:
    plan, analysis = evidence.plan, evidence.analysis
    if not (analysis.is_timed and (plan.sql.events.columns or plan.sources_of(analysis))):
        return []
    gaps = _deciding_shortfalls(evidence)
    return [FreshnessRow(analysis.experiment_id, gaps[0].missing_us / HOUR if gaps else math.nan)]


def read_freshness(evidence: Evidence, judged: Sequence[tuple[FreshnessRow, Outcome]]) -> Readings:
    """What only a secondary metric lacks spoils that metric alone."""
    plan, analysis = evidence.plan, evidence.analysis
    if not judged:
        return skipped("it reads no events or fact table" if analysis.is_timed else UNTIMED)
    row, outcome = judged[0]
    if outcome.failures:
        gaps = _deciding_shortfalls(evidence)
        message = gaps[0].message if gaps else "There are no events. Load them, or check `as_of`."
        return [(EXPERIMENT, Reading(outcome.status, message, row.hours_behind))]
    readings = [(EXPERIMENT, Reading("pass", "The rows cover the time that decides."))]
    for name in analysis.roles:
        due_us, sources = _due_us(evidence, name), plan.metrics[name].sources
        for gap in staleness(evidence, due_us, sources)[:1] if sources else ():
            readings.append((Subject(name), Reading("alert", gap.message, gap.missing_us / HOUR)))
    return readings


def _due_us(evidence: Evidence, metric: str) -> int:
    """The last time that a metric reads. A roster's windows all open at the start."""
    plan, analysis = evidence.plan, evidence.analysis
    due_us = analysis.ends_us + overrun_us(metric, plan.definitions.known_metrics)
    if "assigned_at" in plan.sql.assignments.columns or analysis.experiment.trigger:
        return due_us
    return due_us - min(plan.metrics[metric].shape.window_us, analysis.ends_us - analysis.starts_us)


def _deciding_shortfalls(evidence: Evidence) -> list[Shortfall]:
    analysis, metrics = evidence.analysis, evidence.plan.metrics
    sources = {source for name in analysis.watched for source in metrics[name].sources}
    if trigger := analysis.experiment.trigger:
        sources.add(trigger.of if trigger.of in evidence.plan.definitions.sources else EVENTS)
    due_us = max((_due_us(evidence, name) for name in analysis.watched), default=analysis.ends_us)
    return _shortfalls(evidence, due_us, sorted(sources))


def _shortfalls(evidence: Evidence, due_us: int, sources: Sequence[str]) -> list[Shortfall]:
    """By default, of all the sources that the experiment reads."""
    plan, analysis, gaps = evidence.plan, evidence.analysis, []
    sources = sources or plan.sources_of(analysis)
    for source in filter(None, dict.fromkeys(map(plan.horizons.judged_by, sources or [EVENTS]))):
        _, last = plan.horizons.edges[source]
        # Rows that fade away are all there are, so they need only outlast the enrolment.
        needed_us = min(plan.as_of_us, due_us if last.is_abrupt else min(due_us, analysis.ends_us))
        missing_us = max(needed_us - last.at_us - last.lull_us, 0)
        message = (
            f"The rows of {source} end at {_time(last.at_us)}, but are due until "
            f"{_time(needed_us)}. Load the missing data, or set as_of to the time that they reach."
        ) + " If the experiment has ended, set `stopped`." * analysis.is_open_ended
        gaps.append(Shortfall(missing_us, message))
    # Each source is pruned by its own rule, so none speaks for another's beginning.
    for source in sorted(plan.horizons.edges.keys() & sources):
        first, _ = plan.horizons.edges[source]
        if first.is_abrupt and (entered_us := _first_entry_us(evidence)):
            message = (
                f"The rows of {source} begin at {_time(first.at_us)}, but users have been in the "
                f"experiment since {day_name(plan.calendar.day_of(entered_us))}. "
                "Load the missing days."
            )
            gaps.append(Shortfall(max(first.at_us - first.lull_us - entered_us, 0), message))
    return sorted(gaps, reverse=True)


def _first_entry_us(evidence: Evidence) -> int | None:
    counts = evidence.aggregates.group("enrolment_counts", analysis_key=evidence.analysis.key)
    if counts is None or not counts["users"].any():
        return None
    first_day = int(counts["day_number"][counts["users"] > 0].min())
    return max(evidence.plan.calendar.start_of(first_day), evidence.analysis.starts_us)


def _time(micros: int) -> str:
    return f"{from_micros(micros):%Y-%m-%d %H:%M} UTC"
