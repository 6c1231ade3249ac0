"""False positives and bias of ramps, accounts and switchbacks, through the whole pipeline.

python -m benchmarks.designs [--splits 1000] [--planted 100] [DESIGN ...]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from testbed.designs import DESIGNS, JUDGED, study

LIFT, SPLITS_OF_A_WORLD = 0.1, 10


def _study(design: str, worlds: int, splits: int, lift: float = 0.0) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        return study(Path(folder), design, worlds, splits, lift)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--splits", type=int, default=1000)
    parser.add_argument("--planted", type=int, default=200, help="worlds with a 10%% lift")
    arguments = parser.parse_args()
    print("| Design | Metric | Estimates | False positives | Untrusted | Lift found | Covered |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for design in arguments.designs:
        nulls = _study(design, arguments.splits // SPLITS_OF_A_WORLD, SPLITS_OF_A_WORLD)
        planted = _study(design, arguments.planted, 1, LIFT)
        for metric in JUDGED:
            null, lifted = (rows[rows.metric == metric] for rows in (nulls, planted))
            truth = 0 if metric == "visits" else LIFT
            missed = (lifted.lift_low > truth) | (lifted.lift_high < truth)
            print(
                f"| {design} | {metric} | {null.p_value.count()} "
                f"| {(null.p_value.dropna() < 0.05).mean():.1%} | {1 - null.is_trusted.mean():.1%} "
                f"| {lifted.lift.mean():+.1%} ± {lifted.lift.sem():.1%} "
                f"| {1 - missed.mean():.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
