"""Time the array functions beside tea-tasting, on the same rows in the same process.

python -m benchmarks.python_api
"""

import argparse
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import tea_tasting as tt

import twyman
from testbed.calibration.designs import udemy_arrays

LEVEL = 0.75


def best_seconds(call: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(call, number=1, repeat=repeats))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.python_api", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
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
    print(f"| {options.rows:,} rows | Twyman | tea-tasting {tt.__version__} | Ratio |")
    print("|---|--:|--:|--:|")
    for name, (call, theirs) in comparisons.items():
        ours = best_seconds(call, options.repeats)
        print(f"| {name} | {1e3 * ours:,.1f} ms | {1e3 * theirs:,.1f} ms | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
