"""Exports the result tables as CSV in which no text can run as a formula."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from twyman.report.loading import table_names
from twyman.report.results import Results, grouped

_TABLES = (
    "results",
    "decisions",
    "checks",
    "causes",
    "guardrails",
    "overview",
    "metrics",
    "daily",
    "days_since_exposure",
    "quantiles",
    "rollouts",
    "programme",
    "plans",
    "inputs",
)
_OF_EACH_EXPERIMENT = ("results", "checks", "daily")
_WITHOUT_TRUST = ("guardrails", "daily", "days_since_exposure", "quantiles")
# Spreadsheets skip leading blanks, and some read the full-width signs as the plain ones.
_FORMULA = r"^([\t\r\n]|\s*[=+\-@＝＋－＠])"


def write_spreadsheets(database: DuckDBPyConnection, results: Results, report: Path) -> set[str]:
    """Returns the files' paths within the report. Numbers stay numbers, negative ones included."""
    stems = {experiment.name: experiment.file_stem for experiment in results.experiments}
    present = table_names(database)
    (report / "csv").mkdir()
    for name in (name for name in _TABLES if f"experiment_{name}" in present):
        rows, path = _rows(database, name), report / "csv" / f"experiment_{name}.csv"
        _defused(rows).write_csv(str(path.resolve()), quoting="all")
        text = codecs.BOM_UTF8 + path.read_bytes()  # or Excel assumes a local encoding
        path.write_bytes(text)
        if name in _OF_EACH_EXPERIMENT:
            header, *records = _records(text)
            owned = zip(rows.select("experiment_id").fetchall(), records, strict=True)
            for (owner,), own in grouped(owned, lambda pair: pair[0]).items():
                if owner in stems:
                    part = report / "experiments" / f"{stems[owner]}.{name}.csv"
                    part.write_bytes(header + b"".join(record for _, record in own))
    return {path.relative_to(report).as_posix() for path in report.glob("*/*.csv")}


def _rows(database: DuckDBPyConnection, name: str) -> DuckDBPyRelation:
    """Each figure is marked with the trust of the result that it explains."""
    rows = database.table(f"experiment_{name}")
    if name not in _WITHOUT_TRUST or "is_trusted" in rows.columns:
        return rows
    segment = "own.segment" if "segment" in rows.columns else "'all'"
    return database.sql(f"""
        select own.*, (
            select bool_and(result.is_trusted) from experiment_results as result
            where result.experiment_id = own.experiment_id and result.metric = own.metric
                and result.variant = own.variant and result.segment = {segment}
        ) as is_trusted
        from experiment_{name} as own
        order by own.rowid
    """)


def _defused(rows: DuckDBPyRelation) -> DuckDBPyRelation:
    cells = (
        rf"""regexp_replace("{name}", '{_FORMULA}', '''\1') as "{name}" """
        if kind == "VARCHAR"
        else f'"{name}"'
        for name, kind in zip(rows.columns, rows.types, strict=True)
    )
    return rows.select(", ".join(cells))


def _records(text: bytes) -> Iterator[bytes]:
    """A line break inside quotes ends no record. Parsing each cell would take far longer."""
    record = b""
    for line in text.splitlines(keepends=True):
        record += line
        if record.count(b'"') % 2 == 0:
            yield record
            record = b""
