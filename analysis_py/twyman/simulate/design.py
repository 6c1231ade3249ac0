"""What to simulate, as plain data: the shop, its experiments and their treatments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Shop:
    """How the shop behaves when nothing is being tested."""

    start: str = "2026-03-02"  # day 0, at midnight UTC
    days: int = 14
    pre_period_days: int = 14
    visits_per_day: float = 0.15
    pages_per_visit: float = 3.0
    activity_spread: float = 0.6  # log standard deviation of users' visit rates
    speed_spread: float = 0.7  # the same, of their typical load times
    new_users: float = 0.2
    duplicates: float = 0.004
    # The server also logs each purchase, as `purchase_confirmed` with the same `order_id`.
    confirms_purchases: bool = False


@dataclass(frozen=True)
class Treatment:
    """What a variant changes. The defaults change nothing."""

    # Multipliers. Each moves its own count alone: more carts do not bring more purchases.
    sessions: float = 1.0
    pages: float = 1.0
    searches: float = 1.0
    clicks: float = 1.0
    carts: float = 1.0
    purchases: float = 1.0
    spend: float = 1.0
    load_time: float = 1.0
    quick_returns: float = 1.0

    # Probabilities.
    new_tabs: float = 0.0  # a quick return needs no reload
    refreshes: float = 0.0  # a page reloads itself
    lost_events: Mapping[str, float] = field(default_factory=dict)  # by event name
    lost_visits: float = 0.0  # whole streams, which leaves no sequence gap
    lost_assignments: float = 0.0
    second_assignments: float = 0.0  # the user is later logged in another variant too
    relabelled_desktops: float = 0.0  # those who click least are logged as mobile

    bots: int = 0

    # Whom and when it touches. `where` maps platform, country or tenure to a value, or another
    # experiment's id to a variant.
    where: Mapping[str, str] = field(default_factory=dict)
    on_day: int | None = None  # counted from the experiment's start, which is day 0
    half_life_days: float | None = None  # counted from each user's exposure
    before_exposure: bool = False  # in the pre-period too, like an earlier test's carry-over


@dataclass(frozen=True)
class Experiment:
    """Variants with their weights, and the treatment of each variant that has one."""

    experiment_id: str = "experiment"
    treatments: Mapping[str, Treatment] = field(default_factory=dict)
    variants: Mapping[str, float] = field(
        default_factory=lambda: {"control": 0.5, "treatment": 0.5}
    )
    share: float = 1.0  # of the shop's users
    start_day: int = 0
    days: int | None = None  # default: until the shop's last day
    later_weights: Mapping[int, Sequence[float]] = field(default_factory=dict)  # from each day on
    accounts: int | None = None  # if so many are randomised, each of users who click alike

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.treatments) - set(self.variants)):
            raise ValueError(f"{self.experiment_id} has treatments for unknown variants: {unknown}")
