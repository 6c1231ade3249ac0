"""The stages of a rollout, and samples for human review."""

from typing import Literal

from pydantic import Field

from twyman.definitions.base import Strict
from twyman.definitions.fields import Days, Instant, Weights
from twyman.definitions.settings import Share

Logging = Literal["each_stage", "on_change"]
PROTECTED_GROUPS = ("sensitive", "adversarial", "tool")


class Sample(Strict):
    """Rows that people will read."""

    columns: list[str] = Field(min_length=1, description="All that a reviewer sees.")
    names: list[str] = Field([], description="Columns of people's names, masked wherever seen.")
    ids: list[str] = Field([], description="Columns of ids, masked wherever seen.")
    size: int = Field(50, gt=0, le=5000)
    seed: str = Field("", description="Another seed draws another sample, with other keys.")


class Review(Sample):
    """A weekly sample, blind to the variant."""

    of: str = Field(description="A fact table with an event_id.")
    grades: str | None = Field(None, description="A source with a review_key for each grade.")


class Offline(Strict):
    source: str = Field(description="A row per case and version: case_id, variant and passed.")
    protected: list[str] = Field(
        list(PROTECTED_GROUPS),
        description="Values of case_group in which no case may break.",
    )


class Shadow(Strict):
    source: str = Field(description="A row per request: case_id and both versions' outputs.")
    disagrees: str | None = Field(
        None, description="SQL. Default: control_output differs from treatment_output."
    )
    max_disagreement: Share | None = Field(None, description="A higher rate holds the rollout.")
    sample: Sample | None = Field(None, description="Default: both outputs of 50 disagreements.")

    @property
    def sampled(self) -> Sample:
        return self.sample or Sample(columns=["control_output", "treatment_output"])


class Canary(Strict):
    start: Instant
    days: Days = 2
    variants: Weights = Field(description="The split, such as {control: 95, treatment: 5}.")


class FullRollout(Strict):
    start: Instant | None = Field(None, description="Default: the end of the stage before.")
    limits: dict[str, float] = Field(min_length=1, description="The worst tolerable values.")
    window_days: Days = Field(1, description="The latest days that are judged.")


class Stages(Strict):
    """The experiment's own start, days and variants are those of its A/B stage."""

    offline: Offline | None = None
    shadow: Shadow | None = None
    canary: Canary | None = None
    skip_ab: str | None = Field(None, description="Why there is no A/B stage.")
    full: FullRollout | None = None
    assignments_logged: Logging = Field(
        "each_stage", description="With on_change, users keep their variant from stage to stage."
    )
