"""`twyman run`."""

import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from twyman.cli.report import present
from twyman.cli.where import AsOf, Config, ProfilesDir, ProjectDir, Target, options_for
from twyman.running.options import DEFAULT_OUT, RunOptions
from twyman.running.progress import shown_progress
from twyman.running.summary import EXIT_STATUSES, Summary, parse_decisions


def run(
    config: Config = None,
    out: Annotated[Path, Option(help="The folder for the warehouse and report.")] = DEFAULT_OUT,
    as_of: AsOf = None,
    experiment: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Compute only this. The others keep their last results."),
    ] = None,
    notify: Annotated[
        str | None,
        Option(metavar="URL", envvar="TWYMAN_NOTIFY", help="Post any news to this webhook."),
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
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
) -> None:
    """Build the results from the definitions, and show a scorecard."""
    options = replace(
        options_for(config, project_dir, profiles_dir, target),
        out=out,
        as_of=as_of,
        full_refresh=full_refresh,
        accept_data_loss=tuple(accept_data_loss or ()),
        experiments=tuple(experiment or ()),
        memory_limit=memory_limit,
        wait_seconds=wait,
    )
    if notify:  # dbt hands the command line to its debug log, and to a project's macros
        sys.argv[:] = [argument.replace(notify, "URL") for argument in sys.argv]
    execute(options, fail_on=",".join(fail_on) if fail_on else None, as_json=as_json, notify=notify)


def execute(
    options: RunOptions,
    *,
    fail_on: str | None = None,
    as_json: bool = False,
    pipeline: Callable[..., Any] | None = None,
    notify: str | None = None,
) -> None:
    """Run the pipeline with progress, write the report and the summary, and print one of them."""
    from twyman.running.failures import explained, interruptible
    from twyman.running.locking import only_run
    from twyman.running.news import changes, published_state
    from twyman.running.notifying import Outbox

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
                before = published_state(options.results_path)
                outbox = None if notify is None else Outbox(notify, options.out, before)
                with shown_progress() as on_progress:
                    from twyman.running.pipeline import run_pipeline

                    summary.record((pipeline or run_pipeline)(options, on_progress), decisions)
                now = published_state(options.results_path)
                summary.changes = changes(before, now)
                summary.notification = outbox.deliver(now) if outbox else None
                present(options.out, quiet=as_json)
                if not as_json:
                    _tell(summary, is_first=not before)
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

    if summary.notification not in (None, "sent", "no_news"):
        print(f"--notify: {summary.notification}. The next run tries again.", file=sys.stderr)
    for row in summary.flagged:
        found = f"has a metric_error in {row['metric']}" if "check_name" in row else None
        found = found or f"is {row['decision']}"
        print(f"--fail-on: {row['experiment_id']} {found}.", file=sys.stderr)
    if summary.flagged:
        raise Exit(EXIT_STATUSES["flagged"])


def _tell(summary: Summary, is_first: bool) -> None:
    if summary.run and summary.run["experiments_left_alone"]:
        print("Experiments that --experiment did not name show their last results.")
    if summary.changes and not is_first:
        print("Since the last run:", *(row["headline"] for row in summary.changes), sep="\n  ")
