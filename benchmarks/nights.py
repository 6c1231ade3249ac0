"""The CPU time of a night behind two years of daily files, behind four months, and of a rebuild.

    python -m benchmarks.nights FOLDER [--users N] [--suffix csv]

Each user has about one event a day. A three-week experiment starts every two weeks, and earlier
runs seal those that have finished. Both histories end with the same days and experiments.
"""

import resource
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from statistics import mean

import duckdb
import typer
import yaml

from benchmarks.workload import Workload, definitions, write_workload

LONG_DAYS, SHORT_DAYS = 730, 122
ARRIVALS = {"events": "received_at", "assignments": "assigned_at"}
# In days before the end: experiments complete, then are sealed, and then their rows are let go.
EARLIER_RUNS, TIMED_RUNS = (19, 4, 3), (2, 1, 0)


def write_days(workload: Workload, folder: Path, suffix: str) -> None:
    write_workload(workload, folder)
    for name, arrival in ARRIVALS.items():
        duckdb.execute(
            f"copy (select *, {arrival}::date as day from read_parquet($rows)) "
            f"to $days (format {suffix}, partition_by day)",
            {"rows": str(folder / f"{name}.parquet"), "days": str(folder / name)},
        )


class History:
    """A project with the last `days` of the workload."""

    def __init__(self, workload: Workload, days: int, everything: Path, folder: Path) -> None:
        self.end, self.everything, self.folder = workload.as_of, everything, folder
        self.first = self.end - timedelta(days)
        given = definitions(workload)
        given["sources"] = {name: {"path": name} for name in ARRIVALS}
        given["experiments"] = {
            name: entry
            for name, entry in given["experiments"].items()
            if date.fromisoformat(entry["start"]) >= self.first
        }
        shutil.rmtree(folder, ignore_errors=True)
        for name in ARRIVALS:
            (folder / name).mkdir(parents=True)
        (folder / "twyman.yml").write_text(yaml.safe_dump(given, sort_keys=False))

    def night(self, days_left: int, *options: str) -> float:
        """Delivers the files that are due, and gives the CPU seconds of a run."""
        as_of = self.end - timedelta(days_left)
        for file in self.everything.glob("*/day=*/*"):
            day = date.fromisoformat(file.parent.name.removeprefix("day="))
            link = self.folder / file.parent.parent.name / f"{day}_{file.name}"
            if self.first <= day < as_of and not link.exists():
                link.symlink_to(file)
        program, before = Path(sys.executable).with_name("twyman"), _cpu_seconds()
        command = [str(program), "run", "--as-of", str(as_of), *options]
        subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
        return _cpu_seconds() - before

    def last_run(self) -> str:
        with duckdb.connect(self.folder / "twyman_out" / "results.duckdb", read_only=True) as db:
            [(rows, computed, reused)] = db.sql(
                "select rows_read, experiments_computed, experiments_reused "
                "from experiment_runs order by run_id desc limit 1"
            ).fetchall()
        return f"{rows:,} rows read, {computed} of {computed + reused} experiments computed"


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(folder: Path, users: int = 30_000, suffix: str = "parquet") -> None:
    """Time the nights in FOLDER. With 3,000 users it takes about three minutes."""
    workload = Workload(users, LONG_DAYS, experiments=52, length_days=21)
    everything = folder.resolve() / f"{users}_{suffix}"
    if not (everything / "assignments").exists():
        write_days(workload, everything, suffix)
    histories = {
        days: History(workload, days, everything, folder.resolve() / f"{days}_days")
        for days in (SHORT_DAYS, LONG_DAYS)
    }
    seconds: dict[int, list[float]] = {days: [] for days in histories}
    for days_left in (*EARLIER_RUNS, *TIMED_RUNS):
        for days, history in histories.items():
            seconds[days].append(history.night(days_left))
    nights = {days: mean(runs[len(EARLIER_RUNS) :]) for days, runs in seconds.items()}
    for days, history in histories.items():
        print(f"A night behind {days} days: {nights[days]:.1f} CPU s, {history.last_run()}")
    rebuild = histories[LONG_DAYS].night(0, "--full-refresh")
    print(f"A rebuild of {LONG_DAYS} days: {rebuild:.1f} CPU s, {histories[LONG_DAYS].last_run()}")
    print(f"Long against short: {nights[LONG_DAYS] / nights[SHORT_DAYS]:.2f} times")
    print(f"Night against rebuild: {nights[LONG_DAYS] / rebuild:.0%}")


if __name__ == "__main__":
    typer.run(main)
