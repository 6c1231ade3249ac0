"""Time the Python functions beside tea-tasting, in CPU seconds, on the same rows in one process.

python -m benchmarks.python_api
"""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import tea_tasting as tt

import twyman
from testbed.calibration.designs import udemy_arrays

LEVEL = 0.75


def best_seconds(call: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=repeats))


def time_analyze(users: int, repeats: int) -> None:
    """Ten means with a covariate each. Twyman adjusts each by all ten, and runs its checks."""
    rng = np.random.default_rng(0)
    before = {f"before_{letter}": rng.exponential(size=users) for letter in "abcdefghij"}
    during = {name[-1]: x + rng.exponential(size=users) for name, x in before.items()}
    table = pa.table({"variant": rng.integers(2, size=users)} | before | during)
    options = {"metrics": list(during), "covariates": list(before), "weights": {0: 1, 1: 1}}
    ours = partial(twyman.analyze, variant="variant", control=0, **options)
    theirs = tt.Experiment({name: tt.Mean(name, f"before_{name}") for name in during}).analyze
    ours(table[:1000])  # imports
    _header(f"{users:,} users")
    for name, convert in (
        ("Arrow", pa.table),
        ("pandas", pa.Table.to_pandas),
        ("Polars", pl.from_arrow),
    ):
        frame = convert(table)
        seconds = (best_seconds(partial(analyze, frame), repeats) for analyze in (ours, theirs))
        _row(f"Ten means with covariates, {name}", *seconds)


def _header(size: str) -> None:
    print(f"| {size} | Twyman | tea-tasting {tt.__version__} | Ratio |\n|---|--:|--:|--:|")


def _row(name: str, ours: float, theirs: float) -> None:
    print(f"| {name} | {1e3 * ours:,.1f} ms | {1e3 * theirs:,.1f} ms | {theirs / ours:.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.python_api", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--users", type=int, default=5_000_000, help="for twyman.analyze")
    parser.add_argument("--resamples", type=int, default=1_000)
    parser.add_argument("--repeats", type=int, default=5, help="the bootstrap runs only once")
    options = parser.parse_args()

    y, arm, x = udemy_arrays(np.random.default_rng(0), options.rows)
    table = pa.table({"y": y, "x": x, "variant": arm})

    def peer(metric: tt.metrics.MetricBase, repeats: int) -> float:
        return best_seconds(partial(metric.analyze, table, 0, 1, "variant"), repeats)

    # tea-tasting cannot adjust a quantile, so both of ours face its plain bootstrap.
    bootstrap = peer(tt.Quantile("y", LEVEL, n_resamples=options.resamples), 1)
    comparisons = {
        "Quantile": (partial(twyman.quantile_effect, y, arm, LEVEL), bootstrap),
        "Quantile, one covariate": (partial(twyman.quantile_effect, y, arm, LEVEL, x), bootstrap),
        "Mean, one covariate": (
            partial(twyman.mean_effect, y, arm, covariates=x),
            peer(tt.Mean("y", "x"), options.repeats),
        ),
    }
    _header(f"{options.rows:,} rows")
    for name, (call, theirs) in comparisons.items():
        _row(name, best_seconds(call, options.repeats), theirs)
    print()
    time_analyze(options.users, options.repeats)


if __name__ == "__main__":
    main()
