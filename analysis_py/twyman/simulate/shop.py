"""The simulator's entry point."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from twyman.simulate.assignment_log import assignment_log
from twyman.simulate.browsing import browse
from twyman.simulate.columns import numbered_ids
from twyman.simulate.design import Experiment, Shop
from twyman.simulate.enrolment import Effects, enrol
from twyman.simulate.event_log import event_log
from twyman.simulate.population import draw_population, first_visits, other_visits
from twyman.simulate.traffic import Traffic
from twyman.simulate.visiting import treated_visits

DEFAULT_SHOP = Shop()


def simulate_shop(
    users: int = 4000,
    experiments: Sequence[Experiment] = (Experiment(),),
    *,
    shop: Shop = DEFAULT_SHOP,
    seed: int = 0,
    id_prefix: str = "",
) -> Traffic:
    """Raw events and assignments of `users` people, each of whom visits after the shop's start.

    The experiments overlap and are randomised independently. The prefix starts every id and is
    part of the seed, so populations with different prefixes are independent and can be joined.
    """
    if users < 1 or not experiments:
        raise ValueError("a simulation needs at least one user and one experiment")
    rng = np.random.default_rng([seed, *id_prefix.encode()])

    def ids(kind: str, numbers: np.ndarray) -> pa.Array:
        return numbered_ids(id_prefix + kind, numbers)

    population = draw_population(rng, users, shop)
    visits = first_visits(population).plus(other_visits(rng, population, shop))
    enrolments = [enrol(rng, experiment, shop, population, visits) for experiment in experiments]
    effects = Effects(population, enrolments)
    visits = treated_visits(rng, visits, effects, shop)
    return Traffic(
        event_log(rng, browse(rng, visits, effects), visits, effects, shop, ids),
        pa.concat_tables(assignment_log(rng, each, effects, shop, ids) for each in enrolments),
    )
