"""28-day plans that may stop early, from raw orders through one run of the pipeline.

    python -m benchmarks.stopping.simulated [--nulls N] [--gains N]

Each experiment has fresh users, who arrive at a slowing pace and order at their own rates:
within an hour for `conversion`, and else until the end. Its
`mde` is the one for which 28 days are the longest run, without covariates. The fixed test runs
until it has the information for 80% power, going by experiments that are too small to stop.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
import typer
import yaml
from scipy.optimize import brentq

from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline
from twyman.stats.spending import Rule

USERS, DAYS, DAILY_RATE, PROBES = 1000, 28, 0.05, 10
START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
RULE, PROBE_MDE = Rule.of(0.05, 0.8, 2, 1.0, 7, DAYS), 0.001
METRICS = {
    "conversion": {"type": "proportion", "of": "sales"},
    "orders": {"type": "count", "of": "sales"},
    "ever_ordered": {"type": "proportion", "of": "sales"},
}


def arrivals(rng: np.random.Generator, metrics: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each user's day of entry, days in which to order, and expected orders."""
    entered, is_prompt = DAYS * rng.random(len(metrics)) ** 1.5, metrics == "conversion"
    expected = np.where(is_prompt, 0.4, DAILY_RATE * (DAYS - entered))
    days = np.where(is_prompt, 1 / 24, DAYS - entered)
    return entered, days, expected * rng.gamma(2, 0.5, len(metrics))


def design(metric: str) -> tuple[float, float]:
    """The `mde`, and the factor on the rate of orders that gives it."""
    expected = arrivals(np.random.default_rng(0), np.full(200_000, metric))[2]

    def moments(factor: float) -> tuple[float, float]:
        if metric == "orders":
            return factor * expected.mean(), factor * expected.mean() + factor**2 * expected.var()
        share = 1 - np.exp(-factor * expected).mean()
        return share, share * (1 - share)

    def score(factor: float) -> float:
        (before, noise), (after, more_noise) = moments(1), moments(factor)
        return (after - before) / np.sqrt((noise + more_noise) / (USERS / 2))

    factor = brentq(lambda factor: score(factor) - RULE.drift, 1, 5)
    return moments(factor)[0] / moments(1)[0] - 1, factor


def write(folder: Path, plans: pd.DataFrame) -> None:
    rng, users = np.random.default_rng(1), np.arange(len(plans) * USERS)
    entered, days, expected = arrivals(rng, plans.metric.to_numpy().repeat(USERS))
    is_treated = rng.random(len(users)) < 0.5
    factors = np.where(is_treated, plans.factor.to_numpy().repeat(USERS), 1)
    buyers = users.repeat(rng.poisson(expected * factors))
    times = START + pd.to_timedelta(entered[buyers] + rng.uniform(0, days[buyers]), "D")
    pd.DataFrame({"user_id": buyers, "occurred_at": times}).to_parquet(folder / "sales.parquet")
    assigned = pd.DataFrame({"user_id": users, "experiment_id": plans.index.repeat(USERS)})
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


def study(nulls: int, gains: int) -> pd.DataFrame:
    rows, designs = [], {metric: design(metric) for metric in METRICS}
    for metric, (mde, factor) in designs.items():
        for effect, own, count in (("none", 1, nulls), ("mde", factor, gains)):
            rows += [(metric, effect, own, mde, False)] * count
            rows += [(metric, effect, own, PROBE_MDE, True)] * PROBES * (effect == "mde")
    plans = pd.DataFrame(rows, columns=["metric", "effect", "factor", "mde", "is_probe"])
    plans.index = "test_" + plans.index.astype(str)
    with TemporaryDirectory() as scratch:
        write(Path(scratch), plans)
        as_of = (START + DAYS * DAY).isoformat()
        run_pipeline(options := RunOptions(Path(scratch, "twyman.yml"), Path(scratch), as_of))
        with duckdb.connect(options.results_path, read_only=True) as results:
            ended, daily, lifts = (
                results.sql(f"from experiment_{name}").df().set_index("experiment_id")
                for name in ("programme", "daily", "results")
            )
    runs = plans.join(ended[["decision", "elapsed_days"]])
    runs = runs.join(lifts[["lift", "lift_low", "lift_high"]])
    for metric, (mde, _) in designs.items():
        probes = runs.index[runs.is_probe & (runs.metric == metric)]
        shares = daily.loc[probes].groupby("day").information_share.mean().dropna()
        needed = (PROBE_MDE / mde) ** 2 / RULE.inflation
        runs.loc[runs.metric == metric, "fixed"] = np.interp(needed, shares, range(7, DAYS + 1))
    runs = runs[~runs.is_probe]
    truth = runs.mde.where(runs.effect == "mde", 0)
    figures = {
        "shipped": runs.decision == "ship",
        "days": runs.elapsed_days,
        "fixed_days": runs.fixed,
        "length": runs.elapsed_days / runs.fixed,
        "user_days": (runs.elapsed_days / runs.fixed) ** (1 + 1 / 1.5),
        "lift_over_truth": runs.lift > truth,
        "covered": truth.between(runs.lift_low, runs.lift_high),
    }
    return pd.DataFrame(figures).groupby([runs.metric, runs.effect]).mean()


def main(nulls: int = 130, gains: int = 40) -> None:
    print(study(nulls, gains).round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
