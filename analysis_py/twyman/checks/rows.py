"""The rows of `experiment_checks`."""

from dataclasses import dataclass
from typing import ClassVar, Literal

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
