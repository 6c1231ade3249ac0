from pydantic import Field

from twyman.definitions.base import Strict
from twyman.definitions.settings import MAX_VARIANTS, Positive


class Sizing(Strict):
    """How long would an experiment take, going by the sources' own history?"""

    metric: str
    mde: float = Field(gt=0, lt=1, description="The smallest relative change worth detecting.")
    weights: list[Positive] = Field(
        [1, 1], min_length=2, max_length=MAX_VARIANTS, description="The split, control first."
    )
    traffic_share: float = Field(1, gt=0, le=1, description="The share of users who take part.")
    min_weeks: int = Field(2, ge=1, le=156)
    max_weeks: int = Field(8, ge=1, le=156, description="A longer experiment is not feasible.")
