from typing import Literal, NamedTuple

Status = Literal["upcoming", "running", "finished", "skipped"]
Decision = Literal["advance", "hold", "roll_back"]


class Verdict(NamedTuple):
    status: Status
    decision: Decision
    evidence: str
    users: int | None = None  # or cases
    statistic: float | None = None
    p_value: float | None = None
