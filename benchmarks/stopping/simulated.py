"""28-day plans that may stop early, from raw orders through the pipeline.

    python -m benchmarks.stopping.simulated [--users N] [--nulls N] [--gains N] [--only METRIC]

Each experiment has fresh users, from `benchmarks.stopping.model`, which also gives the fixed tests.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
import typer
import yaml

from benchmarks.stopping.model import DAYS, USERS, arrivals, design, expected, user_days
from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline

START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
BATCH = 200  # experiments in one run
METRICS = {
    "conversion": {"type": "proportion", "of": "sales"},
    "orders": {"type": "count", "of": "sales"},
    "ever_ordered": {"type": "proportion", "of": "sales"},
}


def write(folder: Path, plans: pd.DataFrame, size: int, seed: list[int]) -> None:
    rng, users = np.random.default_rng(seed), np.arange(len(plans) * size)
    entered, days, orders = arrivals(rng, plans.metric.iloc[0], len(users))
    is_treated = rng.random(len(users)) < 0.5
    factors = np.where(is_treated, plans.factor.to_numpy().repeat(size), 1)
    buyers = users.repeat(rng.poisson(orders * factors))
    times = START + pd.to_timedelta(entered[buyers] + rng.uniform(0, days[buyers]), "D")
    pd.DataFrame({"user_id": buyers, "occurred_at": times}).to_parquet(folder / "sales.parquet")
    assigned = pd.DataFrame({"user_id": users, "experiment_id": plans.index.repeat(size)})
    assigned["variant"] = np.where(is_treated, "b", "a")
    assigned["assigned_at"] = START + pd.to_timedelta(entered, "D")
    assigned.to_parquet(folder / "assignments.parquet")
    usual = {"start": str(START), "days": DAYS, "control": "a", "variants": {"a": 1, "b": 1}}
    usual |= {"early_stopping": True, "metrics": []}
    definitions = {
        "sources": {name: {"path": f"{name}.parquet"} for name in ("sales", "assignments")},
        "metrics": METRICS,
        "experiments": {
            plan.Index: usual | {"primary": plan.metric, "mde": f"{plan.mde:.4%}"}
            for plan in plans.itertuples()
        },
    }
    (folder / "twyman.yml").write_text(yaml.safe_dump(definitions))


def run(plans: pd.DataFrame, size: int, seed: list[int]) -> pd.DataFrame:
    with TemporaryDirectory() as scratch:
        write(Path(scratch), plans, size, seed)
        as_of = (START + DAYS * DAY).isoformat()
        run_pipeline(options := RunOptions(Path(scratch, "twyman.yml"), Path(scratch), as_of))
        with duckdb.connect(options.results_path, read_only=True) as results:
            ended = results.sql(
                "select experiment_id, decision, elapsed_days, results.lift, lift_low, lift_high "
                "from experiment_programme join experiment_results as results using (experiment_id)"
            )
            return plans.join(ended.df().set_index("experiment_id"))


def study(metric: str, users: int, nulls: int, gains: int) -> pd.DataFrame:
    mde, factor = design(metric, users)
    plans = pd.DataFrame({"metric": metric, "mde": mde, "factor": [1] * nulls + [factor] * gains})
    plans, kind = plans.rename(index="test_{}".format), list(METRICS).index(metric)
    firsts = range(0, len(plans), BATCH)
    runs = pd.concat(run(plans[n : n + BATCH], users, [kind, users, n]) for n in firsts)
    assert runs.decision.notna().all(), "an experiment did not end"
    truth, model = mde * (runs.factor > 1), expected(metric, users)
    figures = {
        "shipped": runs.decision == "ship",
        "untrustworthy": runs.decision == "untrustworthy",
        "days": runs.elapsed_days,
        "of_planned": runs.elapsed_days / model.fixed_as_planned,
        "of_equal": runs.elapsed_days / model.fixed_of_equal_power,
        "user_days_of_equal": user_days(runs.elapsed_days / model.fixed_of_equal_power),
        "lift_over_truth": runs.lift > truth,
        "covered": truth.between(runs.lift_low, runs.lift_high),
    }
    by_effect = pd.DataFrame(figures).groupby(np.where(truth > 0, "mde", "none"))
    return by_effect.agg(["mean", "sem"]).T.unstack()


def main(users: int = USERS, nulls: int = 1000, gains: int = 400, only: str = "") -> None:
    for metric in [only] if only else METRICS:
        print(f"{metric}\n{study(metric, users, nulls, gains).round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
