"""Raw traffic in which each experiment has a fault with a known cause."""

import numpy as np
import pandas as pd

from tests.harness import experiment
from twyman.simulate import Shop, concatenate, simulate_story

BRIEF = Shop(pre_period_days=0, visits_per_day=0.01, pages_per_visit=1.2)
CONFIRMING = Shop(pre_period_days=0, confirms_purchases=True)
PAIR = {"server": "purchase_confirmed", "client": "purchase", "key": "order_id"}
SIZES = {"safari": 5000, "free_plan": 2000, "one_manager": 2000, "anywhere": 2500, "healthy": 300}
BROKE_AT = pd.Timestamp("2026-03-10")


def tables():
    rng = np.random.default_rng(0)
    traffic = concatenate(
        [simulate_story("no_effect", n, experiment_id=e, shop=BRIEF) for e, n in SIZES.items()]
        + [
            simulate_story("no_effect", 1500, experiment_id=name, shop=CONFIRMING)
            for name in ("clicks", "purchases")
        ]
    )
    assigned, events = traffic.assignments.to_pandas(), traffic.events.to_pandas()
    assigned = assigned.sort_values("assigned_at").drop_duplicates("user_id", ignore_index=True)
    count = len(assigned)
    assigned["browser"] = rng.choice(["chrome", "safari", "edge"], count, p=[0.5, 0.35, 0.15])
    assigned["email"] = [f"person{number}@example.com" for number in range(count)]
    users = assigned[["user_id"]].assign(
        plan=rng.choice(["free", "team", "firm"], count),
        manager=rng.choice([f"{name}@example.com" for name in "abcd"], count),
    )

    def is_lost(rows, name, share, where=True):
        treated = assigned.query("experiment_id == @name and variant == 'treatment'").user_id
        return rows.user_id.isin(treated) & where & (rng.random(len(rows)) < share)

    def is_late(times):
        return times.dt.tz_localize(None) >= BROKE_AT

    lost_users = (
        is_lost(
            assigned, "safari", 0.9, (assigned.browser == "safari") & is_late(assigned.assigned_at)
        )
        | is_lost(assigned, "free_plan", 0.7, users.plan == "free")
        | is_lost(assigned, "one_manager", 0.9, users.manager == "b@example.com")
        | is_lost(assigned, "anywhere", 0.2)
    )
    on_safari = events.user_id.isin(assigned.user_id[assigned.browser == "safari"])
    lost_events = is_lost(
        events, "clicks", 0.3, (events.event_name == "click") & is_late(events.occurred_at)
    ) | is_lost(events, "purchases", 0.9, (events.event_name == "purchase") & on_safari)
    return {"assignments": assigned[~lost_users], "events": events[~lost_events], "users": users}


def definitions():
    names = [*SIZES, "clicks", "purchases"]
    return {
        "settings": {"paired_events": [PAIR]},
        "experiments": {name: experiment(primary="clicks_per_user") for name in names},
    }
