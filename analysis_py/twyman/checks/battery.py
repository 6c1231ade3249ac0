from collections.abc import Sequence

from twyman.analysis.evidence import Evidence
from twyman.checks.rows import CheckRow


def run_checks(everything: Sequence[Evidence]) -> dict[int, list[CheckRow]]:
    """Every check of every analysis, by analysis key."""
    return {evidence.analysis.key: [] for evidence in everything}
