"""Users with lasting traits, and the times at which they would visit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twyman.simulate.design import Shop

LEVELS = {
    "platform": ("desktop", "mobile"),
    "country": ("US", "GB", "DE", "IN", "BR"),
    "tenure": ("returning", "new"),
}
COUNTRY_SHARES = (0.4, 0.2, 0.15, 0.15, 0.1)
MOBILE_SHARE = 0.55


@dataclass(frozen=True)
class Population:
    """One array element per user."""

    attributes: dict[str, np.ndarray]  # positions in LEVELS
    visits_per_day: np.ndarray
    pages_per_visit: np.ndarray
    click_rate: np.ndarray
    cart_rate: np.ndarray  # per click that satisfied
    typical_spend: np.ndarray
    typical_load_ms: np.ndarray
    first_day: np.ndarray  # the first visit from day 0 on

    def __len__(self) -> int:
        return len(self.first_day)

    def having(self, attribute: str, level: str) -> np.ndarray:
        return self.attributes[attribute] == LEVELS[attribute].index(level)


class Visits(NamedTuple):
    """One array element per visit. Times are in days since the shop's start."""

    user: np.ndarray
    day: np.ndarray

    def keep(self, rows: np.ndarray) -> "Visits":
        return Visits(self.user[rows], self.day[rows])

    def plus(self, other: "Visits") -> "Visits":
        return Visits(np.append(self.user, other.user), np.append(self.day, other.day))


def draw_population(rng: np.random.Generator, users: int, shop: Shop) -> Population:
    def trait(spread: float) -> np.ndarray:
        return rng.lognormal(-(spread**2) / 2, spread, users)  # mean 1

    is_mobile = rng.random(users) < MOBILE_SHARE
    is_new = rng.random(users) < shop.new_users
    rate = shop.visits_per_day * trait(shop.activity_spread)
    # Everyone comes at least once: a returning user's wait is exponential, cut at the last day.
    luck = rng.random(users)
    wait = -np.log1p(luck * np.expm1(-rate * shop.days)) / rate
    return Population(
        attributes={
            "platform": is_mobile.astype(np.int8),
            "country": rng.choice(len(COUNTRY_SHARES), users, p=COUNTRY_SHARES),
            "tenure": is_new.astype(np.int8),
        },
        visits_per_day=rate,
        pages_per_visit=1 + (shop.pages_per_visit - 1) * trait(0.2),
        click_rate=np.minimum(np.where(is_mobile, 0.25, 0.47) * trait(0.3), 0.9),
        cart_rate=np.minimum(0.35 * trait(0.5), 0.8),
        typical_spend=40 * trait(0.5),
        typical_load_ms=np.where(is_mobile, 1400, 900) * trait(shop.speed_spread),
        first_day=_busier_at_noon(np.where(is_new, luck * shop.days, wait)),
    )


def first_visits(population: Population) -> Visits:
    return Visits(np.arange(len(population)), population.first_day)


def other_visits(
    rng: np.random.Generator, population: Population, shop: Shop, intensity: float = 1.0
) -> Visits:
    """A Poisson process in the pre-period and after each user's first visit."""
    expected = intensity * population.visits_per_day * (shop.pre_period_days + shop.days)
    user = np.repeat(np.arange(len(population)), rng.poisson(expected))
    day = _busier_at_noon(rng.uniform(-shop.pre_period_days, shop.days, len(user)))
    is_earlier = (day < 0) & population.having("tenure", "returning")[user]
    return Visits(user, day).keep(is_earlier | (day > population.first_day[user]))


def _busier_at_noon(day: np.ndarray) -> np.ndarray:
    """Moves times toward midday, never across midnight and never out of order."""
    return day + 0.5 * np.sin(2 * np.pi * day) / (2 * np.pi)
