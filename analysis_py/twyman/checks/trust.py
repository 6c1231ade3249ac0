"""Which results an alert makes untrusted."""

from collections.abc import Sequence

from twyman.analysis.comparisons import Comparison
from twyman.checks.rows import CheckRow

EXPERIMENT_WIDE = (
    *("sample_ratio", "telemetry_loss", "multiple_variants", "stale_data"),
    *("assignment_unit", "slot_coverage"),
)
# These name the metric whose rows are in doubt, or none if every metric's are.
ABOUT_ROWS = ("id_match", "lost_rows", "metric_error", "missing_event", "stale_data")


class Trust:
    def __init__(self, checks: Sequence[CheckRow]) -> None:
        self.alerts = [check for check in checks if check.status == "alert"]
        self.experiment_wide = [a for a in self.alerts if is_experiment_wide(a)]
        self.in_experiment = not self.experiment_wide

    def in_result(self, comparison: Comparison) -> bool:
        return not self.doubts(comparison)

    def doubts(self, comparison: Comparison) -> list[CheckRow]:
        """The alerts that make this result untrusted."""
        return [alert for alert in self.alerts if _spoils(alert, comparison)]

    def failures(self, metrics: Sequence[str]) -> list[CheckRow]:
        """The alerts that the SQL of one of these has failed."""
        return [a for a in self.alerts if a.check_name == "metric_error" and a.metric in metrics]


def is_experiment_wide(alert: CheckRow) -> bool:
    if alert.check_name in ABOUT_ROWS:
        return alert.metric is None
    return alert.check_name in EXPERIMENT_WIDE


def _spoils(alert: CheckRow, comparison: Comparison) -> bool:
    is_same = alert.metric == comparison.metric.name and alert.variant in (None, comparison.variant)
    match alert.check_name:
        case "denominator_shift" | "carry_over":
            return is_same
        case "pre_period_bias":
            return is_same and not alert.is_corrected
        case "segment_shift":
            return alert.segment == comparison.cohort.segment
        case name:
            return is_experiment_wide(alert) or (name in ABOUT_ROWS and is_same)
