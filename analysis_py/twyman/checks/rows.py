"""The rows of `experiment_checks`."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

Status = Literal["pass", "note", "alert", "skipped"]


@dataclass
class CheckRow:
    table: ClassVar[str] = "checks"

    experiment_id: str
    check_name: str
    status: Status
    message: str
    metric: str | None = None
    variant: str | None = None
    segment: str | None = None
    statistic: float | None = None
    p_value: float | None = None
    is_corrected: bool = False  # of a `pre_period_bias` alert: covariates make up for it


class Subject(NamedTuple):
    """What a row is about. With no parts, the whole experiment."""

    metric: str | None = None
    variant: str | None = None
    segment: str | None = None


class Reading(NamedTuple):
    """What a check found about one subject."""

    status: Status
    message: str
    statistic: float | None = None
    p_value: float | None = None
    is_corrected: bool = False


EXPERIMENT = Subject()
Readings = list[tuple[Subject, Reading]]


def skipped(reason: str, subject: Subject = EXPERIMENT) -> Readings:
    return [(subject, Reading("skipped", f"Not checked: {reason}."))]


def to_rows(experiment_id: str, check_name: str, readings: Readings) -> list[CheckRow]:
    return [
        CheckRow(experiment_id, check_name, **subject._asdict(), **reading._asdict())
        for subject, reading in readings
    ]
