"""Settings and limits, each with its one default."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from twyman.definitions.base import Strict
from twyman.definitions.defaults import ALPHA, NAME_RECOGNISER, POWER
from twyman.definitions.shares import read_alpha, read_change, read_power, read_share, write_change
from twyman.definitions.zones import known_zone

AsShare = BeforeValidator(read_share)
Share = Annotated[float, Field(gt=0, lt=1), AsShare]
AsChange, StoredChange = BeforeValidator(read_change), PlainSerializer(write_change)
Change = Annotated[float, Field(gt=0), AsChange, StoredChange]
Positive = Annotated[float, Field(gt=0)]

MAX_EXPERIMENTS = 2000
MAX_METRICS = 500
MAX_VARIANTS = 50
MAX_SEGMENTS = 20
MAX_SEGMENT_VALUES = 300
MAX_COVARIATES = 12
MAX_DAYS = 1100


class PairedEvents(Strict):
    """A server event and the client event that should accompany it."""

    server: str = Field(description="The server's event name.")
    client: str = Field(description="The client's event name.")
    key: str = Field(description="The events column that both share, such as an order id.")
    lateness_minutes: float = Field(60, ge=0, description="How late the client's may arrive.")


class Prior(Strict):
    """A normal prior on the relative lift."""

    mean: Annotated[float, AsChange, StoredChange] = Field(0, gt=-1)
    std_dev: Change


class Settings(Strict):
    timezone: Annotated[str, AfterValidator(known_zone)] = Field(
        "UTC", description="Of starts, days and daily series. Default: the events' own, else UTC."
    )
    exclude_users: str | None = Field(
        None, min_length=1, description="SQL over dimension tables: the users to leave out."
    )
    exposure_lag_seconds: float = Field(
        5, ge=0, le=3600, description="A page view this long before exposure still counts."
    )
    settle_days: float = Field(
        14, ge=0, le=MAX_DAYS, description="A complete experiment is sealed after this long."
    )
    session_gap_minutes: Positive = Field(30, description="A gap this long starts a session.")
    successful_click_seconds: Positive = Field(
        30, description="A click succeeds when the user does not come back within this time."
    )
    time_to_success_cap_seconds: Positive = Field(
        1800, description="The largest value of a session's seconds_to_success."
    )
    page_view_event: str = Field("page_view", description="The event name of a page view.")
    click_event: str = Field("click", description="The event name of a click.")
    purchase_event: str = Field("purchase", description="The event whose value is revenue.")
    query_event: str = Field("search", description="The event name of a query.")
    pre_period_days: float = Field(
        14, ge=0, le=MAX_DAYS, description="Days of history that reduce variance; 0 for none."
    )
    history_days: float = Field(
        90, ge=0, le=MAX_DAYS, description="A longer history that reduces it further; 0 for none."
    )
    activity_days: float = Field(
        90,
        ge=0,
        le=36500,
        description="Days of activity to keep, even if no experiment needs them.",
    )
    alpha: Annotated[float, BeforeValidator(read_alpha)] = Field(
        ALPHA, gt=0, lt=1, description="The false-positive rate of tests and intervals."
    )
    power: Annotated[float, BeforeValidator(read_power)] = Field(
        POWER, gt=0.5, lt=1, description="The power that makes an effect detectable."
    )
    prior: Prior | None = Field(None, description="For chance to win and expected loss.")
    surprising_lift: Change = Field(
        0.2, description="A significant lift above this is too good to be true."
    )
    max_unreadable_share: Annotated[float, AsShare] = Field(
        0.01, ge=0, lt=1, description="A source with a larger share of bad rows stops the run."
    )
    paired_events: list[PairedEvents] = Field([], description="Reveal telemetry loss.")
    expectations: str | None = Field(
        None, description="A folder of your own Great Expectations suites."
    )
    name_recogniser: str = Field(
        NAME_RECOGNISER, description="Finds names in review samples: a model, a folder or none."
    )
    retention_days: int | None = Field(
        None, gt=0, description="Ignored: results outlive their sources without it."
    )

    @property
    def long_history_days(self) -> float:
        """Without a pre-period there is no history at all."""
        return self.history_days if self.pre_period_days else 0
