from collections.abc import Sequence

from twyman.analysis.evidence import Evidence
from twyman.analysis.results import ResultRow
from twyman.checks.rows import CheckRow
from twyman.decisions.rows import DecisionRow, GuardrailRow


def decide(
    evidence: Evidence,
    results: Sequence[ResultRow],
    checks: Sequence[CheckRow],
    guardrails: Sequence[GuardrailRow],
) -> list[DecisionRow]:
    return []
