"""Starts real runs as processes, and stops them at chosen moments."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import yaml

from twyman.project import PROJECT_DIR
from twyman.simulate import simulate_shop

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
            paths["--accept-data-loss"] = "all"  # every other version lacks a day
        else:
            paths = dict.fromkeys(["--project-dir", "--profiles-dir"], PROJECT_DIR)
            paths |= {"--target-path": self.out / "target", "--log-path": self.log.parent}
            variables = {"OUT": self.out, "CONFIG": self.config, "AS_OF": AS_OF}
            variables["ACCEPT_DATA_LOSS"] = "all"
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
