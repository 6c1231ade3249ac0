"""A request for a plan from history."""

from typing import Annotated

from pydantic import Field

from twyman.definitions.base import Strict
from twyman.definitions.defaults import MAX_WEEKS, MIN_WEEKS
from twyman.definitions.design import USER, Unit, cluster_of
from twyman.definitions.experiment import MayStopEarly
from twyman.definitions.settings import MAX_VARIANTS, AsChange, AsShare, Positive

LONGEST_PLAN_WEEKS = 156


class Sizing(Strict):
    """How long would an experiment take, going by the sources' own history?"""

    metric: str
    mde: Annotated[float, AsChange] = Field(
        gt=0, lt=1, description="The smallest relative change worth detecting."
    )
    weights: list[Positive] = Field(
        [1, 1], min_length=2, max_length=MAX_VARIANTS, description="The split, control first."
    )
    traffic_share: Annotated[float, AsShare] = Field(
        1, gt=0, le=1, description="The share of users who take part."
    )
    unit: Unit = USER
    early_stopping: MayStopEarly = None
    min_weeks: int = Field(MIN_WEEKS, ge=1, le=LONGEST_PLAN_WEEKS)
    max_weeks: int = Field(
        MAX_WEEKS, ge=1, le=LONGEST_PLAN_WEEKS, description="A longer experiment is not feasible."
    )

    @property
    def cluster(self) -> str | None:
        return cluster_of(self.unit)
