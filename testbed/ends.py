"""A/A tests that are looked at every day and stopped once significant, through the pipeline."""

from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import yaml

from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline
from twyman.simulate import simulate_shop
from twyman.simulate.design import Shop

START, DAYS = pd.Timestamp("2026-03-02"), 28
BATCH = 250  # each experiment is checked for interactions with all the others of its run
METRICS = ["clicks_per_user", "click_through_rate", "load_time_p75"]
# Only the primary metric and guardrails have daily series.
PLAN = {"start": f"{START:%Y-%m-%d}", "control": "a", "variants": {"a": 1, "b": 1}}
PLAN |= {"primary": METRICS[0], "guardrails": dict.fromkeys(METRICS[1:], "50%")}


def stopped_when_significant(folder: Path, splits: int, users: int = 1000) -> pd.DataFrame:
    """Each metric's false positives, for teams that watch its daily series for four weeks.

    A third of the splits have an `mde` within reach, which tunes their sequence.
    """
    traffic = simulate_shop(users, shop=Shop(days=DAYS), seed=1)
    traffic.write(folder)
    rows = traffic.assignments.select(["user_id", "assigned_at"]).to_pandas()
    rows = rows.merge(pd.DataFrame({"experiment_id": map(str, range(splits))}), how="cross")
    rows["variant"] = np.random.default_rng(2).choice(["a", "b"], len(rows))
    plans = {str(n): PLAN | ({} if n % 3 else {"mde": "30%"}) for n in range(splits)}
    runs = [
        _run(folder / f"open_{n}", rows[rows.experiment_id.isin(some)], {k: plans[k] for k in some})
        for n, some in enumerate(list(plans)[at : at + BATCH] for at in range(0, splits, BATCH))
    ]
    daily, last = map(pd.concat, zip(*runs, strict=True))

    crossed = daily[(daily.sequential_low > 0) | (daily.sequential_high < 0)]
    stops = crossed.groupby(["experiment_id", "metric"]).day.min() + pd.Timedelta(days=1)
    at_the_end = last[last.p_value < 0.05].set_index(["experiment_id", "metric"]).index
    rejections = {
        "crossed on any day": stops.index,
        "and is significant once stopped there": _confirmed(folder, rows, plans, stops),
        "one look at the end": at_the_end,
        "crossed, or passed one look at the end": stops.index.union(at_the_end),
    }
    counts = {
        how: found.get_level_values("metric").value_counts() for how, found in rejections.items()
    }
    return pd.DataFrame(counts).reindex(METRICS).fillna(0) / splits


def _confirmed(folder: Path, rows: pd.DataFrame, plans: dict, stops: pd.Series) -> pd.Index:
    """Runs each split that crossed with `stopped` set, and that metric as its primary."""
    if stops.empty:
        return stops.index
    cases = stops.reset_index().assign(name=lambda case: case.experiment_id + "_" + case.metric)
    stopped = {
        case.name: plans[case.experiment_id]
        | {"stopped": f"{case.day:%Y-%m-%d}", "primary": case.metric, "guardrails": {}}
        for case in cases.itertuples()
    }
    copies = rows.merge(cases[["experiment_id", "name"]]).drop(columns="experiment_id")
    _, results = _run(folder / "stopped", copies.rename(columns={"name": "experiment_id"}), stopped)
    return stops.index[cases.name.isin(results[results.is_significant].experiment_id)]


def _run(out: Path, rows: pd.DataFrame, plans: dict[str, Any]) -> list[pd.DataFrame]:
    rows.to_parquet(out.with_name("splits.parquet"))
    sources = {"events": {"path": "events.parquet"}, "assignments": {"path": "splits.parquet"}}
    config = out.with_name("twyman.yml")
    config.write_text(yaml.safe_dump({"sources": sources, "experiments": plans}))
    options = RunOptions(config=config, out=out, as_of=f"{START + pd.Timedelta(days=DAYS)}")
    run_pipeline(options)
    with duckdb.connect(options.results_path, read_only=True) as results:
        queries = ("experiment_daily", "experiment_results where is_deciding")
        return [results.sql(f"from {query}").df() for query in queries]
