"""Times a command in a process of its own, so that nothing is warm."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parents[2]


class Timing(NamedTuple):
    seconds: float
    peak_gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_gigabytes:.1f} GB"


def timed(program: str, *arguments: object, cwd: Path = CHECKOUT) -> Timing:
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Timing(time.perf_counter() - began, usage.ru_maxrss / 2**20)


def warm_run(folder: Path, *options: object) -> Timing:
    return timed(
        "twyman", "run", "--config", folder / "twyman.yml", "--out", folder / "out", *options
    )


def cold_run(folder: Path, *options: object) -> Timing:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return warm_run(folder, *options)


def baseline(folder: Path) -> Timing:
    return timed("python", "-m", "benchmarks.baseline", folder, "grouped")
