"""A/A tests and interval coverage through the whole SQL pipeline.

Each study is one run. Every experiment splits the users afresh, so its test is independent of the
others', given the traffic.
"""

import os
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import yaml
from scipy import stats

from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline
from twyman.simulate import simulate_shop

SPLIT = {"control": "a", "variants": {"a": 1, "b": 1}}
SHOP_METRICS = ["clicks_per_user", "revenue_per_user", "click_through_rate"]
SHOP_METRICS += ["session_success_rate", "load_time_p75"]
WIKIMEDIA_METRICS = ["page_views_per_user", "sessions_per_user", "page_views_per_session"]
# Each column's level, and its distribution in control and in treatment.
TIED = {
    "load_time_rounded_to_100_ms": (0.75, [stats.lognorm(0.6, scale=s) for s in (1100, 1000)]),
    "count": (0.9, [stats.nbinom(2, 2 / (2 + mean)) for mean in (4, 4.5)]),
    "spend_with_70_percent_zeros": (0.7, [stats.lognorm(1, scale=s) for s in (20, 22)]),
}


def simulated_traffic(folder: Path, experiments: int, users: int = 1500) -> pd.DataFrame:
    """False-positive rates on the simulated shop, whose own experiment changes nothing."""
    traffic = simulate_shop(users, seed=1)
    traffic.write(folder)
    exposures = traffic.assignments.select(["user_id", "assigned_at"]).to_pandas()
    plan = {"start": "2026-03-02", "days": 14, "metrics": SHOP_METRICS}
    return _false_positives(folder, {"path": "events.parquet"}, exposures, experiments, plan)


def drawn_twice(folder: Path, experiments: int, users: int = 4000) -> pd.DataFrame:
    """The same at 5/95. The busiest 5% of users are drawn again, as on a second device."""
    rng, traffic = np.random.default_rng(4), simulate_shop(users, seed=1)
    traffic.write(folder)
    first = traffic.assignments.select(["user_id", "assigned_at"]).to_pandas()
    activity = traffic.events["user_id"].to_pandas().value_counts()[first.user_id]
    again = first[first.user_id.isin(activity.nlargest(len(first) // 20).index)]
    draws = pd.concat([first, again.assign(assigned_at=again.assigned_at + pd.Timedelta(hours=1))])
    rows = draws.merge(pd.DataFrame({"experiment_id": range(experiments)}), how="cross")
    rows["variant"] = rng.choice(["a", "b"], len(rows), p=[0.05, 0.95])
    plan = {"start": "2026-03-02", "days": 14, "variants": {"a": 5, "b": 95}}
    plan["metrics"] = ["clicks_per_user", "sessions_per_user", "session_success_rate"]
    results = _run(folder, rows, {"events": {"path": "events.parquet"}}, {}, plan)
    return _rates(results, results.p_value < 0.05)


def wikimedia(folder: Path, experiments: int, file: Path) -> pd.DataFrame:
    """The same for real readers, each exposed at their first page after a week of history."""
    start = "2014-01-14"
    log = pd.read_csv(file, usecols=["uuid", "timestamp"], parse_dates=["timestamp"])
    first = log[log.timestamp >= start].groupby("uuid").timestamp.min()
    exposures = pd.DataFrame({"user_id": first.index, "assigned_at": first.to_numpy()})
    columns = {"user_id": "uuid", "occurred_at": "timestamp", "event_name": {"sql": "'page_view'"}}
    events = {"path": os.path.abspath(file), "columns": columns}
    plan = {"start": start, "days": 9, "metrics": WIKIMEDIA_METRICS}
    return _false_positives(folder, events, exposures, experiments, plan)


def tied_values(folder: Path, experiments: int, users: int = 1000) -> pd.DataFrame:
    """How often a quantile effect's interval holds the truth, with fresh users each time."""
    rng, size = np.random.default_rng(3), experiments * users // 2
    rows = pd.DataFrame({"experiment_id": np.arange(2 * size) % experiments})
    rows["variant"], truths = np.repeat(["a", "b"], size), {}
    for name, (p, arms) in TIED.items():
        rows[name] = np.concatenate([_values(name, arm, rng.random(size)) for arm in arms])
        control, treatment = (_values(name, arm, np.array(p)) for arm in arms)
        truths[name] = treatment - control
    metrics = {
        name: {"type": "quantile", "of": "assignments", "value": name, "p": p}
        for name, (p, _) in TIED.items()
    }
    results = _run(folder, rows, {}, metrics, {})
    truth = results.metric.map(truths)
    return _rates(results, (results.ci_low <= truth) & (truth <= results.ci_high))


def _values(name: str, distribution, levels: np.ndarray) -> np.ndarray:
    """The column's quantile function, which both draws its values and gives its truth."""
    if name.startswith("spend"):
        return distribution.ppf(np.maximum(levels - 0.7, 0) / 0.3)
    return distribution.ppf(levels).round(-2 if name.startswith("load_time") else 0)


def _false_positives(folder, events, exposures, experiments, plan) -> pd.DataFrame:
    rows = exposures.merge(pd.DataFrame({"experiment_id": range(experiments)}), how="cross")
    rows["variant"] = np.random.default_rng(2).choice(["a", "b"], len(rows))
    results = _run(folder, rows, {"events": events}, {}, plan)
    return _rates(results, results.p_value < 0.05)


def _run(folder, assignments, sources, metrics, plan) -> pd.DataFrame:
    assignments.to_parquet(folder / "splits.parquet")
    definitions = {
        "sources": sources | {"assignments": {"path": "splits.parquet"}},
        "metrics": metrics,
        "experiments": dict.fromkeys(map(str, assignments.experiment_id.unique()), SPLIT | plan),
    }
    options = RunOptions(config=folder / "twyman.yml", out=folder / "out")
    (folder / "twyman.yml").write_text(yaml.safe_dump(definitions))
    run_pipeline(options)
    with duckdb.connect(options.results_path, read_only=True) as results:
        return results.sql("from experiment_results").df()


def _rates(results: pd.DataFrame, happened: pd.Series) -> pd.DataFrame:
    groups = results.assign(happened=happened).groupby(["metric", "aggregation"])
    return groups.agg(estimates=("p_value", "count"), rate=("happened", "mean"))
