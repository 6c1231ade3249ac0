"""Which results an alert makes untrusted."""

from collections.abc import Sequence

from twyman.analysis.comparisons import Comparison
from twyman.checks.rows import CheckRow

EXPERIMENT_WIDE = ("sample_ratio", "telemetry_loss", "multiple_variants", "stale_data")


class Trust:
    def __init__(self, checks: Sequence[CheckRow]) -> None:
        self.alerts = [check for check in checks if check.status == "alert"]
        self.in_experiment = not any(a.check_name in EXPERIMENT_WIDE for a in self.alerts)

    def in_result(self, comparison: Comparison) -> bool:
        return self.in_experiment
