"""The frames that suites run on. Each class is one row, and its fields are the columns."""

from dataclasses import dataclass


@dataclass
class ContractRow:
    source_name: str
    outcome: str
    row_count: int
    share: float
    unreadable_share: float  # of the whole source
    example: str | None
    experiment_id: str | None = None  # where the finding is about one experiment


@dataclass
class SplitRow:
    experiment_id: str
    scope: str  # assigned, triggered, day or change
    day: str | None
    users: int  # or units, with a `unit`
    smallest_variant_users: int
    split: str
    has_weights: bool
    chi_square: float
    corrected_p_value: float
    phase: int = 1


@dataclass
class OverlapRow:
    experiment_id: str
    users: int
    users_in_two_variants: int
    share: float
    p_value: float
    corrected_p_value: float


@dataclass
class LossRow:
    experiment_id: str
    variant: str
    evidence: str
    control_loss: float
    variant_loss: float
    worst_loss: float
    gap: float  # never negative
    p_value: float
    corrected_p_value: float


@dataclass
class VolumeRow:
    experiment_id: str
    users: int
    events: int
    lowest_day: str | None
    lowest_day_share: float  # of that day's usual volume, and 1 where no day can be judged


@dataclass
class FreshnessRow:
    experiment_id: str
    hours_behind: float  # NaN without any event


@dataclass
class EstimateRow:
    """Without covariates. What could not be estimated is null."""

    experiment_id: str
    metric: str
    variant: str
    role: str
    aggregation: str
    segment: str
    segment_value: str
    control_users: int
    variant_users: int
    control_value: float | None
    variant_value: float | None
    effect: float | None
    lift: float | None
    std_error: float | None
    p_value: float | None


FRAMES: dict[str, type] = {
    "input_contract": ContractRow,
    "sample_ratio": SplitRow,
    "multiple_variants": OverlapRow,
    "telemetry_loss": LossRow,
    "event_volume": VolumeRow,
    "stale_data": FreshnessRow,
    "results": EstimateRow,
}
