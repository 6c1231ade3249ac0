"""Gives one run at a time the output folder and its warehouse."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from twyman.running.options import RunFailed, RunOptions

_HEADER_BYTES = 3 * 4096  # the size of a DuckDB file that holds nothing
_HELD = ("Could not set lock on file", "used by another process", "different configuration")
_ADVICE = "Try again later, or pass --wait SECONDS."


@contextmanager
def only_run(options: RunOptions) -> Iterator[None]:
    """Can be nested. The system frees the lock when its process ends, however it ends."""
    options.out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(options.out.resolve() / "run.lock", is_singleton=True)
    try:
        held = lock.acquire(timeout=options.wait_seconds)
    except Timeout:
        raise RunFailed(f"Another run is writing to {options.out}. {_ADVICE}") from None
    with held:
        yield


def await_warehouse(options: RunOptions) -> None:
    """A plain `dbt build` or a reader takes no lock of ours, only DuckDB's own."""
    deadline = time.monotonic() + options.wait_seconds
    while refusal := _reclaim(options.warehouse_path):
        if time.monotonic() >= deadline:
            raise RunFailed(
                f"{options.warehouse_path} is in use by a dbt build or a reader. {_ADVICE} "
                f"Readers of {options.results_path.name} never get in the way.\n{refusal}"
            )
        time.sleep(0.25)


def _reclaim(warehouse: Path) -> str | None:
    """Clears what a killed run left behind, or says who still holds the file."""
    if not warehouse.exists():
        return None
    if warehouse.stat().st_size < _HEADER_BYTES:
        warehouse.unlink()  # cut short at its birth; DuckDB would refuse it for ever
        return None
    try:
        with duckdb.connect(warehouse):
            shutil.rmtree(f"{warehouse}.tmp", ignore_errors=True)
    except duckdb.Error as error:
        if not any(sign in str(error) for sign in _HELD):
            raise
        return str(error).partition(" See also")[0]
    return None
