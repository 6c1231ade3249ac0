"""The plan. It is stored as JSON: the models read `Plan.sql`, and the analysis reads the rest.

Users' SQL becomes a *measure* of each row, and measures add up to *totals* per user. Both are
columns named after the metric that they serve. There the SQL ends.
"""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.definitions.sizing import Sizing
from twyman.plan.clock import DAY, NEVER, Calendar, to_micros
from twyman.plan.dimensions import Dimensions
from twyman.plan.estimands import MetricPlan
from twyman.plan.horizons import Horizons
from twyman.plan.registry import RowTable
from twyman.plan.traits import Covariate, Grouping, Slots
from twyman.plan.variables import Column, Total, Variable, apply
from twyman.stats.sequential import OPEN_DAYS

Stage = Literal["ab", "canary", "full", "history"]
# Of the totals, where a design needs them. A user is measured only until a ramp moves users.
UNIT, PHASE, CUT = Column("unit_id"), Column("phase_key"), Column("stopped_us")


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
    stopped_us: int = NEVER  # no row from then on counts, not even in a window
    has_fixed_end: bool = True  # it is neither open-ended nor stopped short, so one look will do
    variants: list[str]  # control first; a variant's key is its index
    weights: list[float] | None
    roles: dict[str, str]
    novelty_days: int
    segments: dict[str, Grouping] = {}
    covariates: list[Covariate] = []
    slots: Slots | None = None
    likely_unit: str | None = None  # a column within whose values the variant never varies
    without_trial_cap: set[str] = set()  # metrics in which no user is far enough out to need one

    @property
    def is_comparison(self) -> bool:
        return self.stage in ("ab", "canary")

    @property
    def is_timed(self) -> bool:
        return self.ends_us != NEVER

    @property
    def is_open_ended(self) -> bool:
        return self.is_timed and not self.experiment.days

    @property
    def planned_days(self) -> float:
        if self.is_open_ended:  # checks share their false alerts among as many after a stop
            return max((self.ends_us - self.starts_us) / DAY, OPEN_DAYS)
        return self.experiment.days or 1.0

    @property
    def watched(self) -> list[str]:
        """The primary metric and the guardrails."""
        return [name for name, role in self.roles.items() if role != "secondary"]

    @cached_property
    def phases(self) -> list[tuple[int, list[float] | None]]:
        """Each one's start and planned shares. There are none if the split never changes."""
        later = []
        for phase in self.experiment.phases if self.stage == "ab" else ():
            given = [(phase.variants or {}).get(variant, 0.0) for variant in self.variants]
            shares = [weight / sum(given) for weight in given] if phase.variants else None
            later.append((to_micros(phase.start), shares))
        return [(self.starts_us, self.weights), *later] if later else []

    @property
    def splits(self) -> list[tuple[int, list[float] | None]]:
        """The phases, or else the one split."""
        return self.phases or [(self.starts_us, self.weights)]

    @property
    def units_name(self) -> str:
        """What was randomised, as it reads in a sentence."""
        if self.experiment.switchback:
            return "time slots"
        return f"units of {self.experiment.cluster}" if self.experiment.cluster else "users"

    @cached_property
    def design_columns(self) -> list[Column]:
        return [UNIT] * bool(self.experiment.cluster) + [PHASE, CUT] * bool(self.phases)

    @property
    def fixed_effects(self) -> list[Variable]:
        return [*self.slots.regions, *self.slots.times] if self.slots else []

    @cached_property
    def mean_features(self) -> list[Variable]:
        return self.fixed_effects + [x for c in self.covariates for x in c.features(as_steps=False)]

    @cached_property
    def quantile_features(self) -> list[Variable]:
        return self.fixed_effects + [x for c in self.covariates for x in c.features(as_steps=True)]

    def needs_histograms(self, metric: MetricPlan) -> bool:
        """A quantile does, and so does a guardrail that may have to be judged by trimming."""
        is_guardrail = metric.name in self.experiment.guardrails
        return metric.series is not None and bool(metric.deciding.level or is_guardrail)

    def is_complete(self, as_of_us: int) -> bool:
        return not self.is_timed or as_of_us >= self.complete_us

    def elapsed_days(self, as_of_us: int) -> float:
        as_of_us = min(as_of_us, self.stopped_us)
        if not self.is_timed or (as_of_us >= self.ends_us and self.has_fixed_end):
            return self.planned_days
        return min(max(as_of_us - self.starts_us, 0) / DAY, self.planned_days)

    def days_observed(self, as_of_us: int) -> Variable:
        """The clock of the confidence sequences, where users are planned."""
        left = apply(np.subtract, min(self.ends_us, as_of_us), Column("exposed_us"))
        return apply(np.ceil, apply(np.divide, left, DAY))

    def time_left(self, as_of_us: int) -> Variable:
        """In days, from a user's first assignment. Treatment can move a trigger, or a later one."""
        since_us = apply(np.maximum, Column("first_assigned_us"), self.starts_us)
        until_us: Any = min(self.ends_us, as_of_us)
        until_us = apply(np.minimum, CUT, until_us) if self.phases else until_us
        return apply(np.divide, apply(np.subtract, until_us, since_us), DAY)


class StagedTable(BaseModel):
    name: str
    sql: str
    columns: dict[str, str]  # those that the source has: name to kind
    carried: list[str] = []  # quoted names that later models pass along
    filtered_sql: str | None = None  # gives the rows that `where` drops
    is_dated: bool = False  # its times are all dates, each at the start of its local day


class PlanSql(BaseModel):
    """What the models need."""

    constants: dict[str, Any] = {}
    events: StagedTable
    assignments: StagedTable
    identities: StagedTable
    facts: StagedTable
    dimensions: Dimensions = Dimensions()
    literal_tables: dict[str, str] = {}
    designs: dict[str, Any] = {}
    triggers: list[dict[str, Any]] = []
    attributes: dict[str, str] = {}
    tables: list[RowTable] = []
    passes: list[dict[str, Any]] = []
    kept_measures: dict[str, list[str]] = {}  # by table: those whose rows the summaries read
    user_metrics: dict[str, str] = {}
    page_metrics: dict[str, str] = {}
    evaluations: list[dict[str, Any]] = []
    samples: list[dict[str, Any]] = []


class Plan(BaseModel):
    definitions: Definitions
    base_dir: Path
    started_us: int
    as_of_us: int
    calendar: Calendar
    horizons: Horizons
    analyses: list[Analysis]
    metrics: dict[str, MetricPlan]
    sizings: dict[str, Sizing]
    loss: dict[str, list[Total]]  # by kind of evidence: events lost, and events at risk
    sql: PlanSql

    def sources_of(self, analysis: Analysis) -> list[str]:
        return sorted({source for name in analysis.roles for source in self.metrics[name].sources})

    def novelty_population(self, analysis: Analysis, metric: MetricPlan) -> int:
        """Those who have been watched for all of the early and the late days."""
        until_us = min(analysis.ends_us, self.horizons.reach_us(metric.sources))
        return until_us - analysis.novelty_days * DAY + 1
