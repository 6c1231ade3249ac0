"""What every step of staging shares: the definition, the engine and the place for errors."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from twyman.definitions.source import Source
from twyman.errors import InputError
from twyman.warehouse.base import QueryError, Warehouse
from twyman.warehouse.dialect import Engine

# Two columns that travel beside the source's own: a row's origin, and why its line is broken.
FILE = "_twyman_file"
FLAW = "_twyman_flaw"
REPLACED = "'replaced'"  # the flaw of a row that its vendor has sent again
# Ends the name of the folder of local copies.
COPIES = ".copies"
_ASIDES = r"\n\s*(?:LINE \d|Possible|Candidate|== SQL|file = |Expected Number)|Parse errors cannot"
# DuckDB's errors that are about the query or the machine, so that they quote no row.
_BEFORE_ROWS = r"(Binder|Parser|Catalog|IO|Permission|Out of Memory) Error"
_CSV_FAULTS = {
    "Expected Number of Columns": "has far more fields than the header",
    "unterminated quote": "has a quote that is not closed, or text after a closing quote",
    "Maximum line size": "is too long",
    "Invalid unicode": "is not UTF-8 text",
}


@dataclass(frozen=True)
class Scan:
    """A SELECT of a source's own columns, plus FILE and FLAW."""

    sql: str
    types: dict[str, str]
    untyped: frozenset[str] = frozenset()  # text only because the format has no types
    repeated: frozenset[str] = frozenset()  # headers that stand twice, and so were numbered
    separators: frozenset[str] = frozenset()
    is_text: bool = False
    versions: Mapping[str, str] = field(
        default_factory=dict
    )  # of all that each FILE's rows rest on


@dataclass(frozen=True)
class Context:
    name: str
    source: Source
    warehouse: Warehouse
    is_glance: bool = False  # the SELECT is to be checked, and never run over all rows
    since: datetime | None = None  # files that are known to end before this need not be opened

    @property
    def engine(self) -> Engine:
        return self.warehouse.dialect.engine

    @property
    def is_duckdb(self) -> bool:
        return self.warehouse.dialect.name == "duckdb"

    def quote(self, identifier: str) -> str:
        return self.warehouse.dialect.quote(identifier)

    def text(self, literal: str) -> str:
        return self.warehouse.dialect.text(literal)

    def matches(self, sql: str, pattern: str) -> str:
        return self.engine.matches.format(x=sql, pattern=self.text(f"^({pattern})$"))

    def error(self, key: str, message: str) -> InputError:
        return InputError(f"sources.{self.name}.{key}: {message}")

    def read(self, sql: str) -> dict[str, list[Any]]:
        try:
            return self.warehouse.read(sql).to_pydict()
        except QueryError as error:
            raise explain_read_error(self.name, error) from None

    def describe(self, sql: str) -> dict[str, str]:
        try:
            return self.warehouse.columns(sql)
        except QueryError as error:
            raise explain_read_error(self.name, error) from None


def explain_read_error(name: str, error: Exception) -> InputError:
    """An engine's failure to read a source, as a short message that shows none of its cells."""
    text = str(error)
    paths = re.findall(r"""(?im)^\s*file = (.+)$|file ["'](.+?)["'](?:[,:\s]|$)""", text)
    path = next((path for pair in paths for path in pair if os.path.isfile(path)), "it")
    file = re.sub(rf".*{re.escape(COPIES)}/\w+/\w+", "", path)
    if line := re.search(r"CSV Error on Line: (\d+)", text):
        fault = next((ours for theirs, ours in _CSV_FAULTS.items() if theirs in text), "is broken")
        return InputError(f"sources.{name}: cannot read {file}. Line {line[1]} {fault}.")
    return InputError(f"sources.{name}: cannot read {file}. {without_cells(error)}")


def without_cells(error: Exception) -> str:
    """An engine's complaint about a row, up to where it would begin to quote the row."""
    text = str(error).strip()
    if re.match(_BEFORE_ROWS, text):
        return brief(error)
    start = re.match(r"""([A-Za-z ]+ Error: |\[[A-Z_.]+\] )?([A-Za-z][\w/-]*,? ?)*""", text)
    words = start[0].strip(" ,") if start else ""
    place = re.search(r" in (line|record/value) (\d+)", text) if "Malformed JSON" in words else None
    return f"{words} ..." + (f" See {place[1]} {place[2]}." if place else "")


def shape(value: str) -> str:
    """How a value is spelt, without what it says: 14 Mar 2026 is 99 aaa 9999."""
    return re.sub(r"[^\W\d_]", "a", re.sub(r"\d", "9", value[:40]))


def brief(error: Exception) -> str:
    """Why a query does not compile, without the engine's echo of our SQL and its own advice."""
    cause = re.split(_ASIDES, str(error))[0]
    return " ".join(line.strip()[:200] for line in cause.splitlines()[:6] if line.strip())
