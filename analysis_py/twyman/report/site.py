"""Writes the whole report from results.duckdb."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import duckdb

from twyman.errors import InputError
from twyman.report.folder import rewriting
from twyman.report.loading import read_results
from twyman.report.pages import render_pages
from twyman.report.results import Results
from twyman.report.spreadsheets import write_spreadsheets


def write_report(results_path: Path, folder: Path) -> Results:
    """Returns what it showed."""
    if not results_path.is_file():
        raise InputError(
            f"There are no results at {results_path}. Run `twyman run` first, or give its "
            "folder as --out."
        )
    try:
        database = duckdb.connect(results_path, read_only=True)
        results = read_results(database)
    except duckdb.Error as error:
        raise InputError(
            f"Cannot read the results at {results_path}; `twyman run` writes them afresh. {error}"
        ) from error
    with database, rewriting(folder) as draft:
        _copy_assets(draft / "assets")
        (draft / "experiments").mkdir()
        spreadsheets = write_spreadsheets(database, results, draft)
        for name, text in render_pages(results, spreadsheets):
            (draft / name).write_text(text + "\n", encoding="utf-8")
    return results


def _copy_assets(folder: Path) -> None:
    plotly = find_spec("plotly")  # found, not imported: only its JavaScript is needed
    if not (plotly and plotly.origin):
        raise ModuleNotFoundError("No module named 'plotly'")
    script = Path(plotly.origin).with_name("package_data") / "plotly.min.js"
    folder.mkdir()
    for asset in (script, *Path(__file__).with_name("assets").iterdir()):
        shutil.copyfile(asset, folder / asset.name)
