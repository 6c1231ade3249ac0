"""The plan. It is stored as JSON: the models read `Plan.sql`, and the analysis reads the rest.

Users' SQL becomes a *measure* of each row, measures add up to *totals* per user, totals make
*variables*, and sums of products of variables, the *terms*, are all that leaves the warehouse.
"""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.definitions.metric import Metric
from twyman.definitions.sizing import Sizing
from twyman.plan.clock import DAY, NEVER

Aggregation = Literal["user", "single", "double"]
Stage = Literal["ab", "canary", "full", "history"]
Period = Literal["during", "before", "early", "late"]


class Window(BaseModel, frozen=True):
    """Which rows count, as offsets from exposure. With no `until_us`, up to the end."""

    after_us: int = 0
    until_us: int | None = None


class Total(BaseModel, frozen=True):
    name: str
    table_key: int
    measure: str
    period: Period
    window: Window


class RowTable(BaseModel):
    """Rows with a user and times. `kind` names the macro that selects them, given `spec`."""

    key: int
    kind: str
    spec: dict[str, Any]
    measures: dict[str, str] = {}
    conditions: list[str] = []  # a row that meets none has no measure


class Term(NamedTuple):
    """The sum of a product of variables, over the users for whom `population` holds."""

    population: str | None
    factors: tuple[str, ...]


class Cutoff(BaseModel):
    """Percentiles of a per-user value within each analysis, all variants pooled."""

    name: str
    sql: str
    levels: list[float]


class Series(BaseModel):
    """Values that get histograms: a measure of rows, or else a variable of users."""

    key: int
    rows: Total | None = None
    user_value: str | None = None
    user_value_before: str | None = None
    population: str | None
    magnitude: str  # a variable whose extremes scale the bins, so that units do not matter
    metric_levels: list[float] = []
    curve_levels: list[float] = []
    levels: list[float] = []  # level i has the thresholds and counts numbered i + 1
    analysis_keys: list[int] = []


class Estimand(BaseModel):
    """One kind of result row: a mean, a ratio of two means, or a quantile."""

    metric: str  # the row's name; `<funnel>.<step>` for a step
    aggregation: Aggregation
    decides: bool = True
    outcomes: list[str] = []  # (y) or (y, d); none for a quantile
    features: list[str] = []
    contributors: str | None = None  # a 0/1 variable, where only some users have a value
    uncapped: "Estimand | None" = None
    level: float | None = None


class MetricPlan(BaseModel):
    name: str
    definition: Metric
    population: str | None  # leaves out users whose window is still open
    window: Window
    estimands: list[Estimand]
    user_value: str
    totals: list[Total] = []  # uncapped and unscaled: the numerator's, then any denominator's
    numerator: str | None = None
    denominator: str | None = None
    series_key: int | None = None
    # Set for primary metrics and guardrails alone:
    early_and_late: list[str] = []  # (y early, y late), or (y, d early, y, d late)
    novelty_population: str | None = None
    before_steps: list[str] = []  # 0/1: has a pre-period value, and is above each percentile

    @property
    def deciding(self) -> Estimand:
        return next(estimand for estimand in self.estimands if estimand.decides)


class Analysis(BaseModel):
    """One comparison of variants over one span of time.

    A full rollout, and the history behind a plan, instead watch all active users as one variant.
    """

    key: int
    experiment_id: str
    experiment: Experiment
    stage: Stage = "ab"
    starts_us: int
    ends_us: int
    complete_us: int  # the end, plus the windows of the primary metric and guardrails
    variants: list[str]  # control first; a variant's key is its index
    weights: list[float] | None
    roles: dict[str, str]
    novelty_days: int
    segments: dict[int, str] = {}  # by key; key 0 is everyone
    mean_features: list[str] = []
    quantile_features: list[str] = []

    @property
    def is_comparison(self) -> bool:
        return self.stage in ("ab", "canary")

    @property
    def is_timed(self) -> bool:
        return self.ends_us != NEVER

    @property
    def planned_days(self) -> float:
        return (self.ends_us - self.starts_us) / DAY if self.is_timed else 1.0

    @property
    def watched(self) -> list[str]:
        """The primary metric and the guardrails."""
        return [name for name, role in self.roles.items() if role != "secondary"]

    def is_complete(self, as_of_us: int) -> bool:
        return not self.is_timed or as_of_us >= self.complete_us

    def elapsed_days(self, as_of_us: int) -> float:
        if not self.is_timed:
            return self.planned_days
        return max(min(as_of_us, self.ends_us) - self.starts_us, 0) / DAY


class StagedTable(BaseModel):
    name: str
    sql: str
    columns: dict[str, str]  # those that the source has: name to kind
    carried: list[str] = []  # quoted names that later models pass along
    is_slow_to_read: bool = False


class Daily(BaseModel):
    """The part of the plan that is evaluated again for each day."""

    analysis_keys: list[int]
    totals: list[Total]
    attributes: list[str]
    variables: dict[str, str]
    populations: dict[str, str]
    terms: list[Term]
    user_series: list[Series]


class PlanSql(BaseModel):
    """What the models need."""

    constants: dict[str, Any] = {}
    events: StagedTable
    assignments: StagedTable
    identities: StagedTable
    facts: StagedTable
    literal_tables: dict[str, str] = {}
    triggers: list[dict[str, Any]] = []
    attributes: dict[str, str] = {}
    categories: list[str] = []
    tables: list[RowTable] = []
    passes: list[list[Total]] = []
    cutoffs: list[Cutoff] = []
    segments: dict[str, str] = {}
    populations: dict[str, str] = {}
    variables: dict[str, str] = {}
    centred: list[str] = []
    extremes: list[str] = []
    terms: list[Term] = []
    series: list[Series] = []
    series_features: list[str] = []
    series_terms: list[Term] = []
    daily: Daily
    diagnostics: dict[str, Any] = {}
    user_metrics: dict[str, str] = {}
    evaluations: list[dict[str, Any]] = []
    samples: list[dict[str, Any]] = []


class Plan(BaseModel):
    definitions: Definitions
    base_dir: Path
    started_us: int
    as_of_us: int
    analyses: list[Analysis]
    metrics: dict[str, MetricPlan]
    sizings: dict[str, Sizing]
    days_observed: str  # a variable: the clock of the confidence sequences
    loss: dict[str, list[str]]  # evidence of telemetry loss: variables by kind of evidence
    sql: PlanSql

    def series_of(self, metric: MetricPlan) -> Series:
        assert metric.series_key, f"{metric.name} has no histograms"
        return self.sql.series[metric.series_key - 1]
