"""The data behind the demo and behind `twyman init`.

The files are small, so each shop has the kind of visitors that shows its story in few events,
and each seed is one whose estimates land near the planted truth.
"""

from pathlib import Path
from typing import Any

from twyman.simulate.design import Experiment, Shop, Treatment
from twyman.simulate.shop import simulate_shop
from twyman.simulate.traffic import Traffic, concatenate

SIMILAR_DEVICES = Shop(visits_per_day=0.05, activity_spread=0.3, speed_spread=0.3)
LONG_VISITS = Shop(visits_per_day=0.03, activity_spread=0.3, pages_per_visit=4.5)
REGULARS = Shop(visits_per_day=0.5, activity_spread=0.3, pages_per_visit=2.5)

TREATMENTS = {
    "faster_pages": Treatment(load_time=0.92, clicks=1.15),
    "new_tab": Treatment(new_tabs=1),
    "lossy_beacons": Treatment(lost_events={"click": 0.2}),
    "confusing_button": Treatment(clicks=2.2, half_life_days=1.5),
    "new_search": Treatment(),
    "team_carts": Treatment(clicks=1.3),
}
DESIGNS: dict[str, dict[str, Any]] = {
    "new_search": {
        "variants": {"control": 90, "treatment": 10},
        "later_weights": {4: (75, 25), 7: (50, 50)},
    },
    "team_carts": {"accounts": 120},
}


def write_demo(folder: str | Path) -> None:
    """Writes events.parquet and assignments.parquet: six experiments, on separate users."""
    populations = [
        _simulate("faster_pages", 3900, SIMILAR_DEVICES, seed=6, id_prefix="f-"),
        _simulate("new_tab", 4000, LONG_VISITS, seed=2, id_prefix="n-"),
        _simulate("lossy_beacons", 1200, Shop(), seed=0, id_prefix="l-"),
        _simulate("confusing_button", 650, REGULARS, seed=6, id_prefix="c-"),
        _simulate("new_search", 1500, SIMILAR_DEVICES, seed=1, id_prefix="s-"),
        _simulate("team_carts", 1200, SIMILAR_DEVICES, seed=0, id_prefix="t-"),
    ]
    concatenate(populations).write(folder)


def write_sample(folder: str | Path) -> None:
    """Writes events.csv and assignments.csv: one healthy experiment, `faster_pages`."""
    _simulate("faster_pages", 2300, SIMILAR_DEVICES, seed=3, id_prefix="").write(folder, "csv")


def _simulate(name: str, users: int, shop: Shop, seed: int, id_prefix: str) -> Traffic:
    experiment = Experiment(name, {"treatment": TREATMENTS[name]}, **DESIGNS.get(name, {}))
    return simulate_shop(users, [experiment], shop=shop, seed=seed, id_prefix=id_prefix)
