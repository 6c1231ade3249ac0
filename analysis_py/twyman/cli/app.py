"""Gathers the commands, and gives each kind of failure its exit status."""

import gc
import os
import sys

import typer

from twyman.cli import analyze, explain, init, plan, report, run, schema, validate
from twyman.errors import InputError
from twyman.running.options import RunFailed
from twyman.running.summary import EXIT_STATUSES, failure_status

app = typer.Typer(
    help="Turn raw events into A/B test results.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(init.init, run.run, validate.validate, explain.explain),
    *(analyze.analyze, plan.plan, report.report, schema.schema),
):
    app.command()(command)


def main() -> None:
    # Loading dbt and Great Expectations makes millions of objects that all stay alive.
    gc.set_threshold(200_000, 20, 100)
    # Our matrices are tiny, so on a busy machine more threads only wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except (InputError, RunFailed, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(EXIT_STATUSES[failure_status(error)])
    finally:
        gc.freeze()  # or Python spends a second on those objects as it exits
