"""One project with every design, and the ways in which each goes wrong."""

import numpy as np
import pandas as pd

from testbed.designs import DAYS, JUDGED, METRICS, PLAN, RAMPED, START, accounts, cities
from tests.harness import Project

END, MOVE = START + pd.Timedelta(days=DAYS), START + pd.Timedelta(days=14)
JUDGING = {"primary": "spend_per_visit", "guardrails": {"visits": 0.5}, "metrics": JUDGED}


def build(folder, only=None):
    """The project, and its sources as frames."""
    rng, events, assignments, experiments = np.random.default_rng(5), [], [], {}

    def add(name, world, treated, plan=None, **changes):
        if only is None or name in only:
            assignments.append(world.assignments(treated, name))
            experiments[name] = (plan or world.plan) | JUDGING | changes

    ramp = accounts(rng, "r", 4000, 1, ramp=True)
    treated, is_last = ramp.draw(rng), (ramp.draws.assigned_at >= MOVE).to_numpy()
    events.append(ramp.observed())
    add("ramp", ramp, treated)
    add("ramp_unsaid", ramp, treated, PLAN, variants=["a", "b"])
    add("ramp_overall", ramp, treated, PLAN, variants={"a": 75, "b": 25})
    second, third = RAMPED["phases"]
    add("ramp_misstated", ramp, treated, phases=[second | {"variants": {"a": 7, "b": 3}}, third])
    add("ramp_to_all", ramp, treated | is_last, phases=[second, third | {"variants": {"b": 1}}])
    add("ramp_moving", ramp, treated)
    if "ramp_moving" in experiments:
        moved = assignments[-1][~is_last & ~treated & (rng.random(len(treated)) < 0.3)]
        assignments.append(moved.assign(variant="b", assigned_at=MOVE + pd.Timedelta(hours=5)))

    users = accounts(rng, "u", 1500, 1)
    treated = users.draw(rng)
    events.append(users.observed())
    add("plain", users, treated)
    add("one_phase", users, treated, phases=[{"start": "2026-03-20"}])
    add("one_each", users, treated, unit="account_id")

    few = accounts(rng, "f", 30, 30)
    treated = few.draw(rng)
    events.append(few.observed().merge(few.draws[["user_id", "account_id"]]))
    add("accounts", few, treated)
    add("accounts_unsaid", few, treated, PLAN)
    add("accounts_wrongly", few, rng.random(len(treated)) < 0.5)
    add("accounts_alone", few, treated)
    if "accounts_alone" in experiments:
        assignments[-1] = assignments[-1].drop(columns="user_id").drop_duplicates()

    many = accounts(rng, "m", 1200, 4, ramp=True)
    treated = many.draw(rng)
    events.append(many.observed(treated, 0.2).assign(value=many.events.value))
    add("everything", many, treated, trigger={"where": "value > 10"}, segments=["tier"])
    members = pd.concat([few.draws, many.draws])[["user_id", "account_id"]]
    tiers = members[["account_id"]].drop_duplicates()
    tiers["tier"] = rng.choice(["gold", "free"], len(tiers))

    town = cities(rng, "c")
    treated, hours = town.draw(rng), (town.draws.assigned_at - START) // pd.Timedelta(hours=2)
    events.append(town.observed(treated, 0.2))
    add("switchback", town, treated, metrics=[*JUDGED, "riders"])
    add("alternating", town, (hours % 2 == 1).to_numpy())
    add("together", town, rng.random(hours.max() + 1)[hours] < 0.5)
    add("misspelt", town._replace(draws=town.draws.replace("c-1", "C-1")), treated)
    slow = cities(rng, "s")
    treated = slow.draw(rng)
    events.append(slow.observed(treated | np.roll(treated, 1), 0.4))
    add("lingering", slow, treated)

    raw = {"events": pd.concat(events), "assignments": pd.concat(assignments)}
    raw |= {"users": members, "accounts": tiers}
    riders = {"type": "count_distinct", "of": "observations", "value": "user_id"}
    plan = {"metric": "spend_per_visit", "mde": 0.05}
    project = Project(folder).write(**raw)
    project.define(
        metrics=METRICS | {"riders": riders},
        experiments=experiments,
        plans={"by_user": plan, "by_account": plan | {"unit": "account_id"}},
    )
    return project, raw
