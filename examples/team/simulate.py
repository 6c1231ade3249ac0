"""Writes the example's made-up data: events, assignments and a table of users."""

from pathlib import Path

import numpy as np
import pandas as pd

from twyman.simulate.design import Experiment, Treatment
from twyman.simulate.shop import simulate_shop

DATA = Path(__file__).parent / "data"
EXPERIMENTS = [
    Experiment("one_page_checkout", {"treatment": Treatment(purchases=1.5)}),
    Experiment("search_suggestions", {"treatment": Treatment(searches=1.05)}),
]

traffic = simulate_shop(4000, EXPERIMENTS)
traffic.write(DATA)

rng = np.random.default_rng(0)
users = pd.DataFrame({"user_id": sorted(set(traffic.assignments["user_id"].to_pylist()))})
users["plan"] = rng.choice(["free", "pro"], len(users), p=[0.7, 0.3])
users["seats"] = 1 + rng.poisson(2, len(users))
users["is_employee"] = rng.random(len(users)) < 0.02
users.to_csv(DATA / "users.csv", index=False)
