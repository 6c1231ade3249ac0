"""Did the experiment's events arrive: at all, and on every day?"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median

from twyman.analysis.evidence import Evidence
from twyman.checks.frames import VolumeRow
from twyman.checks.rows import EXPERIMENT, Reading, Readings
from twyman.checks.suites import Outcome
from twyman.checks.wording import counted, day_name, percent
from twyman.plan.lineage import EVENTS

# Below this many sessions a day, half the usual volume can be chance.
LEAST_DAILY_VISITS = 50


def _by_day(evidence: Evidence, column: str, sources: Collection[str]) -> Counter[int]:
    """The assigned users' `visits` or `events` in those sources."""
    rows = evidence.aggregates.group("event_volumes", analysis_key=evidence.analysis.key)
    volumes: Counter[int] = Counter()
    if rows:
        for name, day, n in zip(rows["source_name"], rows["day_number"], rows[column], strict=True):
            if name in sources:
                volumes[int(day)] += int(n)
    return volumes


def volume_rows(evidence: Evidence) -> list[VolumeRow]:
    plan, analysis = evidence.plan, evidence.analysis
    read, users = plan.sources_of(analysis), evidence.assigned_users()
    if analysis.slots or not (read and users):
        return []
    # Facts can be sparse, so they are judged only where the experiment reads no events.
    sources = [EVENTS] if EVENTS in read else evidence.plan.definitions.fact_tables
    events, visits = (_by_day(evidence, column, sources) for column in ("events", "visits"))
    row = VolumeRow(analysis.experiment_id, users, events.total(), None, 1.0)
    if analysis.is_timed:
        until_us = min(plan.as_of_us, analysis.ends_us)
        span = range(
            plan.calendar.day_of(analysis.starts_us - 1) + 1, plan.calendar.day_of(until_us)
        )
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
