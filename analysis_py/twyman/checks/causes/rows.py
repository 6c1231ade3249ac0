"""The rows of `experiment_causes`."""

from dataclasses import dataclass
from datetime import date
from typing import ClassVar, NamedTuple


@dataclass
class CauseRow:
    table: ClassVar[str] = "causes"

    experiment_id: str
    check_name: str
    variant: str | None
    measure: str
    population: str
    day: date
    is_affected: bool
    share: float
    expected_share: float
    share_elsewhere: float


class Explanation(NamedTuple):
    sentences: str
    leads: bool  # they go before the alert's own
    days: list[CauseRow]
    alert: str | None = None  # in place of its own sentences, whose advice the cause rules out
