"""How an experiment was randomised, where that is not one fixed split of users."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from twyman.definitions.base import Strict
from twyman.definitions.fields import Instant
from twyman.definitions.settings import MAX_DAYS, MAX_VARIANTS

USER, DEVICE = "user_id", "anonymous_id"
MAX_PHASES = 400
Unit = Annotated[
    str, Field(description="What is randomised: a column such as account_id, or anonymous_id.")
]


def cluster_of(unit: str) -> str | None:
    """The unit, if one can hold several users."""
    return None if unit in (USER, DEVICE) else unit


class Phase(Strict):
    """A later split, for those who are first assigned from its start on."""

    start: Instant
    variants: dict[str, Annotated[float, Field(ge=0)]] | None = Field(
        None, max_length=MAX_VARIANTS, description="Planned weights. Leave it out if unknown."
    )


class Switchback(Strict):
    """Each region changes variant by the clock. A row of the assignments starts a slot."""

    by: str | None = Field(None, description="The column that names the region, if there are any.")
    minutes: float = Field(ge=1, le=MAX_DAYS * 24 * 60, description="The length of a slot.")
    washout_minutes: float = Field(0, ge=0, description="Rows this early in a slot do not count.")

    @model_validator(mode="after")
    def require_time_to_measure(self) -> Self:
        if self.washout_minutes >= self.minutes:
            raise ValueError("washout_minutes must be less than minutes")
        return self
