"""Times a command in a process of its own, so that nothing is warm."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parents[2]


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} of CPU), {self.peak_gigabytes:.2f} GB"


def timed(program: str, *arguments: object, cwd: Path = CHECKOUT) -> Timing:
    """`program` is beside this Python, unless it is an absolute path."""
    command = [str(Path(sys.executable).parent / program), *map(str, arguments)]
    os.sync()  # or it waits for the disk to take what came before
    stopwatch = [sys.executable, str(Path(__file__).with_name("stopwatch.py"))]
    return Timing(*map(float, subprocess.check_output([*stopwatch, *command], cwd=cwd).split()))


def warm_run(folder: Path, *options: object) -> Timing:
    return timed(
        "twyman", "run", "--config", folder / "twyman.yml", "--out", folder / "out", *options
    )


def cold_run(folder: Path, *options: object) -> Timing:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return warm_run(folder, *options)


def python_stage(folder: Path) -> Timing:
    return timed("python", "-m", "benchmarks.speed.python_stage", folder / "out/warehouse.duckdb")


def baseline(folder: Path) -> Timing:
    return timed("python", "-m", "benchmarks.baseline", folder, "grouped")
