"""`twyman run`."""

import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from twyman.cli.report import present
from twyman.running.options import DEFAULT_CONFIG, DEFAULT_OUT, RunOptions
from twyman.running.progress import shown_progress
from twyman.running.summary import EXIT_STATUSES, Summary, parse_decisions


def run(
    config: Annotated[Path | None, Option(help="The definitions. [default: twyman.yml]")] = None,
    out: Annotated[Path, Option(help="The folder for the warehouse and report.")] = DEFAULT_OUT,
    as_of: Annotated[
        str | None, Option(metavar="TIME", help="Ignore rows from this time on. [default: now]")
    ] = None,
    full_refresh: Annotated[
        bool, Option("--full-refresh", help="Recompute sealed results too. The history stays.")
    ] = False,
    accept_data_loss: Annotated[
        list[str] | None,
        Option(metavar="EXPERIMENT", help="Compute it, or all, from the rows that are left."),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="DECISION,...", help="Exit with status 3 on these, such as roll_back."),
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print the summary instead of the scorecard.")
    ] = False,
    wait: Annotated[
        float, Option(metavar="SECONDS", min=0, help="How long to wait for a warehouse in use.")
    ] = 0,
    memory_limit: Annotated[
        str | None, Option(metavar="SIZE", help="DuckDB spills to disk above this, such as 4GB.")
    ] = None,
    project_dir: Annotated[Path | None, Option(help="A dbt project that installs Twyman.")] = None,
    profiles_dir: Annotated[Path | None, Option(help="The folder of your profiles.yml.")] = None,
    target: Annotated[str | None, Option(help="The dbt target, such as spark.")] = None,
) -> None:
    """Build the results from the definitions, and show a scorecard."""
    options = RunOptions(
        config=config or (None if project_dir else DEFAULT_CONFIG),
        out=out,
        as_of=as_of,
        full_refresh=full_refresh,
        accept_data_loss=tuple(accept_data_loss or ()),
        project_dir=project_dir,
        profiles_dir=profiles_dir,
        target=target,
        memory_limit=memory_limit,
        wait_seconds=wait,
    )
    execute(options, fail_on=",".join(fail_on) if fail_on else None, as_json=as_json)


def execute(
    options: RunOptions,
    *,
    fail_on: str | None = None,
    as_json: bool = False,
    pipeline: Callable[..., Any] | None = None,
) -> None:
    """Run the pipeline with progress, write the report and the summary, and print one of them."""
    from twyman.running.failures import explained, interruptible
    from twyman.running.locking import only_run

    logging.raiseExceptions = False  # or a full disk prints a traceback for each line of dbt's log
    summary = Summary()
    with ExitStack() as lock:
        has_lock = False  # without it, summary.json belongs to another run
        try:
            with interruptible(), explained(options):
                lock.enter_context(only_run(options))
                has_lock = True
                options.summary_path.unlink(missing_ok=True)  # a full disk leaves no stale one
                summary.write(options.summary_path)
                decisions = set() if fail_on is None else parse_decisions(fail_on)
                with shown_progress() as on_progress:
                    from twyman.running.pipeline import run_pipeline

                    summary.record((pipeline or run_pipeline)(options, on_progress), decisions)
                present(options.out, quiet=as_json)
                summary.end()
                summary.write(options.summary_path)
        except Exception as error:
            summary.end(error)
            if has_lock:
                with suppress(OSError):  # the first error is the one to tell
                    summary.write(options.summary_path)
            raise
        finally:
            if as_json:
                print(summary.to_json())

    for row in summary.flagged:
        print(f"--fail-on: {row['experiment_id']} is {row['decision']}.", file=sys.stderr)
    if summary.flagged:
        raise Exit(EXIT_STATUSES["flagged"])
