"""`twyman run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from twyman.cli.report import present
from twyman.running.options import DEFAULT_CONFIG, DEFAULT_OUT, RunOptions


def run(
    config: Annotated[Path | None, Option(help="The definitions. [default: twyman.yml]")] = None,
    out: Annotated[Path, Option(help="The folder for the warehouse and report.")] = DEFAULT_OUT,
    as_of: Annotated[str | None, Option(help="Ignore rows from this time on.")] = None,
    full_refresh: Annotated[bool, Option("--full-refresh", help="Reuse nothing.")] = False,
    project_dir: Annotated[Path | None, Option(help="A dbt project that installs Twyman.")] = None,
    profiles_dir: Annotated[Path | None, Option(help="The folder of your profiles.yml.")] = None,
    target: Annotated[str | None, Option(help="The dbt target, such as spark.")] = None,
) -> None:
    """Build the results from the definitions, and show a scorecard."""
    config = config or (None if project_dir else DEFAULT_CONFIG)
    execute(RunOptions(config, out, as_of, full_refresh, project_dir, profiles_dir, target))


def execute(options: RunOptions) -> None:
    """Run the pipeline with progress, write the report and print the scorecard."""
    from twyman.running.pipeline import run_pipeline

    run_pipeline(options)
    present(options.out)
