"""Simulated ramps, accounts and switchbacks, and their error rates through the whole pipeline."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import yaml

from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline

START, DAYS = pd.Timestamp("2026-03-02"), 21
RAMP = (0.05, 0.2, 0.5)  # treatment's share in each week
SLOT_MINUTES, WASHOUT_MINUTES = 120, 15
METRICS = {
    "visits": {"type": "count", "of": "observations"},
    "spend": {"type": "sum", "of": "observations", "value": "value"},
    "spend_per_visit": {"type": "ratio", "numerator": "spend", "denominator": "visits"},
    "load_p75": {"type": "quantile", "of": "observations", "value": "load_time_ms", "p": 0.75},
}
JUDGED = ["visits", "spend_per_visit", "load_p75"]
PLAN = {"start": str(START.date()), "days": DAYS, "control": "a", "variants": {"a": 1, "b": 1}}
RAMPED = {
    "variants": {"a": 95, "b": 5},
    "phases": [
        {"start": "2026-03-09", "variants": {"a": 80, "b": 20}},
        {"start": "2026-03-16", "variants": {"a": 50, "b": 50}},
    ],
}
SWITCHED = {
    "switchback": {"by": "city", "minutes": SLOT_MINUTES, "washout_minutes": WASHOUT_MINUTES}
}


class World(NamedTuple):
    """`events` are as they would be without treatment. Each has the `key` of a row of `draws`."""

    events: pd.DataFrame
    draws: pd.DataFrame  # the assignments, without variants
    draw: Callable[[np.random.Generator], np.ndarray]  # whether each row of `draws` is treated
    plan: dict

    def assignments(self, treated: np.ndarray, experiment_id: str) -> pd.DataFrame:
        variants = np.where(treated, "b", "a")
        return self.draws.assign(variant=variants, experiment_id=experiment_id)

    def observed(self, treated: np.ndarray | None = None, lift: float = 0.0) -> pd.DataFrame:
        """Treatment multiplies spend and load times."""
        events = self.events.drop(columns="key")
        if treated is not None:
            keys = self.events.key.to_numpy()
            is_after = events.occurred_at.to_numpy() >= self.draws.assigned_at.to_numpy()[keys]
            events[["value", "load_time_ms"]] *= 1 + lift * (treated[keys] & is_after)[:, None]
        return events


def _at(days: np.ndarray) -> pd.DatetimeIndex:
    return START + pd.to_timedelta(np.round(days * 86400), unit="s")


def _rows(rng, user_ids, days, keys, level) -> pd.DataFrame:
    """`level` is what a row shares with others, on the log scale."""
    rows = {"user_id": user_ids, "occurred_at": _at(days), "event_name": "visit", "key": keys}
    rows["value"] = np.round(10 * np.exp(level + rng.normal(0, 0.6, len(days))), 2)
    rows["load_time_ms"] = np.round(800 * np.exp(level / 2 + rng.normal(0, 0.4, len(days))), 1)
    return pd.DataFrame(rows)


def accounts(rng, name: str, count: int, size: float = 10, ramp: bool = False) -> World:
    """Accounts of lognormal sizes, whose users are alike. With a size of 1 they are just users.

    In a ramp they arrive over all three weeks, and later ones spend more and wait longer.
    """
    sizes = np.ceil(rng.lognormal(np.log(size) - 0.5, 1, count)) if size > 1 else np.ones(count)
    account = np.repeat(np.arange(count), sizes.astype(int))
    arrivals = rng.uniform(0, DAYS if ramp else 1, count)
    busy, rich = rng.normal(0, 0.3, (2, count))[:, account] + rng.normal(0, 0.4, (2, len(account)))
    rich += arrivals[account] / DAYS / 2
    owners = np.repeat(np.arange(len(account)), rng.poisson(8 * np.exp(busy)))
    ids = np.char.add(f"{name}-", np.arange(len(account)).astype(str))
    events = _rows(rng, ids[owners], rng.uniform(-14, DAYS, len(owners)), owners, rich[owners])
    draws = pd.DataFrame({"user_id": ids, "assigned_at": _at(arrivals[account])})
    plan = PLAN | (RAMPED if ramp else {})
    if size > 1:
        draws["account_id"], plan["unit"] = (
            np.char.add(f"{name}-", account.astype(str)),
            "account_id",
        )

    def draw(rng: np.random.Generator) -> np.ndarray:
        if ramp:
            return (rng.random(count) < np.take(RAMP, (arrivals // 7).astype(int)))[account]
        return (rng.permutation(count) % 2 == 1)[account]

    return World(events, draws, draw, plan)


def cities(rng, name: str, count: int = 3, rides: float = 8) -> World:
    """Cities of unequal sizes, with a daily cycle and spells of busy or dear hours."""
    slots = DAYS * 24 * 60 // SLOT_MINUTES
    city, starts = (
        np.repeat(np.arange(count), slots),
        np.tile(np.arange(slots), count) * DAYS / slots,
    )
    spells = [np.convolve(rng.normal(0, 0.08, len(city) + 5), np.ones(6), "valid") for _ in "12"]
    cycle = np.sin(2 * np.pi * starts)
    keys = np.repeat(
        np.arange(len(city)), rng.poisson(rides * np.exp(city / 2 + cycle + spells[0]))
    )
    days = starts[keys] + rng.uniform(0, 0.999 * DAYS / slots, len(keys))
    ids = np.char.add(f"{name}-", rng.integers(0, 2000, len(keys)).astype(str))
    names = np.char.add(f"{name}-", city.astype(str))
    events = _rows(rng, ids, days, keys, (city / 3 + cycle / 4 + spells[1])[keys])
    draws = pd.DataFrame({"city": names, "assigned_at": _at(starts)})
    return World(
        events.assign(city=names[keys]), draws, lambda r: r.random(len(city)) < 0.5, PLAN | SWITCHED
    )


DESIGNS: dict[str, Callable[[np.random.Generator, str], World]] = {
    "10 accounts": lambda rng, name: accounts(rng, name, 10, 40),
    "30 accounts": lambda rng, name: accounts(rng, name, 30, 20),
    "300 accounts": lambda rng, name: accounts(rng, name, 300, 6),
    "Ramp": lambda rng, name: accounts(rng, name, 3000, 1, ramp=True),
    "Ramp by account": lambda rng, name: accounts(rng, name, 600, 4, ramp=True),
    "Switchback": cities,
}


def study(folder: Path, design: str, worlds: int, splits: int, lift: float = 0.0) -> pd.DataFrame:
    """The results of that many splits of each world. With a lift, there can be only one of each."""
    rng, events, assignments, experiments = np.random.default_rng(7), [], [], {}
    for number in range(worlds):
        world = DESIGNS[design](rng, f"w{number}")
        for split in range(splits):
            treated, name = world.draw(rng), f"w{number}s{split}"
            assignments.append(world.assignments(treated, name))
            experiments[name] = world.plan | {"metrics": JUDGED}
        events.append(world.observed(treated if lift else None, lift))
    pd.concat(events).to_parquet(folder / "events.parquet", index=False)
    pd.concat(assignments).to_parquet(folder / "assignments.parquet", index=False)
    sources = {name: {"path": f"{name}.parquet"} for name in ("events", "assignments")}
    options = RunOptions(config=folder / "twyman.yml", out=folder / "out")
    definitions = {"sources": sources, "metrics": METRICS, "experiments": experiments}
    (folder / "twyman.yml").write_text(yaml.safe_dump(definitions))
    run_pipeline(options)
    with duckdb.connect(options.results_path, read_only=True) as results:
        return results.sql("from experiment_results").df()
