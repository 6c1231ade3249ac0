from collections.abc import Sequence

from twyman.analysis.evidence import Evidence
from twyman.checks.rows import CheckRow
from twyman.decisions.rows import GuardrailRow


def judge_guardrails(evidence: Evidence, checks: Sequence[CheckRow]) -> list[GuardrailRow]:
    return []
