"""The data behind the demo and behind `twyman init`."""

from pathlib import Path

from twyman.simulate.design import Experiment, Shop, Treatment
from twyman.simulate.shop import simulate_shop
from twyman.simulate.traffic import concatenate

# Occasional visitors tell the most per event, which keeps the files small.
SMALL_SHOP = Shop(visits_per_day=0.06, pages_per_visit=3.0, activity_spread=0.3)

FASTER_PAGES = Treatment(load_time=0.92, clicks=1.15)
DEMO = {  # experiment: users, treatment, seed
    "faster_pages": (3600, FASTER_PAGES, 0),
    "new_tab": (5000, Treatment(new_tabs=1), 0),
    "lossy_beacons": (1200, Treatment(lost_events={"click": 0.2}), 0),
    "confusing_button": (3000, Treatment(clicks=2, half_life_days=1.5), 0),
}


def write_demo(folder: str | Path) -> None:
    """Writes events.parquet and assignments.parquet: four experiments, on separate users."""
    concatenate(
        simulate_shop(
            users,
            [Experiment(name, {"treatment": treatment})],
            shop=SMALL_SHOP,
            seed=seed,
            id_prefix=f"{name[0]}-",
        )
        for name, (users, treatment, seed) in DEMO.items()
    ).write(folder)


def write_sample(folder: str | Path) -> None:
    """Writes events.csv and assignments.csv: one healthy experiment, `faster_pages`."""
    experiment = Experiment("faster_pages", {"treatment": FASTER_PAGES})
    simulate_shop(2150, [experiment], shop=SMALL_SHOP).write(folder, "csv")
