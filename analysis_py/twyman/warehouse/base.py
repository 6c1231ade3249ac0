from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

import pyarrow as pa

from twyman.warehouse.dialect import Dialect

Result = TypeVar("Result")
BlockTask = Callable[[Mapping[str, pa.Table]], Result]


class Warehouse(Protocol):
    """What the Python stage needs of an engine."""

    @property
    def dialect(self) -> Dialect: ...

    def read(self, sql: str) -> pa.Table:
        """Run a query. Raises QueryError."""

    def columns(self, select_sql: str) -> dict[str, str]:
        """A query's column names and engine types, without running it. Raises QueryError."""

    def map_blocks(
        self,
        task: BlockTask[Result],
        queries: Mapping[str, str],
        roster: str,
        by: str | None = None,
    ) -> Iterator[Result]:
        """Runs a task on the queries' rows, a block of `user_key`s at a time.

        The first query has every user who matters, and `roster` is a cheaper one with the same
        rows' keys. With `by`, a text column of both, the first is divided between that column's
        values, and the others give its users' rows.
        """


@dataclass(frozen=True)
class Models:
    """The dbt models that a step may read. Calling it reads one whole."""

    warehouse: Warehouse
    relations: Mapping[str, str]

    def __call__(self, name: str) -> pa.Table:
        return self.warehouse.read(f"select * from {self.relations[name]} as t")


class QueryError(Exception):
    """The engine refused a query. The message is the engine's own."""
