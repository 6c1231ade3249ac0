"""What happens during visits, before any of it is logged.

A visit is a run of pages. On each the user may search, and may click. A click either disappoints,
and the back button reloads the page within 30 seconds, or may lead on to a cart and a purchase.
"""

from typing import NamedTuple

import numpy as np

from twyman.simulate.enrolment import Effects, Setting
from twyman.simulate.population import Visits

# What can happen on one page, in order. The last two are the back button and an auto-refresh.
STEPS = ("page_view", "search", "click", "add_to_cart", "purchase", "page_view", "page_view")
VIEW, SEARCH, CLICK, CART, PURCHASE, RELOAD, REFRESH = range(len(STEPS))

URLS = 40
MS_PER_DAY = 86_400_000
SEARCH_RATE = 0.2
QUICK_RETURN_RATE = 0.283  # of clicks, which makes reloads 9% of page views
PURCHASE_RATE = 0.4  # of carts
CACHED_LOAD_SHARE = 0.12


class Actions(NamedTuple):
    """One array element per event, ordered by visit and time."""

    visit: np.ndarray
    step: np.ndarray  # position in STEPS
    at_ms: np.ndarray  # since the shop's start
    url: np.ndarray
    value: np.ndarray  # NaN except on purchases
    load_time_ms: np.ndarray  # NaN except on page views


def to_ms(day: np.ndarray) -> np.ndarray:
    return np.floor(day * MS_PER_DAY).astype(np.int64)


def position_in_run(group: np.ndarray) -> np.ndarray:
    """Numbers the elements of each group from 0, given sorted groups."""
    return np.arange(len(group)) - _first_of_run(group)


def browse(rng: np.random.Generator, visits: Visits, effects: Effects) -> Actions:
    population = effects.population
    depth = 1 + rng.poisson(population.pages_per_visit[visits.user] - 1)
    depth = depth * effects.multiplier(lambda t: t.pages, visits) + rng.random(len(depth))
    visit_of_page = np.repeat(np.arange(len(depth)), np.maximum(depth.astype(int), 1))

    happens, returns = _choices(rng, visits, visit_of_page, effects)
    page, step = np.nonzero(happens.T)
    visit = visit_of_page[page]
    user = visits.user[visit]

    seconds, duration = _timeline(rng, happens, returns)
    opened = np.cumsum(duration) - duration
    opened -= opened[_first_of_run(visit_of_page)]
    at_ms = to_ms(visits.day)[visit] + (1000 * (opened[page] + seconds[step, page])).astype(int)

    def measure(rows: np.ndarray, typical: np.ndarray, setting: Setting) -> np.ndarray:
        values = np.full(len(step), np.nan)
        treated = typical[user[rows]] * effects.multiplier(setting, visits)[visit[rows]]
        values[rows] = treated * rng.lognormal(0, 0.68, len(treated))
        return values

    value = measure(step == PURCHASE, population.typical_spend, lambda t: t.spend)
    is_view = is_named(step, "page_view")
    load_time = measure(is_view, population.typical_load_ms, lambda t: t.load_time)
    load_time[step == RELOAD] *= CACHED_LOAD_SHARE
    url = np.cumsum(rng.integers(1, URLS, len(visit_of_page))) % URLS  # never twice running
    return Actions(visit, step, at_ms, url[page], value.round(2), np.ceil(load_time))


def is_named(step: np.ndarray, event_name: str) -> np.ndarray:
    return (np.array(STEPS) == event_name)[step]


def _choices(
    rng: np.random.Generator, visits: Visits, visit_of_page: np.ndarray, effects: Effects
) -> tuple[np.ndarray, np.ndarray]:
    """Which steps happen on each page, and which pages' clicks disappoint."""
    pages = len(visit_of_page)
    user = visits.user[visit_of_page]
    click_rate, cart_rate = effects.population.click_rate[user], effects.population.cart_rate[user]

    def times(setting: Setting) -> np.ndarray:
        return effects.multiplier(setting, visits)[visit_of_page]

    def by_chance(setting: Setting) -> np.ndarray:
        return rng.random(pages) < effects.probability(setting, visits)[visit_of_page]

    # Nested outcomes share one draw, so that a multiplier on one leaves the others as they were.
    click_draw, cart_draw = rng.random(pages) / click_rate, rng.random(pages) / cart_rate
    happens = np.ones((len(STEPS), pages), dtype=bool)
    happens[SEARCH] = rng.random(pages) < SEARCH_RATE * times(lambda t: t.searches)
    happens[CLICK] = click_draw < times(lambda t: t.clicks)
    returns = happens[CLICK] & (click_draw < QUICK_RETURN_RATE * times(lambda t: t.quick_returns))
    is_shopping = happens[CLICK] & ~returns & (click_draw < 1)
    happens[PURCHASE] = is_shopping & (cart_draw < PURCHASE_RATE * times(lambda t: t.purchases))
    happens[CART] = happens[PURCHASE] | is_shopping & (cart_draw < times(lambda t: t.carts))
    happens[RELOAD] = returns & ~by_chance(lambda t: t.new_tabs)
    happens[REFRESH] = by_chance(lambda t: t.refreshes)
    return happens, returns


def _timeline(
    rng: np.random.Generator, happens: np.ndarray, returns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Seconds from a page's opening to each of its steps, and to the next page."""
    pages = len(returns)
    reading = 2 + np.minimum(rng.lognormal(np.log(20), 0.8, pages), 300)
    satisfied = 2 + np.minimum(rng.lognormal(np.log(70), 0.7, pages), 600)
    away = np.where(returns, rng.uniform(3, 25, pages), satisfied) * happens[CLICK]
    back = reading + away
    steps = [0 * reading, reading / 2, reading, back - away / 2, back - away / 5, back, back + 40]
    return np.array(steps), back + 30 * returns + 45 * happens[REFRESH] + 1


def _first_of_run(group: np.ndarray) -> np.ndarray:
    sizes = np.bincount(group)
    return (np.cumsum(sizes) - sizes)[group]
