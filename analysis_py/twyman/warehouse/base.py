from typing import Protocol

import pyarrow as pa

from twyman.warehouse.dialect import Dialect


class Warehouse(Protocol):
    """What the Python stage needs of an engine."""

    @property
    def dialect(self) -> Dialect: ...

    def read(self, sql: str) -> pa.Table:
        """Run a query. Raises QueryError."""

    def columns(self, select_sql: str) -> dict[str, str]:
        """A query's column names and engine types, without running it. Raises QueryError."""


class QueryError(Exception):
    """The engine refused a query. The message is the engine's own."""
