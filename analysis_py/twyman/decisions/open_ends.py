"""What a decision's reason says of an experiment that was stopped, or has no planned end."""

from twyman.analysis.evidence import Evidence
from twyman.definitions.defaults import MIN_DAYS
from twyman.definitions.zones import days_after
from twyman.plan.clock import to_micros

ACT_ON_IT = "When you act on this, set `stopped` to that time, so that later rows cannot dilute it."


def first_week(evidence: Evidence) -> list[str]:
    """Why an open-ended experiment is too young to ship, if it is. A week has its cycle."""
    analysis, plan = evidence.analysis, evidence.plan
    if not (analysis.is_open_ended and (start := analysis.experiment.start)):
        return []
    sources = [source for name in analysis.watched for source in plan.metrics[name].sources]
    week_us = to_micros(days_after(start, MIN_DAYS, evidence.settings.timezone))
    if plan.horizons.reach_us(sources) >= week_us:
        return []
    return ["It cannot ship on less than a whole week of data."]


def how_it_ended(evidence: Evidence) -> list[str]:
    analysis = evidence.analysis
    if analysis.has_fixed_end:
        return []
    planned = f" of {analysis.experiment.days:g}" if analysis.experiment.days else ""
    return [
        f"It was stopped after {evidence.elapsed_days:.4g}{planned} days, and the figures allow "
        "for a stop at any time."
    ]
