"""Tells a team that waits when its experiment should be large enough."""

from dataclasses import replace
from datetime import date

from twyman.analysis.evidence import Evidence
from twyman.checks.wording import percent
from twyman.decisions.rows import DecisionRow


def with_outlook(decision: DecisionRow, evidence: Evidence, day: date | None) -> DecisionRow:
    analysis, plan = evidence.analysis, evidence.plan
    if decision.decision != "keep_running" or not day:
        return decision
    number = (day - date(1970, 1, 1)).days
    if number <= plan.calendar.day_of(plan.as_of_us):
        return decision
    has_end = analysis.experiment.days or analysis.experiment.stopped
    is_late = bool(has_end) and number > plan.calendar.day_of(analysis.complete_us)
    outlook = (
        f"At this pace it can detect a change of {percent(analysis.experiment.mde or 0)} "
        f"from about {day}{', which is after its end' * is_late}."
    )
    return replace(decision, reason=f"{decision.reason} {outlook}")
