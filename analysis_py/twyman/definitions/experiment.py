"""An experiment's plan: who is compared, when, and on what."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from twyman.definitions.base import Strict
from twyman.definitions.defaults import MIN_DAYS
from twyman.definitions.design import MAX_PHASES, USER, Phase, Switchback, Unit, cluster_of
from twyman.definitions.fields import Days, Instant, Weights
from twyman.definitions.rollout import Logging, Review, Stages
from twyman.definitions.settings import (
    MAX_COVARIATES,
    MAX_SEGMENTS,
    MAX_VARIANTS,
    AsChange,
    Change,
    StoredChange,
)
from twyman.errors import did_you_mean

Margin = Annotated[float, Field(ge=0), AsChange, StoredChange]


class Guardrail(Strict):
    """The worst tolerable change. A bare number is relative."""

    relative: Margin | None = Field(None, description="As a share of control, such as 5%.")
    absolute: float | None = Field(None, ge=0, description="In the metric's own units.")

    @model_validator(mode="before")
    @classmethod
    def read_shorthand(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Guardrail) else {"relative": given}

    @model_validator(mode="after")
    def require_one(self) -> Self:
        if (self.relative is None) == (self.absolute is None):
            raise ValueError("give either relative or absolute")
        return self

    @property
    def margin(self) -> float:
        return self.relative or self.absolute or 0.0


class MetricSegment(Strict):
    """Groups users by their own value of a metric."""

    metric: str
    edges: list[float] = Field(min_length=1, max_length=20, description="Each starts a group.")
    period: Literal["before", "during"] = Field(
        "before", description="Treatment can move users between `during` groups."
    )
    name: str | None = None


class Trigger(Strict):
    """Exposure starts at a user's first such row. A bare name is an event name."""

    of: str = "observations"
    event: str | None = None
    where: str | None = None

    @model_validator(mode="before")
    @classmethod
    def read_shorthand(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Trigger) else {"event": given}


class EarlyStopping(Strict):
    """Lets an experiment ship, or give up, before its last day."""

    min_days: Days = Field(
        MIN_DAYS, description="Nothing stops sooner, since a week has its cycle."
    )


def _read_switch(given: Any) -> Any:
    if isinstance(given, bool | str):  # YAML is read as text
        return {} if TypeAdapter(bool).validate_python(given) else None
    return given


MayStopEarly = Annotated[
    EarlyStopping | None,
    BeforeValidator(_read_switch, json_schema_input_type=EarlyStopping | bool | None),
    Field(description="`true`, or `{min_days: 7}`. `days` is then the longest that it runs."),
]
Segment = str | Annotated[list[str], Field(min_length=2)] | MetricSegment


def segment_name(segment: Segment) -> str:
    if isinstance(segment, MetricSegment):
        return segment.name or f"{segment.metric} {segment.period}"
    return segment if isinstance(segment, str) else " x ".join(segment)


class Experiment(Strict):
    description: str | None = None
    owner: str | None = Field(None, description="A person or team. The report filters by it.")
    tags: list[Annotated[str, Field(pattern="^[^,]+$")]] = Field(
        [], description="Words without commas. The report filters by them."
    )
    start: Instant | None = Field(None, description="In settings.timezone, or name an offset.")
    days: Days | None = Field(None, description="The planned length. Default: open-ended.")
    stopped: Instant | None = Field(None, description="When it ended before its plan; exclusive.")
    control: str
    variants: Weights | Annotated[list[str], Field(min_length=2, max_length=MAX_VARIANTS)] = Field(
        description="Planned weights by variant, or just the names if the split is unknown."
    )
    phases: list[Phase] = Field([], max_length=MAX_PHASES, description="Later splits, in order.")
    unit: Unit = USER
    switchback: Switchback | None = None
    primary: str | None = Field(None, description="The one metric that decides.")
    mde: Change | None = Field(None, description="The smallest relative change worth detecting.")
    planned_users: int | None = Field(None, gt=0, description="Tunes the confidence sequence.")
    early_stopping: MayStopEarly = None
    guardrails: dict[str, Guardrail] = {}
    metrics: list[str] | None = Field(None, description="Default: all that the document defines.")
    segments: list[Segment] = Field([], max_length=MAX_SEGMENTS)
    covariates: list[str] = Field([], max_length=MAX_COVARIATES)
    trigger: Trigger | None = None
    assignments_logged: Logging = Field(
        "each_stage", description="With on_change, users assigned before a start take part."
    )
    stages: Stages | None = None
    review: Review | None = None

    @model_validator(mode="after")
    def require_consistency(self) -> Self:
        if self.control not in self.variants:
            hint = did_you_mean(self.control, self.variants)
            raise ValueError(f"control '{self.control}' is not a variant. {hint}")
        if len(set(self.variants)) < len(self.variants):
            raise ValueError("a variant is listed twice")
        if self.start is None and (self.days or self.stopped or self.phases or self.switchback):
            raise ValueError("give a start")
        if self.start and self.stopped and self.stopped <= self.start:
            raise ValueError("stopped must be after start")
        names = ["all", *map(segment_name, self.segments)]
        if len(set(names)) < len(names):
            raise ValueError("each segment needs a name of its own, and 'all' is taken")
        return self

    @model_validator(mode="after")
    def require_orderly_phases(self) -> Self:
        since = self.start
        for phase in self.phases:
            if since and phase.start <= since:
                raise ValueError("phases must be in order of time, and begin after the start")
            for name in set(phase.variants or ()) - set(self.variants):
                hint = did_you_mean(name, self.variants)
                raise ValueError(f"phases: '{name}' is not a variant. {hint}")
            if phase.variants is not None and not any(phase.variants.values()):
                raise ValueError("phases: each needs a positive weight")
            since = phase.start
        return self

    @model_validator(mode="after")
    def require_one_design(self) -> Self:
        own = {"unit": self.unit != USER, "trigger": self.trigger, "review": self.review}
        for key, given in (own | {"stages": self.stages, "phases": self.phases}).items():
            if self.switchback and given:
                raise ValueError(f"a switchback compares time slots, so it cannot have `{key}`")
        return self

    @model_validator(mode="after")
    def require_orderly_stages(self) -> Self:
        if self.stages is None:
            return self
        canary = self.stages.canary
        if len(self.variants) != 2 or (canary and set(canary.variants) != set(self.variants)):
            raise ValueError("a rollout has two variants, with the same names in every stage")
        if self.stages.skip_ab and not canary:
            raise ValueError("a rollout that skips its A/B stage needs a canary")
        if canary and not self.guardrails:
            raise ValueError("a canary is judged on guardrails, so give some")
        if not (self.stages.skip_ab or self.days):
            raise ValueError("give start and days for the A/B stage, or say why in stages.skip_ab")
        return self

    @model_validator(mode="after")
    def require_room_to_stop(self) -> Self:
        if self.early_stopping is None:
            return self
        if not (self.primary and self.days):
            raise ValueError("early_stopping needs a primary, a start and days")
        if self.stages:
            raise ValueError("early_stopping cannot go with stages, which keep to their dates")
        designs = {"phases": self.phases, "a unit": self.cluster, "a switchback": self.switchback}
        if design := next((name for name, given in designs.items() if given), None):
            raise ValueError(f"early_stopping cannot go with {design}. Leave out `days` instead")
        if (least := self.early_stopping.min_days) >= self.days:
            raise ValueError(
                f"early_stopping waits {least:g} days, so it needs more days or a lower min_days"
            )
        return self

    @property
    def cluster(self) -> str | None:
        return cluster_of(self.unit)

    @property
    def has_ab(self) -> bool:
        return not (self.stages and self.stages.skip_ab)

    @property
    def logs_only_changes(self) -> bool:
        in_stages = self.stages and self.stages.assignments_logged
        return "on_change" in (self.assignments_logged, in_stages)
