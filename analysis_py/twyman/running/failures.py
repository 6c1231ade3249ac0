"""Puts the faults of the machine, which arrive deep inside tracebacks, into a line or two."""

import errno
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from twyman.running.keeping import COPY_NAME
from twyman.running.options import RunFailed, RunOptions

_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DAMAGE = ("not a valid DuckDB database", "Corrupt database file", "while replaying WAL")


@contextmanager
def explained(options: RunOptions) -> Iterator[None]:
    """dbt keeps only the text of an exception, so the text is what tells them apart."""
    try:
        yield
    except (RunFailed, OSError, duckdb.Error) as error:
        text = str(error)
        for reason in map(os.strerror, _WRITE_ERRORS):
            if reason in text:
                advice = "Make room and run again."
                raise RunFailed(f"Could not write to {options.out}: {reason}. {advice}") from error
        if options.has_own_warehouse and _is_damage(text, options):
            raise RunFailed(
                f"{options.warehouse_path} is damaged. Move it away, with its .wal file if it has "
                f"one, and run again: the history comes back from {COPY_NAME} beside it."
            ) from error
        if "Out of Memory Error" in text:
            raise RunFailed("DuckDB ran out of memory. Raise --memory-limit.") from error
        if isinstance(error, RunFailed):
            raise
        raise RunFailed(text) from error


def _is_damage(text: str, options: RunOptions) -> bool:
    is_cut_short = "Could not read" in text and options.warehouse_path.name in text
    return is_cut_short or any(sign in text for sign in _DAMAGE)


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C, or an orchestrator's SIGTERM, ends in RunFailed whatever dbt or DuckDB make of it."""
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    before = {each: signal.signal(each, interrupt) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except BaseException:
        if received:
            raise RunFailed("Interrupted. The published results are whole.") from None
        raise
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
