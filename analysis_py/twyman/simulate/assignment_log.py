"""The assignments table, with the faults that assignment logs have."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from twyman.simulate.browsing import to_ms
from twyman.simulate.columns import labels, timestamps
from twyman.simulate.design import Shop
from twyman.simulate.enrolment import Effects, Enrolment, Setting
from twyman.simulate.population import LEVELS, Visits


def assignment_log(
    rng: np.random.Generator,
    enrolment: Enrolment,
    effects: Effects,
    shop: Shop,
    ids: Callable[[str, np.ndarray], pa.Array],
) -> pa.Table:
    """One experiment's rows."""
    experiment, effects = enrolment.experiment, replace(effects, only=enrolment)

    def by_chance(setting: Setting, visits: Visits) -> np.ndarray:
        return rng.random(len(visits.user)) < effects.probability(setting, visits)

    members = np.flatnonzero(enrolment.variant >= 0)
    first = Visits(members, enrolment.exposure_day[members])
    first = first.keep(~by_chance(lambda t: t.lost_assignments, first))
    switchers = first.keep(by_chance(lambda t: t.second_assignments, first))
    user, day = first.plus(Visits(switchers.user, rng.uniform(switchers.day, enrolment.end_day)))
    variant = enrolment.variant[user]
    variant[len(first.user) :] += 1

    attributes = {**effects.population.attributes, "platform": _logged_platform(effects)}
    accounts = (
        {} if enrolment.account is None else {"account_id": ids("a", enrolment.account[user])}
    )
    return pa.table(
        {
            "experiment_id": labels([experiment.experiment_id], np.zeros_like(user)),
            "user_id": ids("u", user),
            "variant": labels(list(experiment.variants), variant % len(experiment.variants)),
            "assigned_at": timestamps(shop, to_ms(day)),
            **{name: labels(LEVELS[name], codes[user]) for name, codes in attributes.items()},
            **accounts,
        }
    )


def _logged_platform(effects: Effects) -> np.ndarray:
    population = effects.population
    platform = population.attributes["platform"].copy()
    for _, treatment, users in effects.treated():
        desktops = np.flatnonzero(users & population.having("platform", "desktop"))
        by_clicks = desktops[np.argsort(population.click_rate[desktops], kind="stable")]
        moved = by_clicks[: round(treatment.relabelled_desktops * len(desktops))]
        platform[moved] = LEVELS["platform"].index("mobile")
    return platform
