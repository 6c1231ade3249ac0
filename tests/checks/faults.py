"""Raw traffic in which each experiment has a fault with a known cause."""

import numpy as np
import pandas as pd

from tests.harness import experiment
from twyman.simulate import Shop, concatenate, simulate_story

BRIEF = Shop(pre_period_days=0, visits_per_day=0.01, pages_per_visit=1.2)
CONFIRMING = Shop(pre_period_days=0, confirms_purchases=True)
PAIR = {"server": "purchase_confirmed", "client": "purchase", "key": "order_id"}
SIZES = {"safari": 5000, "free_plan": 2000, "one_manager": 2000, "anywhere": 2500, "healthy": 300}
SIZES |= {"ramp": 4000, "teams": 3000, "triggered": 1500}
BROKE_AT, RAMPED_AT = pd.Timestamp("2026-03-10"), pd.Timestamp("2026-03-06 12:00")
DESIGNS = {
    "ramp": {
        "variants": {"control": 80, "treatment": 20},
        "phases": [{"start": str(RAMPED_AT), "variants": {"control": 50, "treatment": 50}}],
    },
    "teams": {"unit": "account_id"},
    "triggered": {"trigger": {"event": "page_view"}},
}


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
    count, arms = len(assigned), assigned.groupby(["experiment_id", "variant"])
    account = arms.ngroup() * count + arms.cumcount() // np.where(
        assigned.experiment_id == "teams", 3, 1
    )
    assigned["account_id"] = account.astype(str)
    assigned["browser"] = rng.choice(["chrome", "safari", "edge"], count, p=[0.5, 0.35, 0.15])
    assigned["email"] = [f"person{number}@example.com" for number in range(count)]
    users = assigned[["user_id"]].assign(
        plan=rng.choice(["free", "team", "firm"], count),
        manager=rng.choice([f"{name}@example.com" for name in "abcd"], count),
    )
    accounts = assigned[["account_id"]].drop_duplicates()
    accounts["tier"] = rng.choice(["gold", "silver", "bronze"], len(accounts))
    dropped = accounts.query("tier == 'gold'").sample(frac=0.9, random_state=0).account_id

    def is_lost(rows, name, share, where=True):
        treated = assigned.query("experiment_id == @name and variant == 'treatment'").user_id
        return rows.user_id.isin(treated) & where & (rng.random(len(rows)) < share)

    def since(time, times):
        return times.dt.tz_localize(None) >= time

    is_safari = assigned.browser == "safari"
    lost_users = (
        is_lost(assigned, "safari", 0.9, is_safari & since(BROKE_AT, assigned.assigned_at))
        | is_lost(assigned, "free_plan", 0.7, users.plan == "free")
        | is_lost(assigned, "one_manager", 0.9, users.manager == "b@example.com")
        | is_lost(assigned, "anywhere", 0.2)
        | is_lost(assigned, "ramp", 0.75, ~since(RAMPED_AT, assigned.assigned_at))  # as planned
        | is_lost(assigned, "ramp", 0.7, is_safari)
        | is_lost(assigned, "teams", 1, assigned.account_id.isin(dropped))
    )
    on_safari, name = events.user_id.isin(assigned.user_id[is_safari]), events.event_name
    lost_events = (
        is_lost(events, "clicks", 0.3, (name == "click") & since(BROKE_AT, events.occurred_at))
        | is_lost(events, "purchases", 0.9, (name == "purchase") & on_safari)
        | is_lost(events, "triggered", 1, on_safari)
    )
    kept = {"assignments": assigned[~lost_users], "events": events[~lost_events]}
    return kept | {"users": users, "accounts": accounts}


def definitions():
    experiments = {
        name: experiment(primary="clicks_per_user", **DESIGNS.get(name, {}))
        for name in (*SIZES, "clicks", "purchases")
    }
    return {"settings": {"paired_events": [PAIR]}, "experiments": experiments}
