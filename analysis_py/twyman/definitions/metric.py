"""The metric types."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from twyman.definitions.base import Strict
from twyman.definitions.caps import Cap as Cap
from twyman.definitions.settings import MAX_DAYS, Positive, Share

Hours = Annotated[float, Field(gt=0, le=24 * MAX_DAYS)]


class BaseMetric(Strict):
    description: str | None = None
    label: str | None = Field(None, description="What the report calls it. Default: its name.")
    unit: str | None = Field(None, description="Such as ms or $. With %, 0.52 is shown as 52%.")
    better: Literal["higher", "lower"] = Field("higher", description="The good direction.")
    scale: Positive = Field(1, description="Multiplies the metric, such as 1000 for 'per mille'.")


class RowMetric(BaseMetric):
    of: str = Field(description="observations, page_views, sessions, assignments or a fact table.")
    where: str | None = Field(None, description="SQL that picks the rows.")
    window_hours: Hours | None = Field(None, description="Count only this long after exposure.")


class Sum(RowMetric):
    type: Literal["sum"]
    value: str = Field(min_length=1, description="A column, or SQL over the columns.")
    cap: Cap | None = None


class Count(RowMetric):
    type: Literal["count"]
    value: str | None = Field(None, description="Count only rows where this is not null or false.")
    cap: Cap | None = None


class Proportion(RowMetric):
    type: Literal["proportion"]
    value: str | None = Field(None, description="Only rows where this is true or non-zero count.")


class Average(RowMetric):
    type: Literal["average"]
    value: str = Field(min_length=1, description="A column, or SQL. Nulls are skipped.")
    decide_on: Literal["single", "double"] = "double"
    cap: Cap | None = None


class CountDistinct(RowMetric):
    type: Literal["count_distinct"]
    value: str = Field(min_length=1, description="A column, or SQL. Nulls are skipped.")
    cap: Cap | None = None


class ActiveDays(RowMetric):
    type: Literal["active_days"]
    of: str = "observations"
    cap: Cap | None = None


class TimeTo(RowMetric):
    """Hours from exposure to the first row."""

    type: Literal["time_to"]
    better: Literal["higher", "lower"] = Field("lower", description="The good direction.")
    window_hours: Hours = Field(description="A user who never gets there counts as this long.")
    cap: Cap | None = None


class OneValue(RowMetric):
    """The value of one of a user's rows. A user without rows has none."""

    type: Literal["max", "min", "first", "last"]
    value: str = Field(min_length=1, description="A column, or SQL. Nulls are skipped.")
    cap: Cap | None = None


class Ratio(BaseMetric):
    type: Literal["ratio"]
    numerator: str = Field(description="A sum, count or proportion metric.")
    denominator: str = Field(description="A sum, count or proportion metric.")
    cap: Cap | None = Field(None, description="On the numerator. The parts' own caps do not apply.")


class Quantile(RowMetric):
    type: Literal["quantile"]
    of: str = Field(description="A table, or a metric for the quantile of users' own values.")
    value: str | None = Field(None, description="A column or SQL; only when `of` is a table.")
    p: Share = Field(description="The level, such as 0.75.")


class Retention(RowMetric):
    type: Literal["retention"]
    of: str = "observations"
    after_hours: Hours = Field(description="Users count if they return at least this late.")
    window_hours: Hours | None = Field(None, description="Default: 24 hours past after_hours.")

    @property
    def until_hours(self) -> float:
        return self.window_hours or self.after_hours + 24

    @model_validator(mode="after")
    def require_room(self) -> Self:
        if self.until_hours <= self.after_hours:
            raise ValueError("window_hours counts from exposure, so it must exceed after_hours")
        return self


class Step(Strict):
    """A funnel step: an event name, or a name with SQL that picks its rows."""

    name: str
    where: str | None = None

    @model_validator(mode="before")
    @classmethod
    def read_shorthand(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Step) else {"name": given}


class Funnel(RowMetric):
    type: Literal["funnel"]
    of: str = "observations"
    steps: list[Step] = Field(min_length=2, max_length=12)

    @model_validator(mode="after")
    def require_distinct_steps(self) -> Self:
        if len({step.name for step in self.steps}) < len(self.steps):
            raise ValueError("each step needs a name of its own")
        if any(one.where and one.where == other.where for one, other in pairwise(self.steps)):
            raise ValueError("two steps in a row are alike, so a single event would pass both")
        return self


class FollowedBy(RowMetric):
    type: Literal["followed_by"]
    of: str = "observations"
    then_of: str | None = Field(None, description="The later event's table. Default: `of`.")
    then_where: str | None = Field(None, description="SQL that picks the later events.")
    within_minutes: Positive = Field(description="The longest wait, inclusive.")
    pair: str | None = Field(
        None, description="SQL over both events' columns, as earlier.x and later.x."
    )
    decide_on: Literal["single", "double"] = "single"


Rate = Proportion | Retention | Funnel | FollowedBy
UserTotal = Sum | Count | Proportion | Retention | CountDistinct | ActiveDays | TimeTo
Metric = Annotated[
    UserTotal | Average | OneValue | Ratio | Quantile | Funnel | FollowedBy,
    Field(discriminator="type"),
]


def parts_of(metric: Metric | None) -> list[str]:
    """The metrics that it is directly built from."""
    if isinstance(metric, Ratio):
        return [metric.numerator, metric.denominator]
    return [metric.of] if isinstance(metric, Quantile) and metric.value is None else []
