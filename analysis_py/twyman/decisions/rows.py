"""The rows of `experiment_decisions` and `experiment_guardrails`."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass
class DecisionRow:
    table: ClassVar[str] = "decisions"

    experiment_id: str
    variant: str
    decision: str
    reason: str


@dataclass
class GuardrailRow:
    """Harm is the change turned so that positive is worse, on the margin's own scale."""

    table: ClassVar[str] = "guardrails"

    experiment_id: str
    metric: str
    variant: str
    margin: float
    is_relative: bool
    harm: float | None
    harm_low: float | None
    harm_high: float | None
    verdict: str  # pass, fail or inconclusive
    message: str
