"""People with several devices, whose orders name only their account."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from testbed.aa import _rates, _run

START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
PLAN = {"start": "2026-03-02", "days": 14, "unit": "anonymous_id"}
METRICS = {
    "orders": {"type": "count", "of": "sales"},
    "price": {"type": "average", "of": "sales", "value": "price"},
    "median_price": {"type": "quantile", "of": "sales", "value": "price", "p": 0.5},
}


class World(NamedTuple):
    assignments: pd.DataFrame
    events: pd.DataFrame
    sales: pd.DataFrame  # `made_on` is the truth, which no definition maps


def simulate(
    name: str, people: int, seed: int, *, orders: float = 1.0, logins: float = 1.0
) -> World:
    """Variant b multiplies the chance that a visit orders, and that one without an order logs in.

    A third of the people have two devices. Each is assigned at its first visit after the start.
    """
    rng = np.random.default_rng(seed)
    owners = np.r_[np.arange(people), np.arange(people // 3)]
    appetite, taste = rng.gamma(3, 1 / 3, people)[owners], rng.normal(3, 0.5, people)[owners]
    devices = np.repeat(np.arange(len(owners)), rng.poisson(4 * appetite))
    days, is_b = rng.uniform(-14, 14, len(devices)), (rng.random(len(owners)) < 0.5)[devices]
    is_treated = is_b & (days > 0)
    buys = rng.random(len(days)) < 0.25 * np.where(is_treated, orders, 1)
    logs_in = buys | (rng.random(len(days)) < 0.2 * np.where(is_treated, logins, 1))
    visits = pd.DataFrame({"occurred_at": days_in(days), "event_name": "visit"})
    visits["anonymous_id"] = [f"{name} device {n}" for n in devices]
    accounts = pd.Series([f"{name} account {n}" for n in owners[devices]])

    def later(minutes: int) -> pd.DataFrame:
        at = visits.occurred_at + pd.Timedelta(minutes=minutes)
        return visits.assign(user_id=accounts, occurred_at=at, event_name="login")

    entries = visits.assign(experiment_id=name, variant=np.where(is_b, "b", "a"))[days > 0]
    entries = entries.sort_values("occurred_at").drop_duplicates("anonymous_id")
    sales = later(3).assign(price=rng.lognormal(taste[devices], 0.5))[buys]
    return World(
        entries.drop(columns="event_name").rename(columns={"occurred_at": "assigned_at"}),
        pd.concat([visits, later(1)[logs_in]]),
        sales.drop(columns="event_name").rename(columns={"anonymous_id": "made_on"}),
    )


def days_in(days: np.ndarray) -> pd.DatetimeIndex:
    return START + pd.to_timedelta(days, "D").floor("s")


def joined(*worlds: World) -> World:
    return World(*map(pd.concat, zip(*worlds, strict=True)))


def false_positives(folder: Path, splits: int, people: int = 1000) -> pd.DataFrame:
    """One world in which nothing is tested, with its devices split afresh for each experiment."""
    world = simulate("aa", people, seed=1)
    rows = world.assignments[["anonymous_id", "assigned_at"]]
    rows = rows.merge(pd.DataFrame({"experiment_id": range(splits)}), how="cross")
    rows["variant"] = np.random.default_rng(2).choice(["a", "b"], len(rows))
    results = _results(folder, world._replace(assignments=rows))
    return _rates(results, results.p_value < 0.05)


def planted(folder: Path, worlds: int, people: int = 1000) -> pd.DataFrame:
    """The lift of orders in fresh worlds, where treatment also triples idle logins."""
    truths = {f"world {n}": (0.0, -0.15)[n % 2] for n in range(worlds)}
    every = [
        simulate(name, people, seed, orders=1 + lift, logins=3)
        for seed, (name, lift) in enumerate(truths.items())
    ]
    results = _results(folder, joined(*every)).query("metric == 'orders'")
    truth = results.experiment_id.map(truths).rename("truth")
    results = results.assign(is_covered=(results.lift_low <= truth) & (truth <= results.lift_high))
    return results.groupby(truth).agg(
        worlds=("lift", "count"),
        mean_lift=("lift", "mean"),
        its_error=("lift", "sem"),
        covered=("is_covered", "mean"),
        trusted=("is_trusted", "mean"),
    )


def _results(folder: Path, world: World) -> pd.DataFrame:
    world.events.to_parquet(folder / "events.parquet")
    world.sales.to_parquet(folder / "sales.parquet")
    sources = {name: {"path": f"{name}.parquet"} for name in ("events", "sales")}
    return _run(folder, world.assignments, sources, METRICS, PLAN | {"metrics": list(METRICS)})
