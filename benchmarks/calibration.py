"""Print the evidence in docs/evidence.md as Markdown. Exits 1 if a figure misses its target."""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping

from testbed.calibration import coverage, peeking
from testbed.calibration.coverage import Row
from testbed.calibration.designs import MEAN_DESIGNS, QUANTILE_DESIGNS, Design

COVERAGES = {
    "plain": "Plain",
    "adjusted": "Adjusted",
    "plain lift": "Plain lift",
    "adjusted lift": "Adjusted lift",
}


def udemy(runs: int, seed: int) -> Iterator[str]:
    rows = coverage.udemy_comparison(runs, seed)
    columns = {
        "bias": "Bias",
        "bias error": "Its standard error",
        "reduction": "Variance removed",
        "coverage": "Coverage",
    }
    show("Estimator", columns, rows, digits=2)
    ours = rows["Twyman"]
    yield from outside("P, variance removed", ours["reduction"], 55, 100)
    yield from outside("P, coverage", ours["coverage"], 94, 96)
    yield from outside("P, bias in standard errors", ours["bias"] / ours["bias error"], -3, 3)


def quantiles(runs: int, seed: int) -> Iterator[str]:
    rows = {design.name: coverage.measure(design, runs, seed) for design in QUANTILE_DESIGNS}
    extra = {"adjusted reduction": "Variance removed", "fully weighted reduction": "Fully weighted"}
    show("Design", COVERAGES | extra, rows)
    yield from miscovered(QUANTILE_DESIGNS, rows)
    yield from outside("C, variance removed", rows["C, p75"]["adjusted reduction"], 45, 100)


def means(runs: int, seed: int) -> Iterator[str]:
    rows = {design.name: coverage.measure(design, runs, seed) for design in MEAN_DESIGNS}
    extra = {"uncorrected": "Without skew correction", "adjusted reduction": "Variance removed"}
    show("Design", COVERAGES | extra, rows)
    yield from miscovered(MEAN_DESIGNS, rows)


def daily_looks(runs: int, seed: int) -> Iterator[str]:
    rows = {stream.name: peeking.false_positives(stream, runs, seed) for stream in peeking.STREAMS}
    columns = {"fixed": "Fixed interval", "user-days": "User-day clock", "days": "Day clock"}
    show("Metric", columns, rows)
    for name, row in rows.items():
        yield from outside(f"{name}, false positives", max(row["user-days"], row["days"]), 0, 5)


def miscovered(designs: list[Design], rows: Mapping[str, Row]) -> Iterator[str]:
    for design in designs:
        row, most = rows[design.name], 97 if design.is_continuous else 100
        for column in COVERAGES.keys() & row.keys():
            yield from outside(f"{design.name}, {column} coverage", row[column], 93.5, most)


def outside(name: str, value: float, least: float, most: float) -> Iterator[str]:
    if not least <= value <= most:
        yield f"{name} is {value:.2f}, outside {least} to {most}"


def show(title: str, columns: Mapping[str, str], rows: Mapping[str, Row], digits: int = 1) -> None:
    print(f"| {title} | {' | '.join(columns.values())} |\n|---{'|--:' * len(columns)}|")
    for name, row in rows.items():
        cells = ("–" if row.get(key) is None else f"{row[key]:.{digits}f}" for key in columns)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


STUDIES: dict[str, tuple[Callable[[int, int], Iterator[str]], int]] = {
    "udemy": (udemy, 5_000),
    "quantiles": (quantiles, 3_000),
    "means": (means, 5_000),
    "peeking": (daily_looks, 1_000),
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("study", nargs="?", choices=STUDIES, help="default: all of them")
    parser.add_argument("--runs", type=int, help="experiments per row; fewer give noisier figures")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    misses = []
    for name in [options.study] if options.study else STUDIES:
        study, runs = STUDIES[name]
        runs = options.runs or runs
        print(f"\n## {name}: percent of {runs:,} runs a row\n")
        misses += study(runs, options.seed)
    for miss in misses:
        print(f"Missed: {miss}", file=sys.stderr)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
