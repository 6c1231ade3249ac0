"""What every step of staging shares: the definition, the engine and the place for errors."""

import re
from dataclasses import dataclass
from typing import Any

from twyman.definitions.source import Source
from twyman.errors import InputError
from twyman.warehouse.base import QueryError, Warehouse
from twyman.warehouse.dialect import Engine

# Two columns that travel beside the source's own: a row's origin, and why its line is broken.
FILE = "_twyman_file"
FLAW = "_twyman_flaw"
_ASIDES = r"\n\s*(?:LINE \d|Possible|Candidate|== SQL|file = |Expected Number)|Parse errors cannot"


@dataclass(frozen=True)
class Scan:
    """A SELECT of a source's own columns, plus FILE and FLAW."""

    sql: str
    types: dict[str, str]
    untyped: frozenset[str] = frozenset()  # text only because the format has no types
    repeated: frozenset[str] = frozenset()  # headers that stand twice, and so were numbered
    separators: frozenset[str] = frozenset()
    is_text: bool = False


@dataclass(frozen=True)
class Context:
    name: str
    source: Source
    warehouse: Warehouse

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
            raise explain_read_error(self.name, error) from error

    def describe(self, sql: str) -> dict[str, str]:
        try:
            return self.warehouse.columns(sql)
        except QueryError as error:
            raise explain_read_error(self.name, error) from error


def explain_read_error(name: str, error: Exception) -> InputError:
    """An engine's failure to read a source, as a short message for its owner."""
    lines = [line.strip() for line in str(error).splitlines()]
    file = next((line.removeprefix("file = ") for line in lines if line.startswith("file = ")), "")
    place = f"sources.{name}: cannot read {file or 'it'}"
    if "encoded" in str(error) or "Invalid unicode" in str(error):
        return InputError(f"{place}. {WRONG_ENCODING}")
    return InputError(f"{place}. {brief(error)}")


WRONG_ENCODING = (
    "Its encoding is not the one expected. Save it as UTF-8, or set `encoding` to latin-1 "
    "or utf-16."
)


def brief(error: Exception) -> str:
    """An engine's message without its echo of our SQL and its advice on its own options."""
    cause = re.split(_ASIDES, str(error))[0]
    return " ".join(line.strip()[:200] for line in cause.splitlines()[:6] if line.strip())
