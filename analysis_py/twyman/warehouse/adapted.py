"""Any warehouse that dbt has an adapter for, through that adapter's own connection."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import pyarrow as pa
from dbt_common.exceptions import DbtRuntimeError

from twyman.warehouse.base import BlockTask, QueryError, Result
from twyman.warehouse.dialect import Dialect

_ROWS_PER_STATEMENT = 5000
_ARROW_TYPES = {
    r".*int.*(\[\]|>)": pa.list_(pa.int64()),
    r"double( precision)?|float|real|(numeric|decimal).*": pa.float64(),
    r"(tiny|small|big)?int(eger)?": pa.int64(),
    r"boolean": pa.bool_(),
    r"date": pa.date32(),
    r"timestamp(_ntz| without time zone)": pa.timestamp("us"),
    r"text|string|character varying": pa.string(),
}
_KINDS = {
    pa.string(): "text",
    pa.float64(): "number",
    pa.int64(): "integer",
    pa.bool_(): "boolean",
    pa.date32(): "date",
    pa.timestamp("us"): "time",
}


class AdapterWarehouse(ABC):
    """A new engine says how it names types, reads rows from JSON and hands over blocks."""

    dialect: ClassVar[Dialect]

    def __init__(self, adapter: Any) -> None:
        self.adapter = adapter

    @abstractmethod
    def type_names(self, codes: Sequence[Any]) -> list[str]:
        """The SQL types behind the type codes of a cursor's description."""

    @abstractmethod
    def json_rows(self, literal: str, columns: dict[str, str]) -> str:
        """A SELECT of the objects in a JSON array, given their quoted names and SQL types."""

    @abstractmethod
    def map_blocks(
        self,
        task: BlockTask[Result],
        queries: Mapping[str, str],
        roster: str,
        by: str | None = None,
    ) -> Iterator[Result]:
        """As `Warehouse` describes."""

    def read(self, sql: str) -> pa.Table:
        description, rows = self.fetch(sql)
        return pa.table(
            {
                name: _array([row[position] for row in rows], type_name)
                for position, (name, type_name) in enumerate(self._types(description).items())
            }
        )

    def columns(self, select_sql: str) -> dict[str, str]:
        with self._transaction() as connections:
            _, cursor = connections.add_query(f"select * from ({select_sql}) as described limit 0")
        return self._types(cursor.description)

    def write(self, relation: str, table: pa.Table) -> None:
        """Replaces a table, in one transaction where the engine has them."""
        kinds = {self.dialect.quote(field.name): _KINDS[field.type] for field in table.schema}
        columns = {name: self.dialect.types.get(kind, kind) for name, kind in kinds.items()}
        statements = self.empty_table(relation, columns)
        for start in range(0, table.num_rows, _ROWS_PER_STATEMENT):
            rows = table.slice(start, _ROWS_PER_STATEMENT).to_pylist()
            filled = [{name: v for name, v in row.items() if v is not None} for row in rows]
            literal = self.dialect.text(json.dumps(filled, default=lambda time: time.isoformat()))
            statements.append(f"insert into {relation} {self.json_rows(literal, columns)}")
        with self._transaction() as connections:
            for statement in statements:
                connections.add_query(statement, abridge_sql_log=True)

    def empty_table(self, relation: str, columns: dict[str, str]) -> list[str]:
        """The statements that leave a table with these columns and no rows."""
        listed = ", ".join(f"{name} {type_name}" for name, type_name in columns.items())
        return [f"drop table if exists {relation}", f"create table {relation} ({listed})"]

    def fetch(self, sql: str) -> tuple[Sequence[Any], Sequence[Any]]:
        """A query's description and rows. dbt's own `execute` would turn arrays into text."""
        with self._transaction() as connections:
            _, cursor = connections.add_query(sql)
            with connections.exception_handler(sql):
                return cursor.description, cursor.fetchall()

    def _types(self, description: Sequence[Any]) -> dict[str, str]:
        names, codes = zip(*(column[:2] for column in description), strict=True)
        return dict(zip(names, self.type_names(codes), strict=True))

    @contextmanager
    def _transaction(self) -> Iterator[Any]:
        try:
            yield self.adapter.connections
            self.adapter.connections.commit()
        except DbtRuntimeError as error:
            raise QueryError(re.sub(r"^(\s*\w+ Error\n)+\s*", "", error.msg)) from error


def _array(values: list[Any], type_name: str) -> pa.Array:
    """Typed by the engine's column, so that an empty or all-null one keeps its type."""
    known = arrow_type(type_name)
    return pa.array(values).cast(known) if known else pa.array(values)


def arrow_type(type_name: str) -> pa.DataType | None:
    return next((t for name, t in _ARROW_TYPES.items() if re.fullmatch(name, type_name)), None)
