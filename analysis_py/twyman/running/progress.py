"""Shows how far a run has come, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with a finished model's name, how many are done and how many there are.
OnProgress = Callable[[str, int, int], None]

SECONDS_BETWEEN_LINES = 60


def ignore_progress(model: str, done: int, total: int) -> None:
    return


@contextmanager
def shown_progress() -> Iterator[OnProgress]:
    """A bar on a terminal. Elsewhere, a plain line now and then, and none for a short run."""
    if not sys.stderr.isatty():
        yield _occasional_lines()
        return

    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("starting dbt", total=None)
        yield lambda model, done, total: bar.update(
            task, description=model, completed=done, total=total
        )


def _occasional_lines() -> OnProgress:
    started = printed = time.monotonic()

    def log(model: str, done: int, total: int) -> None:
        nonlocal printed
        now = time.monotonic()
        if now - printed >= SECONDS_BETWEEN_LINES:
            printed = now
            print(f"Built {model} ({done} of {total}) after {now - started:.0f} s", file=sys.stderr)

    return log
