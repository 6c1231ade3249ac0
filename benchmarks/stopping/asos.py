"""Replays the ASOS Digital Experiments under the stopping rule, and shrinks their first halves.

    python -m benchmarks.stopping.asos asos_digital_experiments_dataset.csv

The file has no plans. So each series is given the `mde` that a fixed test of its length could
detect with 80% power, and looks once a day from day 7, but no longer than it really ran.
"""

import numpy as np
import pandas as pd
import typer
from scipy.special import ndtri

from twyman.stats.shrinkage import shrink
from twyman.stats.spending import Rule

ALPHA, POWER, MIN_DAYS = 0.05, 0.8, 7
SERIES = ["experiment_id", "variant_id", "metric_id"]


def read(path: str) -> pd.DataFrame:
    rows = pd.read_csv(path, dtype={"experiment_id": str}).dropna()
    rows = rows.sort_values("time_since_start").query("mean_c > 0 and variance_c > 0")
    error = np.sqrt(rows.variance_c / rows.count_c + rows.variance_t / rows.count_t)
    rows = rows.assign(lift=rows.mean_t / rows.mean_c - 1, error=error / rows.mean_c)
    rows["day"] = np.ceil(rows.time_since_start.round(6))
    return rows.drop_duplicates([*SERIES, "day"], keep="last")


def replay(series: pd.DataFrame) -> pd.Series:
    looks, last = series[series.day >= MIN_DAYS], series.iloc[-1]
    critical = -ndtri(ALPHA / 2)
    rule = Rule.of(ALPHA, POWER, 2, (critical + ndtri(POWER)) * last.error, MIN_DAYS, last.day)
    gates = rule.gates(zip(looks.day, looks.error**-2, strict=True))
    for look, gate in zip(looks.itertuples(), gates, strict=True):
        score = look.lift / look.error
        if not gate.low <= score < gate.high:
            break
    ships = {"ships": score >= gate.high, "ships_at_end": last.lift / last.error > critical}
    return pd.Series({"days": last.day, "stopped": look.day} | ships)


def halves(series: pd.DataFrame) -> pd.Series:
    """The second half's lift is what the final one adds to the first, weighted by information."""
    last = series.iloc[-1]
    shares = (last.error / series.error) ** 2
    first, share = series.loc[middle := (shares - 0.5).abs().idxmin()], shares[middle]
    second = (last.lift - share * first.lift) / (1 - share) if 0.3 < share < 0.7 else np.nan
    return pd.Series({"first": first.lift, "error": first.error, "second": second})


def main(path: str) -> None:
    rows = read(path)
    long_enough = rows[rows.groupby(SERIES).day.transform("max") > MIN_DAYS]
    runs = long_enough.groupby(SERIES).apply(replay).infer_objects()
    early = runs[runs.stopped < runs.days]
    print(f"{len(runs)} series of {long_enough.experiment_id.nunique()} experiments")
    print(f"Days: {runs.stopped.sum():.0f} of {runs.days.sum():.0f}", end="; ")
    print(f"{1 - runs.stopped.sum() / runs.days.sum():.1%} saved")
    print(f"Stopped early: {len(early)}; differing: {(early.ships != early.ships_at_end).sum()}")
    print(pd.crosstab([runs.stopped.lt(runs.days).rename("early"), runs.ships], runs.ships_at_end))

    split = rows.groupby(SERIES).apply(halves).dropna()
    for _, own in split.groupby("metric_id"):
        split.loc[own.index, "shrunk"] = shrink(own["first"], own.error)
    misses = split[["first", "shrunk"]].sub(split.second, axis=0) ** 2
    totals = misses.groupby("metric_id").sum()
    totals.loc["all"] = totals.sum()
    print(f"\nSquared error for the second half, shrunk over raw, in {len(split)} series")
    print((totals.shrunk / totals["first"]).round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
