"""Who is in which variant since when, and so how strongly each treatment acts on a visit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from twyman.simulate.design import Experiment, Shop, Treatment
from twyman.simulate.population import LEVELS, Population, Visits

Setting = Callable[[Treatment], float]


@dataclass(frozen=True)
class Enrolment:
    """One experiment's users. Arrays have an element for every user of the shop."""

    experiment: Experiment
    end_day: int
    variant: np.ndarray  # position in experiment.variants; -1 if never assigned
    exposure_day: np.ndarray
    account: np.ndarray | None = None

    def having(self, variant: str) -> np.ndarray:
        return self.variant == list(self.experiment.variants).index(variant)


def enrol(
    rng: np.random.Generator,
    experiment: Experiment,
    shop: Shop,
    population: Population,
    visits: Visits,
) -> Enrolment:
    """Assigns each user at their first visit during the experiment."""
    end_day = shop.days if experiment.days is None else experiment.start_day + experiment.days
    users = len(population)
    during = visits.keep((visits.day >= experiment.start_day) & (visits.day < end_day))
    exposure_day = np.full(users, float(end_day))
    np.minimum.at(exposure_day, during.user, during.day)
    weights = np.array(list(experiment.variants.values()), dtype=float)
    variant = rng.choice(len(weights), users, p=weights / weights.sum())
    for day, later in sorted(experiment.later_weights.items()):
        redrawn = rng.choice(len(later), users, p=np.divide(later, sum(later)))
        variant = np.where(exposure_day >= day, redrawn, variant)
    account = None
    if experiment.accounts:
        sizes = rng.lognormal(0, 0.7, experiment.accounts)
        ranks = np.argsort(np.argsort(population.click_rate * rng.lognormal(0, 0.5, users)))
        account = np.searchsorted(np.cumsum(sizes) / sizes.sum(), ranks / users)
        earliest = np.argsort(exposure_day)
        present, first = np.unique(account[earliest], return_index=True)
        variant = variant[earliest[first]][present.searchsorted(account)]
    takes_part = (exposure_day < end_day) & (rng.random(users) < experiment.share)
    return Enrolment(experiment, end_day, np.where(takes_part, variant, -1), exposure_day, account)


@dataclass(frozen=True)
class Effects:
    """The combined action of some experiments' treatments."""

    population: Population
    enrolments: Sequence[Enrolment]
    only: Enrolment | None = None  # ignore the other experiments' treatments

    def treated(self) -> Iterator[tuple[Enrolment, Treatment, np.ndarray]]:
        """Each treatment, with a mask of the users whom it touches."""
        by_id = {e.experiment.experiment_id: e for e in self.enrolments}
        for enrolment in self.enrolments if self.only is None else [self.only]:
            for variant, treatment in enrolment.experiment.treatments.items():
                users = enrolment.having(variant)
                for key, value in treatment.where.items():
                    is_attribute = key in LEVELS
                    users &= (
                        self.population.having(key, value)
                        if is_attribute
                        else by_id[key].having(value)
                    )
                yield enrolment, treatment, users

    def multiplier(self, setting: Setting, visits: Visits) -> np.ndarray:
        product = np.ones(len(visits.user))
        for enrolment, treatment, users in self.treated():
            if (change := setting(treatment) - 1) != 0:
                product *= 1 + change * users[visits.user] * _dose(enrolment, treatment, visits)
        return product

    def probability(self, setting: Setting, visits: Visits) -> np.ndarray:
        """The chance that at least one treatment causes it."""
        return 1 - self.multiplier(lambda treatment: 1 - setting(treatment), visits)


def _dose(enrolment: Enrolment, treatment: Treatment, visits: Visits) -> np.ndarray:
    days_exposed = visits.day - enrolment.exposure_day[visits.user]
    acts = ((days_exposed >= 0) | treatment.before_exposure) & (visits.day < enrolment.end_day)
    if treatment.on_day is not None:
        acts &= np.floor(visits.day) == enrolment.experiment.start_day + treatment.on_day
    if treatment.half_life_days is None:
        return acts
    return acts * 0.5 ** (np.maximum(days_exposed, 0) / treatment.half_life_days)
