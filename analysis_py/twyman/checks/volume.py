"""Did the experiment's events arrive: at all, on every day, and lately?"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import median

from twyman.analysis.evidence import Evidence
from twyman.checks.families import UNTIMED
from twyman.checks.frames import FreshnessRow, VolumeRow
from twyman.checks.rows import EXPERIMENT, Reading, Readings, skipped
from twyman.checks.suites import Outcome
from twyman.checks.wording import counted, day_name, percent
from twyman.plan.clock import DAY, HOUR, from_micros

EVENTS = "events"
WHOLE_SOURCE = 0
# Below this many sessions a day, half the usual volume can be chance.
LEAST_DAILY_VISITS = 50
LEAST_SILENT_DAYS = 3  # longer than a weekend


def _sources_read(evidence: Evidence) -> set[str]:
    """The sources of the experiment's metrics: `events`, and the names of fact tables."""
    plan = evidence.plan
    totals = [total for name in evidence.analysis.roles for total in plan.metrics[name].totals]
    return {plan.sql.tables[t.table_key - 1].spec["relation"].get("table", EVENTS) for t in totals}


def _by_day(evidence: Evidence, column: str, sources: Collection[str]) -> Counter[int]:
    """The assigned users' `visits` or `events` in those sources."""
    rows = evidence.aggregates.group("event_volumes", analysis_key=evidence.analysis.key)
    volumes: Counter[int] = Counter()
    if rows:
        for name, day, n in zip(rows["source_name"], rows["day_number"], rows[column], strict=True):
            if name in sources:
                volumes[int(day)] += int(n)
    return volumes


def _until_us(evidence: Evidence) -> int:
    return min(evidence.plan.as_of_us, evidence.analysis.ends_us)


def volume_rows(evidence: Evidence) -> list[VolumeRow]:
    analysis, read, users = evidence.analysis, _sources_read(evidence), evidence.assigned_users()
    if not (read and users):
        return []
    # Facts can be sparse, so they are judged only where the experiment reads no events.
    sources = [EVENTS] if EVENTS in read else evidence.plan.definitions.fact_tables
    events, visits = (_by_day(evidence, column, sources) for column in ("events", "visits"))
    row = VolumeRow(analysis.experiment_id, users, events.total(), None, 1.0)
    if analysis.is_timed:
        span = range(-(-analysis.starts_us // DAY), _until_us(evidence) // DAY)
        for day in span[1:]:
            if _usual(visits, span, day) >= LEAST_DAILY_VISITS:
                share = events.get(day, 0) / _usual(events, span, day)
                if share < row.lowest_day_share:
                    row.lowest_day, row.lowest_day_share = day_name(day), share
    return [row]


def _usual(volumes: dict[int, int], span: range, day: int) -> float:
    """The least that earlier days, later days and the same weekday each lead one to expect.

    So growth, decline and quiet weekends are not taken for a collapse.
    """
    earlier = [volumes.get(other, 0) for other in range(max(day - 7, span.start), day)]
    later = [volumes.get(other, 0) for other in range(day + 1, min(day + 8, span.stop))]
    alike = [volumes.get(other, 0) for other in (day - 7, day + 7) if other in span]
    return min(median(earlier), *(max(days, default=math.inf) for days in (later, alike)))


def read_volume(evidence: Evidence, judged: Sequence[tuple[VolumeRow, Outcome]]) -> Readings:
    """Only failures get a row: the loss rates' own rows stand for the check otherwise."""
    readings = []
    for row, outcome in judged:
        if outcome.found("unmatched"):
            message = (
                f"No event belongs to any assigned user ({counted(row.users, 'user')}). Ids are "
                "matched as text, so 007 is not 7: check that both sources use the same ids."
            )
        elif outcome.found("collapsed"):
            message = (
                f"On {row.lowest_day} the experiment's users have only "
                f"{percent(row.lowest_day_share)} of their usual events. If logging failed, "
                "backfill that day; until then, totals are too low in every variant."
            )
        else:
            message = " ".join(map(str, outcome.failures))
        if outcome.failures:
            share = row.lowest_day_share if row.events else 0.0
            readings.append((EXPERIMENT, Reading(outcome.status, message, share)))
    return readings


def _newest_us(evidence: Evidence) -> int | None:
    sources = evidence.aggregates.group("event_volumes", analysis_key=WHOLE_SOURCE)
    if sources is None:
        return None
    is_judged = (sources["source_name"] == EVENTS) == bool(evidence.plan.sql.events.columns)
    return int(sources["newest_us"][is_judged].max()) if is_judged.any() else None


def _silent_facts(evidence: Evidence) -> Iterator[str]:
    """Busy fact tables that fell silent. The newest event says nothing of their own loads."""
    graded = evidence.plan.definitions.grade_tables  # these lag by design
    for table in sorted(_sources_read(evidence) - {EVENTS, *graded}):
        if rows := _by_day(evidence, "visits", [table]):
            last = max(rows)
            was_busy = median(rows[last - ago] for ago in range(7)) >= LEAST_DAILY_VISITS
            if was_busy and _until_us(evidence) // DAY - last > LEAST_SILENT_DAYS:
                yield (
                    f"{table} has no rows for the experiment's users after {day_name(last)}. If "
                    "its load stopped, its metrics are too low in every variant."
                )


def freshness_rows(evidence: Evidence) -> list[FreshnessRow]:
    has_timed_rows = evidence.plan.sql.events.columns or _sources_read(evidence)
    if not (evidence.analysis.is_timed and has_timed_rows):
        return []
    newest_us = _newest_us(evidence)
    hours = math.nan if newest_us is None else max(_until_us(evidence) - newest_us, 0) / HOUR
    return [FreshnessRow(evidence.analysis.experiment_id, hours)]


def read_freshness(evidence: Evidence, judged: Sequence[tuple[FreshnessRow, Outcome]]) -> Readings:
    if not evidence.analysis.is_timed:
        return skipped(UNTIMED)
    if not judged:
        return skipped("it reads no events or fact table")
    (row, outcome), newest_us = judged[0], _newest_us(evidence)
    if not outcome.failures:
        if silent := " ".join(_silent_facts(evidence)):
            return [(EXPERIMENT, Reading("note", silent))]
        return [(EXPERIMENT, Reading("pass", "The newest event is recent enough."))]
    advice = "Load the missing data, or set as_of to the time that the data reaches."
    if newest_us is None:
        return [(EXPERIMENT, Reading(outcome.status, f"There are no events. {advice}"))]
    is_over = evidence.plan.as_of_us >= evidence.analysis.ends_us
    message = (
        f"The newest event, at {from_micros(newest_us):%Y-%m-%d %H:%M} UTC, is "
        f"{row.hours_behind:,.0f} hours before {'the end' if is_over else 'this run'}. {advice}"
    )
    return [(EXPERIMENT, Reading(outcome.status, message, row.hours_behind))]
