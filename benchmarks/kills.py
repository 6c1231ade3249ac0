"""Kill runs at random moments, and check what readers see and that the next run recovers.

python -m benchmarks.kills
"""

import argparse
import random
import signal
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from testbed.site import Site, stop
from testbed.tables import ACTIVITY, differences, read_tables, verdict

DRIVERS = ("twyman run", "dbt build")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.kills", description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        outcomes = _kill_and_recover(Path(scratch), options.kills, random.Random(options.seed))

    print("\n| Command | Moment | results.duckdb | Warehouse | Next run | Kills |")
    print("|---|---|---|---|---|--:|")
    for outcome, kills in sorted(outcomes.items()):
        print(f"| {' | '.join(outcome)} | {kills} |")
    sys.exit(any({"MIXED", "WRONG"} & set(outcome) for outcome in outcomes))


def _kill_and_recover(scratch: Path, kills: int, rng: random.Random) -> Counter:
    rebuilt = []
    for version in range(2):
        site = Site(scratch / str(version))
        site.load(version)
        seconds = site.run(DRIVERS[0])
        rebuilt.append((read_tables(site.results), read_tables(site.warehouse, ACTIVITY)))

    # A uniform moment would seldom fall in the short stretches where a mixture could arise.
    # Each has its cue, and its longest delay as a share of the last whole run.
    moments = [
        ("any", lambda: True, 1),
        ("activity tables", lambda: site.has_started("twyman_users"), 1 / 8),
        ("any", lambda: True, 1),
        ("history and views", lambda: site.has_started("twyman_history"), 1 / 16),
        ("writing the file", site.is_publishing, 1 / 80),
    ]
    outcomes: Counter = Counter()
    while outcomes.total() < kills:
        moment, when, share = moments[outcomes.total() % len(moments)]
        driver = DRIVERS[outcomes.total() % len(DRIVERS)]
        old = read_tables(site.results)
        version = (version + 1) % len(rebuilt)
        new, new_warehouse = rebuilt[version]
        assert differences(old, new)

        site.load(version)
        process = site.start(driver)
        stop(process, when, rng.uniform(0, share * seconds))
        if process.returncode == 0:
            continue  # it finished first
        assert process.returncode == -signal.SIGKILL, site.log.read_text()[-2000:]
        seen = [verdict(read_tables(path), old, new) for path in (site.results, site.warehouse)]

        seconds = site.run(rng.choice(DRIVERS))
        wrong = differences(read_tables(site.results), new)
        wrong |= differences(read_tables(site.warehouse, ACTIVITY), new_warehouse)
        outcome = (driver, moment, *seen, "WRONG" if wrong else "equals a rebuild")
        outcomes[outcome] += 1
        print(outcomes.total(), *outcome, *wrong, sep="; ", flush=True)
    return outcomes


if __name__ == "__main__":
    main()
