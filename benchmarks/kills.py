"""Kill runs at random moments, and check what readers see and that the next run recovers.

python -m benchmarks.kills
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd
import yaml

from twyman.project import PROJECT_DIR
from twyman.simulate import simulate_shop

DRIVERS = ("twyman run", "dbt build")
LAST_DAY, AS_OF = "2026-03-15", "2026-03-20"
DEFINITIONS = {
    "sources": {name: {"path": f"{name}.parquet"} for name in ("events", "assignments")},
    "experiments": {
        "experiment": {
            "start": "2026-03-02",
            "days": 14,
            "control": "control",
            "variants": {"control": 1, "treatment": 1},
            "primary": "clicks_per_user",
            "guardrails": {"load_time_p75": 0.05},
            "metrics": ["revenue_per_user", "session_success_rate"],
        }
    },
}
ACTIVITY = ("observations", "page_views", "sessions", "user_metrics")

Tables = dict[str, pd.DataFrame]


def read_tables(path: Path, also: tuple[str, ...] = ()) -> Tables:
    """Read-only, so that looking repairs nothing."""
    query = (
        "select table_name from information_schema.tables "
        "where table_name like 'experiment%' and table_name not like '%dbt%'"
    )
    with duckdb.connect(path, read_only=True) as database:
        names = [name for (name,) in database.sql(query).fetchall()] + list(also)
        return {name: database.sql(f"from {name} order by all").df() for name in names}


def differences(found: Tables, expected: Tables) -> dict[str, str]:
    """By table, but for the list of runs. The order of a sum may move a number's last digits."""
    differing = dict.fromkeys(found.keys() ^ expected.keys(), "is on one side only")
    for name in (found.keys() & expected.keys()) - {"experiment_runs"}:
        try:
            pd.testing.assert_frame_equal(found[name], expected[name], rtol=1e-9, atol=1e-9)
        except AssertionError as error:
            differing[name] = str(error)
    return differing


class Site:
    """A folder of sources, with the processes that run on it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.out = folder, folder / "out"
        self.config = folder / "twyman.yml"
        self.results = self.out / "results.duckdb"
        self.warehouse = self.out / "warehouse.duckdb"
        self.log = self.out / "dbt" / "dbt.log"
        self.out.mkdir(parents=True)
        self.config.write_text(yaml.safe_dump(DEFINITIONS))

    def load(self, version: int) -> None:
        """Each version lacks other rows, and odd ones the last day. So some users are rebuilt,
        some only gain sessions and the rest are reused."""
        traffic = simulate_shop(300)
        days = [str(at)[:10] for at in traffic.events["occurred_at"].to_pylist()]
        lacking = LAST_DAY if version % 2 else AS_OF
        kept = [row % 59 != version and day < lacking for row, day in enumerate(days)]
        assignments = traffic.assignments.slice(version)
        traffic._replace(events=traffic.events.filter(kept), assignments=assignments).write(
            self.folder
        )

    def start(self, driver: str, *flags: str, **popen) -> subprocess.Popen:
        program, verb = driver.split()
        variables = {}
        if program == "twyman":
            paths = {"--config": self.config, "--out": self.out, "--as-of": AS_OF}
        else:
            paths = dict.fromkeys(["--project-dir", "--profiles-dir"], PROJECT_DIR)
            paths |= {"--target-path": self.out / "target", "--log-path": self.log.parent}
            variables = {"OUT": self.out, "CONFIG": self.config, "AS_OF": AS_OF}
        self.log.unlink(missing_ok=True)
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), verb, *flags]
            + [str(part) for pair in paths.items() for part in pair],
            env=os.environ | {f"TWYMAN_{name}": str(value) for name, value in variables.items()},
            stdout=subprocess.DEVNULL if program == "dbt" else subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **popen,
        )

    def run(self, driver: str) -> float:
        """The seconds that it took."""
        started, process = time.monotonic(), self.start(driver)
        errors = process.communicate()[1]
        if process.returncode:
            raise RuntimeError(f"{driver} failed: {errors or self.log.read_text()[-2000:]}")
        return time.monotonic() - started

    def has_started(self, model: str) -> bool:
        return self.log.exists() and f" main.{model} " in self.log.read_text()

    def is_publishing(self) -> bool:
        return self.results.with_suffix(".draft").exists()


def stop(
    process: subprocess.Popen,
    when: Callable[[], bool],
    delay: float = 0,
    number: int = signal.SIGKILL,
) -> str:
    """Signals the process `delay` seconds after `when` holds, and gives its standard error."""
    while process.poll() is None and not when():
        time.sleep(0.005)
    time.sleep(delay)
    process.send_signal(number)
    return process.communicate()[1]


def verdict(found: Tables, old: Tables, new: Tables) -> str:
    """Whose results these are. The list of runs must tell the same story, and lose none."""
    runs = old["experiment_runs"]
    for name, expected, added in (("old", old, 0), ("new", new, 1)):
        listed = found["experiment_runs"]
        is_listed = len(listed) == len(runs) + added and listed[: len(runs)].equals(runs)
        if is_listed and not differences(found, expected):
            return name
    return "MIXED"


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
