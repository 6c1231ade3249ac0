"""Was the experiment ended without a word in its definition? Later rows dilute its effect."""

from datetime import UTC
from zoneinfo import ZoneInfo

import numpy as np

from twyman.analysis.evidence import Evidence
from twyman.checks.families import UNTIMED
from twyman.checks.rows import EXPERIMENT, Reading, Readings, skipped
from twyman.plan.clock import DAY, HOUR, from_micros
from twyman.stats.endings import Ending, falls_silent, turns_to_one


def ended_early(evidence: Evidence) -> Readings:
    """The statistic is the number of days since."""
    analysis, plan = evidence.analysis, evidence.plan
    if not analysis.is_timed:
        return skipped(UNTIMED)
    if not evidence.has_started:
        return skipped("the experiment has not started")
    # Where every source falls silent, the data are late.
    until_us = min(analysis.ends_us, plan.horizons.reach_us(plan.sources_of(analysis)))
    rows = _by_hour(evidence, max(until_us - analysis.starts_us, 0) // HOUR)
    total, share = rows.sum(axis=0), _least_declared_share(evidence)
    kept = int(np.argmax(rows[:, -2 * 24 :].sum(axis=1)))
    if ending := turns_to_one(rows[kept], total - rows[kept], share):
        found = f"Nearly every assignment has been to {analysis.variants[kept]}"
    elif ending := falls_silent(total):
        found = "There has been next to no assignment"
    else:
        return [
            (EXPERIMENT, Reading("pass", "Nothing suggests that it was ended before its time."))
        ]
    at_us = _time_of(evidence, ending)
    when, days = _written(at_us, evidence.settings.timezone), (until_us - at_us) / DAY
    remedy = "end its stage there" if analysis.experiment.stages else f"set `stopped: {when}`"
    message = (
        f"{found} since {when}, yet the {days:.3g} days from then on count. If it was launched or "
        f"switched off, they dilute the effect: {remedy}. If only enrolment closed, and users kept "
        "their variants, the results stand."
    )
    return [(EXPERIMENT, Reading("note", message, days))]


def _by_hour(evidence: Evidence, hours: int) -> np.ndarray:
    """Each variant's rows in each whole hour from the start."""
    rows = np.zeros((len(evidence.analysis.variants), hours), dtype=int)
    if counts := evidence.aggregates.group("assignment_hours", analysis_key=evidence.analysis.key):
        is_whole = counts["hour_number"] < hours
        cells = counts["variant_key"][is_whole], counts["hour_number"][is_whole]
        rows[cells] = counts["row_count"][is_whole]
    return rows


def _least_declared_share(evidence: Evidence) -> float:
    """A ramp may leave few outside its largest variant, as planned."""
    splits = [[*p.variants.values()] for p in evidence.analysis.experiment.phases if p.variants]
    return min(filter(None, (1 - max(split) / sum(split) for split in splits)), default=1.0)


def _time_of(evidence: Evidence, ending: Ending) -> int:
    """The next midnight, if the rows could have paused until then anyway."""
    calendar, at_us = evidence.plan.calendar, evidence.analysis.starts_us + ending.hour * HOUR
    midnight_us = calendar.start_of(calendar.day_of(at_us - 1) + 1)
    return midnight_us if midnight_us - at_us <= ending.lull * HOUR else at_us


def _written(at_us: int, zone: str) -> str:
    local = from_micros(at_us).replace(tzinfo=UTC).astimezone(ZoneInfo(zone))
    return f"{local:%Y-%m-%dT%H:%M}".removesuffix("T00:00")
