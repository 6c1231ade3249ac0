"""Evaluate picked columns, users' SQL and filters over a scan.

A text file has no types, so an expression sees it in one of two ways: as written, which keeps
the spelling of ids, or typed, which lets it calculate and compare.
"""

import re
from dataclasses import dataclass

from twyman.sources.context import FILE, FLAW, Context, Scan, brief
from twyman.sources.mapping import Pick, Wish
from twyman.sources.schema import fold
from twyman.sources.spelling import Guess, guess_type, take_samples
from twyman.sources.sql_text import compares_sizes, enclosed, joins_text, names_in, parse
from twyman.sources.values import Conversion, as_text, convert, utc_to_local
from twyman.warehouse.base import QueryError
from twyman.warehouse.dialect import family

_ID_NAME = r"(?i:(.*[ _])?(user|uu)?id)|.*[a-z]I[dD]"
_SQL_TYPES = {"number": "double", "boolean": "boolean", "time": "timestamp", "json": "json"}


@dataclass(frozen=True)
class Bound:
    """A pick that compiles."""

    pick: Pick
    sql: str
    type_name: str
    needs_types: bool = False
    is_untyped: bool = False


class Scope:
    """The source's columns as expressions see them."""

    def __init__(self, context: Context, scan: Scan, wishes: list[Wish]) -> None:
        self.context, self.scan = context, scan
        picks = [pick for wish in wishes for pick in wish.options]
        used = {column for pick in picks for column in self._columns_in(pick.sql)}
        ids = {pick.column for pick in picks if pick.target in ("id", "text")}
        labels = {context.quote(name): name for name in sorted(used & scan.untyped)}
        samples = take_samples(context, scan.sql, labels)
        self.samples = {sample.label: sample for sample in samples.values()}
        stated = {fold(name): type_ for name, type_ in context.source.types.items()}
        self.guesses: dict[str, Guess] = {}
        for name, sample in self.samples.items():
            is_id = name in ids or re.fullmatch(_ID_NAME, name)
            self.guesses[name] = stated.get(fold(name)) or ("text" if is_id else guess_type(sample))

    def bind(self, wish: Wish) -> Bound | None:
        """The first of a wish's options that compiles."""
        for pick in wish.options:
            if pick.column:
                type_name = self.scan.types[pick.column]
                is_untyped = pick.column in self.scan.untyped
                return Bound(pick, self.context.quote(pick.column), type_name, False, is_untyped)
            try:
                return self._bind_sql(pick)
            except QueryError as error:
                if wish.is_explicit:
                    # In a file without a header, the names are a row's cells.
                    is_data = any(c[:1].isdigit() or "@" in c[1:] for c in self.scan.types)
                    known = "see the header" if is_data else ", ".join(list(self.scan.types)[:20])
                    message = f"this SQL does not compile. {brief(error)} Columns: {known}."
                    raise self.context.error(pick.key, message) from error
        return None

    def select(self, outputs: dict[str, Bound], filters: list[Bound]) -> str:
        """A SELECT of FILE, FLAW, the outputs and their flaws, over rows that pass the filters."""
        rows, is_kept, _ = self._judge(outputs, filters)
        flaw = f"coalesce({', '.join([FLAW, *self.flaws(*filters)])}) as {FLAW}"
        listed = ", ".join([FILE, flaw, *outputs, *self.flaws(*outputs.values())])
        return f"select {listed}\nfrom ({rows}) as t" + (f"\nwhere {is_kept}" if filters else "")

    def select_filtered(self, outputs: dict[str, Bound], filters: list[Bound]) -> str:
        """A SELECT of `_verdict`, FILE and the outputs, of rows that only the last filter drops."""
        rows, is_kept, (*others, last) = self._judge(outputs, filters)
        is_dropped = " and ".join([*others, f"not coalesce({is_kept}, false)"])
        listed = ", ".join([f"{last} as _verdict", FILE, *outputs])
        return f"select {listed}\nfrom ({rows}) as t\nwhere {is_dropped}"

    def flaws(self, *bounds: Bound) -> list[str]:
        """Columns that name a cell which these expressions needed and could not read."""
        columns = {column for bound in bounds for column in self._parsed_for(bound)}
        return [self._flaw(column) for column in sorted(columns)]

    def _judge(self, outputs: dict[str, Bound], filters: list[Bound]) -> tuple[str, str, list[str]]:
        """Every row with its outputs; the condition that keeps one; and the filters' columns."""
        conditions: dict[str, Bound] = {}
        for bound in filters:
            alias = f"_kept_by_{bound.pick.key}"
            while alias in conditions:
                alias += "_too"
            conditions[alias] = bound
        everything = outputs | conditions
        parsed = {column for bound in everything.values() for column in self._parsed_for(bound)}
        sql = self.scan.sql
        for needs_types in (False, True):
            for column in sorted(parsed & set(self._retyped(needs_types))):
                sql = self._retype(sql, column)
            if layer := {a: b for a, b in everything.items() if b.needs_types == needs_types}:
                values = ", ".join(f"{bound.sql} as {alias}" for alias, bound in layer.items())
                sql = f"select *, {values}\nfrom ({sql}) as t"
        # A row that the filter cannot judge is kept, to be reported.
        is_kept = " and ".join(conditions)
        if flaws := self.flaws(*filters):
            is_kept = f"coalesce({is_kept}, coalesce({', '.join(flaws)}) is not null)"
        if self.scan.is_text:
            is_kept += f" or {FLAW} is not null"
        return sql, is_kept, list(conditions)

    def _parsed_for(self, bound: Bound) -> set[str]:
        retyped = self._retyped(False) + (self._retyped(True) if bound.needs_types else [])
        return self._columns_in(bound.pick.sql) & set(retyped)

    def _flaw(self, column: str) -> str:
        return self.context.quote(f"_flaw_in_{column}")

    def _columns_in(self, sql: str) -> set[str]:
        words = set(map(fold, names_in(sql))) if sql else set()
        return {column for column in self.scan.types if fold(column) in words}

    def _retyped(self, needs_types: bool) -> list[str]:
        kinds = ("number", "boolean", "time", "empty") if needs_types else ("json",)
        return [column for column, guess in self.guesses.items() if guess in kinds]

    def _bind_sql(self, pick: Pick) -> Bound:
        dialect = self.context.warehouse.dialect
        sql, used = enclosed(pick.sql, dialect), self._columns_in(pick.sql)
        tree = parse(pick.sql, dialect.name)
        is_text = pick.target in ("id", "text") or joins_text(tree)
        order = [False, True] if is_text and not compares_sizes(tree) else [True, False]
        errors = []
        for needs_types in order if used & set(self._retyped(True)) else [False]:
            try:
                type_name = self._type_of(sql, pick, needs_types)
            except QueryError as error:
                errors.append(error)
                continue
            is_untyped = bool(used & self.scan.untyped)
            if family(self.context.engine, type_name) == "json":
                sql, type_name = as_text(self.context, sql, type_name), self.context.engine.text
            is_untyped &= family(self.context.engine, type_name) == "text"
            return Bound(pick, sql, type_name, needs_types, is_untyped)
        raise errors[0]

    def _type_of(self, sql: str, pick: Pick, needs_types: bool) -> str:
        rows = self.scan.sql
        if columns := self._retyped(False) + (self._retyped(True) if needs_types else []):
            types = {c: _SQL_TYPES.get(self.guesses[c]) for c in columns}
            blanks = [
                f"{f'cast(null as {type_})' if type_ else 'null'} as {self.context.quote(column)}"
                for column, type_ in types.items()
            ]
            rows = f"select * replace ({', '.join(blanks)}) from ({rows})"
        # A WHERE clause takes only what one row can answer, so it rejects aggregates.
        condition = f"{sql} is null" if pick.key.startswith("columns.") else sql
        query = f"select {sql} as x from ({rows}) as t where {condition}"
        return self.context.warehouse.columns(query)["x"]

    def _retype(self, rows: str, column: str) -> str:
        context, guess = self.context, self.guesses[column]
        raw = context.quote(f"_text_of_{column}")
        if guess == "empty":
            conversion = Conversion("null", "false")
        elif guess == "json":
            conversion = Conversion(f"try_cast({raw} as json)", f"{raw} is not null")
        else:
            conversion = convert(
                context,
                raw,
                "varchar",
                guess,
                label=column,
                is_untyped=True,
                sample=self.samples[column],
                separators=self.scan.separators,
            )
        value, name = conversion.sql, context.quote(column)
        if guess == "time":
            # Back on the source's clock, since the expression's result is read on that clock.
            value = utc_to_local(context, value)
        problem = f"case when {conversion.failed(name)} then {context.text(f'column {column}')} end"
        rows = (
            f"select * replace ({value} as {name}) from (select *, {name} as {raw} from ({rows}))"
        )
        return f"select *, {problem} as {self._flaw(column)}\nfrom ({rows})"
