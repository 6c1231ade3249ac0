"""28-day plans that may stop early, from raw orders through one run of the pipeline.

    python -m benchmarks.stopping.simulated [--nulls N] [--gains N]

Each experiment has fresh users, who arrive at a slowing pace and order at their own rates:
within an hour for `conversion`, and else until the end. Its `mde` is the one for which 28 days are
the longest run, without covariates. The fixed test is worked out from the same model of users, and
adjusts for the time left as the pipeline does. `planned` runs until it has 80% power at `mde`, and
`equal` until it has the power that the rule was seen to have.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
import typer
import yaml
from scipy.optimize import brentq
from scipy.special import ndtri

from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline
from twyman.stats.spending import Rule

USERS, DAYS, DAILY_RATE = 1000, 28, 0.05
START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
RULE, CRITICAL = Rule.of(0.05, 0.8, 2, 1.0, 7, DAYS), -ndtri(0.025)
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


def fixed_days(metric: str, power: float) -> tuple[float, float]:
    """For the planned power at `mde`, and for `power` at the true lift, which can fall with time."""
    entered, days, expected = arrivals(np.random.default_rng(0), np.full(200_000, metric))
    (mde, factor), scores = design(metric), []
    for day in range(1, DAYS + 1):
        left = (day - entered)[is_in := entered < day]
        so_far, levels, variance = expected[is_in] * np.minimum(left / days[is_in], 1), [], 0.0
        for rate in (so_far, factor * so_far):
            mean = rate if metric == "orders" else 1 - np.exp(-rate)
            noise = mean if metric == "orders" else mean * (1 - mean)
            variance += noise.mean() + mean.var() - np.cov(mean, left)[0, 1] ** 2 / left.var()
            levels.append(mean.mean())
        error = np.sqrt(variance / (is_in.mean() * USERS / 2))
        scores.append((mde * levels[0] / error, (levels[1] - levels[0]) / error))
    planned, equal = (
        np.interp(CRITICAL + ndtri(wanted), own, range(1, DAYS + 1))
        for wanted, own in zip((0.8, power), np.transpose(scores), strict=True)
    )
    return planned, equal


def write(folder: Path, plans: pd.DataFrame, seed: int) -> None:
    rng, users = np.random.default_rng(seed), np.arange(len(plans) * USERS)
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


def run(plans: pd.DataFrame, seed: int) -> pd.DataFrame:
    with TemporaryDirectory() as scratch:
        write(Path(scratch), plans, seed)
        as_of = (START + DAYS * DAY).isoformat()
        run_pipeline(options := RunOptions(Path(scratch, "twyman.yml"), Path(scratch), as_of))
        with duckdb.connect(options.results_path, read_only=True) as results:
            ended = results.sql(
                "select experiment_id, decision, elapsed_days, results.lift, lift_low, lift_high "
                "from experiment_programme join experiment_results as results using (experiment_id)"
            )
            return plans.join(ended.df().set_index("experiment_id"))


def study(metric: str, nulls: int, gains: int) -> pd.DataFrame:
    mde, factor = design(metric)
    plans = pd.DataFrame({"metric": metric, "mde": mde, "factor": [1] * nulls + [factor] * gains})
    runs = run(plans.rename(index="test_{}".format), seed=1 + list(METRICS).index(metric))
    truth, is_shipped = mde * (runs.factor > 1), runs.decision == "ship"
    planned, equal = fixed_days(metric, is_shipped[truth > 0].mean())
    figures = {
        "shipped": is_shipped,
        "days": runs.elapsed_days,
        "of_planned": runs.elapsed_days / planned,
        "of_equal": runs.elapsed_days / equal,
        "user_days_of_planned": (runs.elapsed_days / planned) ** (1 + 1 / 1.5),
        "lift_over_truth": runs.lift > truth,
        "covered": truth.between(runs.lift_low, runs.lift_high),
    }
    by_effect = pd.DataFrame(figures).groupby(np.where(truth > 0, "mde", "none"))
    return by_effect.agg(["mean", "sem"]).T.unstack()


def main(nulls: int = 500, gains: int = 300) -> None:
    for metric in METRICS:
        print(f"{metric}\n{study(metric, nulls, gains).round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
