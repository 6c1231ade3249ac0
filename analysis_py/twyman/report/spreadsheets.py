"""Exports the result tables as CSV in which no text can run as a formula."""

import codecs
from pathlib import Path

from duckdb import DuckDBPyConnection

_TABLES = (
    "results",
    "decisions",
    "checks",
    "guardrails",
    "overview",
    "daily",
    "days_since_exposure",
    "quantiles",
    "rollouts",
    "plans",
    "inputs",
)
# Spreadsheets skip leading blanks, and some read the full-width signs as the plain ones.
_FORMULA = r"^([\t\r\n]|\s*[=+\-@＝＋－＠])"


def write_spreadsheets(database: DuckDBPyConnection, folder: Path) -> list[str]:
    """Returns the files' names. Numbers stay numbers, negative ones included."""
    folder.mkdir()
    tables = [f"experiment_{name}" for name in _TABLES]
    for table in tables:
        rows = database.table(table)
        cells = (
            rf"""regexp_replace("{name}", '{_FORMULA}', '''\1') as "{name}" """
            if kind == "VARCHAR"
            else f'"{name}"'
            for name, kind in zip(rows.columns, rows.types, strict=True)
        )
        path = folder / f"{table}.csv"
        rows.select(", ".join(cells)).write_csv(str(path.resolve()), quoting="all")
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())  # or Excel assumes a local encoding
    return [f"{table}.csv" for table in tables]
