"""How treatments change who visits when: more visits, fewer visits, and bots."""

import math

import numpy as np

from twyman.simulate.design import Shop
from twyman.simulate.enrolment import Effects
from twyman.simulate.population import Visits, other_visits

BOT_VISITS_PER_DAY = 32  # every 45 minutes, so that most visits are sessions of their own


def treated_visits(
    rng: np.random.Generator, visits: Visits, effects: Effects, shop: Shop
) -> Visits:
    """The visits that really happen, ordered by user and time."""
    stays = rng.random(len(visits.user)) < effects.multiplier(lambda t: t.sessions, visits)
    for enrolment in effects.enrolments:  # treatment cannot undo the visit that exposed the user
        stays |= visits.day == enrolment.exposure_day[visits.user]
    visits = visits.keep(stays).plus(_extra_visits(rng, effects, shop)).plus(_bot_visits(effects))
    return visits.keep(np.lexsort((visits.day, visits.user)))


def _extra_visits(rng: np.random.Generator, effects: Effects, shop: Shop) -> Visits:
    """Proposes visits at the highest extra rate that anyone has, then thins them."""
    most = math.prod(max(treatment.sessions, 1) for _, treatment, _ in effects.treated()) - 1
    proposed = other_visits(rng, effects.population, shop, intensity=most)
    wanted = effects.multiplier(lambda t: t.sessions, proposed) - 1
    return proposed.keep(most * rng.random(len(wanted)) < wanted)


def _bot_visits(effects: Effects) -> Visits:
    """A treatment's earliest users turn out to be bots, which come back like clockwork."""
    visits = Visits(np.empty(0, dtype=int), np.empty(0))
    for enrolment, treatment, users in effects.treated():
        members = np.flatnonzero(users)
        for bot in members[np.argsort(enrolment.exposure_day[members])[: treatment.bots]]:
            day = np.arange(enrolment.exposure_day[bot], enrolment.end_day, 1 / BOT_VISITS_PER_DAY)
            visits = visits.plus(Visits(np.full(len(day) - 1, bot), day[1:]))
    return visits
