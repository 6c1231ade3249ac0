"""The rows of `experiment_overview`: each experiment's plan and how far it has come."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import ClassVar

from twyman.analysis.evidence import Evidence
from twyman.analysis.outlook import mde_date
from twyman.plan.clock import DAY, from_micros


@dataclass
class OverviewRow:
    table: ClassVar[str] = "overview"

    experiment_id: str
    description: str | None
    control: str
    primary_metric: str | None
    started_at: datetime | None
    ends_at: datetime | None
    planned_days: float | None
    elapsed_days: float | None
    is_complete: bool
    users: int
    is_trusted: bool
    is_sequential: bool
    owner: str | None
    tags: str | None
    alpha: float
    mde_reached_on: date | None
    unit: str
    units: int
    phases: str | None


def overview_row(evidence: Evidence, is_trusted: bool) -> OverviewRow:
    analysis, is_timed = evidence.analysis, evidence.analysis.is_timed
    is_unending = analysis.is_open_ended and not (
        analysis.experiment.stopped or evidence.is_complete
    )
    return OverviewRow(
        analysis.experiment_id,
        analysis.experiment.description,
        analysis.variants[0],
        analysis.experiment.primary,
        from_micros(analysis.starts_us) if is_timed else None,
        from_micros(analysis.ends_us) if is_timed and not is_unending else None,
        analysis.experiment.days,
        evidence.elapsed_days if is_timed else None,
        evidence.is_complete,
        sum(evidence.everyone.users()),
        is_trusted,
        evidence.is_sequential,
        analysis.experiment.owner,
        ", ".join(analysis.experiment.tags) or None,
        evidence.settings.alpha,
        mde_date(evidence),
        "time slot" if analysis.slots else analysis.experiment.unit,
        sum(evidence.everyone.units()),
        _phases(evidence),
    )


def ended_at(row: OverviewRow, look: Evidence) -> OverviewRow:
    """An early stop ends the experiment at its look, whichever run finds it."""
    users, units = sum(look.everyone.users()), sum(look.everyone.units())
    row = replace(row, ends_at=from_micros(look.plan.as_of_us), elapsed_days=look.elapsed_days)
    return replace(row, is_complete=True, users=users, units=units)


def _phases(evidence: Evidence) -> str | None:
    """Such as `95/5, 80/20 from 2026-03-09`."""
    described: list[str] = []
    for starts_us, shares in evidence.analysis.phases:
        split = "/".join(f"{100 * share:.3g}" for share in shares or ()) or "an unknown split"
        day = from_micros(evidence.plan.calendar.day_of(starts_us) * DAY).date()
        described.append(f"{split} from {day}" if described else split)
    return ", ".join(described) or None
