"""Compiles users' SQL against a table's columns, before any heavy work."""

import re
from typing import Any

from twyman.errors import InputError, did_you_mean
from twyman.plan.dimensions import Dimensions
from twyman.plan.mentions import EXCLUSION, words
from twyman.plan.staging import BUILT_COLUMNS, Staging
from twyman.sources.context import brief
from twyman.sources.schema import find_column
from twyman.sources.sql_text import enclosed
from twyman.warehouse.base import QueryError, Warehouse
from twyman.warehouse.dialect import family

_NUMERIC = ("integer", "decimal", "float", "null")
# Using one of these costs a join to users and sessions.
_JOINED_COLUMNS = {"user_id", "session_id", "seconds_since_page_view"}
_MAY_BE_NULL = {"seconds_since_page_view", "seconds_to_success"}


class Scope:
    def __init__(self, staging: Staging, warehouse: Warehouse) -> None:
        self.staging = staging
        self.warehouse = warehouse
        self.dialect = warehouse.dialect

    def columns(self, table: str, place: str) -> dict[str, str]:
        if table not in self.staging.types:
            raise InputError(f"{place}: reads {table}, which needs a source named events.")
        return self.staging.types[table]

    def relation(self, table: str, *sql: str | None) -> dict[str, Any]:
        """What the models need to select a table's rows for this SQL."""
        names, dimensions = set().union(*map(words, sql)), self.staging.dimensions
        relation = {"name": table, "with_ids": bool(names & _JOINED_COLUMNS)}
        if table in self.staging.fact_columns:
            source, columns = self.dialect.text(table), self.staging.fact_columns[table]
            relation = {"name": "facts", "table": table, "source": source, "columns": columns}
        if any(find_column(name, dimensions.borrowed.get(table, {})) for name in names):
            relation["joins"] = dimensions.joins[table]
        return relation

    def dimensions(self, exclusion: str | None) -> Dimensions:
        """What the models need to join dimension tables, and to leave users out."""
        compiled = exclusion and self.condition(EXCLUSION, exclusion, EXCLUSION)
        return self.staging.dimensions.model_copy(update={"exclusion": compiled})

    def column(self, table: str, name: str, place: str) -> tuple[str, str]:
        """A column named outright, and the family of its type."""
        columns = self.columns(table, place)
        if find_column(name, columns) is None:
            raise InputError(f"{place}: {self._no_column(table, name)}")
        return self._compile({"t": table}, name, place)

    def condition(self, table: str, sql: str | None, place: str, **others: str) -> str:
        """A true-or-false expression; always true for none. `others` adds tables by alias."""
        if sql is None:
            return "true"
        compiled, kind = self._compile(others or {"t": table}, sql, place)
        if kind not in ("boolean", "null"):
            raise InputError(f'{place}: should be true or false, such as "{sql} = 1".')
        return compiled

    def number(self, table: str, sql: str, place: str) -> str:
        compiled, kind = self._compile({"t": table}, sql, place)
        if kind == "boolean":
            return f"case when {compiled} then 1 when not {compiled} then 0 end"
        if kind not in _NUMERIC:
            raise InputError(
                f"{place}: '{sql}' is not a number. Cast it, or set its type under the "
                "source's `types`."
            )
        return compiled

    def comparable(self, table: str, sql: str, place: str) -> str:
        """Not every type can be sorted, but its text can."""
        compiled, kind = self._compile({"t": table}, sql, place)
        return compiled if kind in (*_NUMERIC, "text") else self.dialect.cast(compiled, "text")

    def is_present(self, table: str, sql: str, place: str, *, zero_counts: bool) -> str:
        compiled, kind = self._compile({"t": table}, sql, place)
        if kind == "boolean":
            return compiled
        return (
            f"{compiled} <> 0"
            if kind in _NUMERIC and not zero_counts
            else f"{compiled} is not null"
        )

    def is_always_known(self, table: str, sql: str) -> bool:
        """Whether it is a column of ours that is never null, so that its count is the rows'."""
        return sql in BUILT_COLUMNS.get(table, {}).keys() - _MAY_BE_NULL

    def _compile(self, tables: dict[str, str], sql: str, place: str) -> tuple[str, str]:
        columns = {alias: self.columns(table, place) for alias, table in tables.items()}
        column = find_column(sql, columns.get("t", {}))
        compiled = self.dialect.quote(column) if column else enclosed(sql, self.dialect)
        rows = " cross join ".join(
            f"({self.dialect.values(types, [])}) as {alias}" for alias, types in columns.items()
        )
        # WHERE refuses aggregates and window functions, which a row's value cannot hold.
        query = f"select {compiled} as compiled from {rows} where {compiled} is null"
        try:
            engine_type = self.warehouse.columns(query)["compiled"]
        except QueryError as error:
            raise self._explain(list(tables.values()), sql, place, error) from error
        return compiled, family(self.dialect.engine, engine_type)

    def _explain(self, tables: list[str], sql: str, place: str, error: QueryError) -> InputError:
        known = {column for table in tables for column in self.staging.types[table]}
        reason = brief(error)
        blamed = words(reason) if "column" in reason.lower() else set()
        for word in sorted((words(sql) & blamed) - {*known, "earlier", "later"}, key=len)[::-1]:
            if f'"{word}"' in reason.lower() or f"`{word}`" in reason.lower():
                text = re.search(rf'(?:=|<>|\blike|\bin \()\s*"?({re.escape(word)})', sql, re.I)
                hint = f" If it is text, write '{text[1]}' in single quotes." if text else ""
                return InputError(f"{place}: {self._no_column(tables[0], word)}{hint}")
        if "aggregate" in reason.lower():
            reason = "Write it for one row: the metric's type does the adding up."
        return InputError(f"{place}: the SQL does not compile. {reason}")

    def _no_column(self, table: str, name: str) -> str:
        missing, available = f"{table} has no column '{name}'.", self.staging.available
        lent = [c for source in self.staging.dimensions.tables for c in available[source]]
        if table == EXCLUSION:
            return (
                f"no dimension table has a column '{name}'. That is a source with a row for each "
                f"user and no occurred_at. {did_you_mean(name.lower(), lent) if lent else ''}"
            )
        if table in ("observations", "page_views"):
            if theirs := find_column(name, available[table]):
                return (
                    f"{missing} Twyman keeps that name for itself, so read yours under another: "
                    f"`columns: {{my_{name}: {theirs}}}` in sources.events."
                )
            if name in ("value", "load_time_ms", "revenue"):
                ours = "value" if name == "revenue" else name
                return (
                    f"{missing} Name yours with `columns: {{{ours}: ...}}` in sources.events. "
                    "If there is none, leave this metric out."
                )
        for source, columns in available.items():
            if source != table and find_column(name, columns):
                return f"{missing} It is a column of {source}."
        known = dict.fromkeys([*self.staging.types[table], *available.get(table, []), *lent])
        return f"{missing} {did_you_mean(name.lower(), known)}"
