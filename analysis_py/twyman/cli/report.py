"""`twyman report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from twyman.running.options import DEFAULT_OUT, RunOptions


def report(
    out: Annotated[Path, Option(help="The folder that holds results.duckdb.")] = DEFAULT_OUT,
) -> None:
    """Write the report again from the latest results, and show the scorecard."""
    present(out)


def present(out: Path, quiet: bool = False) -> None:
    """Write the report from the results in `out`, and print the scorecard unless quiet."""
    from twyman.report.site import write_report

    folder = out / "report"
    results = write_report(RunOptions(out=out).results_path, folder)
    if not quiet:
        from twyman.report.terminal import Scorecard

        Scorecard().show(results, folder / "index.html")
