"""A/A tests and interval coverage through the whole SQL pipeline.

python -m benchmarks.aa [--wikimedia wikimedia_events.csv.gz] [--experiments 1000]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from testbed.aa import drawn_twice, simulated_traffic, tied_values, wikimedia


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--experiments", type=int, default=1000)
    parser.add_argument("--wikimedia", type=Path, help="reconstructr's log: uuid and timestamp")
    arguments = parser.parse_args()
    studies = {
        "Simulated shop, false positives": simulated_traffic,
        "At 5/95 with 5% drawn twice, false positives": drawn_twice,
        # Intervals of tied values are slow to compute, so these get fewer experiments.
        "Tied values, coverage": lambda folder, count: tied_values(folder, count * 2 // 5),
    }
    if file := arguments.wikimedia:
        studies["Wikimedia, false positives"] = lambda *given: wikimedia(*given, file)
    print("| Study | Metric | Aggregation | Estimates | Rate |\n|---|---|---|---|---|")
    for title, study in studies.items():
        with TemporaryDirectory() as folder:
            table = study(Path(folder), arguments.experiments)
        for (metric, aggregation), estimates, rate in table.itertuples():
            print(f"| {title} | {metric} | {aggregation} | {estimates} | {rate:.1%} |", flush=True)


if __name__ == "__main__":
    main()
