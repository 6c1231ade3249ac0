"""How each engine spells names, types and literals, so that users' text stays text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

_STANDARD_TYPES = {
    "text": "text",
    "number": "double precision",
    "integer": "bigint",
    "boolean": "boolean",
    "time": "timestamp",
}


@dataclass(frozen=True)
class Dialect:
    name: str
    identifier_quote: str = '"'
    backslash_escapes: bool = False
    types: Mapping[str, str] = field(default_factory=lambda: _STANDARD_TYPES)

    def quote(self, identifier: str) -> str:
        mark = self.identifier_quote
        return mark + identifier.replace(mark, mark * 2) + mark

    def text(self, literal: str) -> str:
        if self.backslash_escapes:
            # Spark would also substitute ${...} inside a literal.
            escaped = literal.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{")
            return f"'{escaped}'"
        return "'" + literal.replace("'", "''") + "'"

    def cast(self, sql: str, kind: str) -> str:
        """To one of our kinds of column, or else to a type of the engine's own."""
        return f"cast({sql} as {self.types.get(kind, kind)})"

    def number(self, value: float) -> str:
        # A bare 0.1 is a decimal, with decimal arithmetic.
        return self.cast(f"'{float(value)!r}'", "number")

    def time(self, moment: datetime) -> str:
        return self.cast(f"'{moment}'", "time")

    def values(self, columns: Mapping[str, str], rows: Iterable[Iterable[object]]) -> str:
        """A SELECT of literal rows. `columns` maps names to kinds."""
        tuples = [
            ", ".join("null" if value is None else self.text(str(value)) for value in row)
            for row in rows
        ]
        names = [self.quote(name) for name in columns]
        typed = ", ".join(
            f"{self.cast(name, kind)} as {name}"
            for name, kind in zip(names, columns.values(), strict=True)
        )
        listed = "),\n(".join(tuples or [", ".join(["null"] * len(names))])
        query = f"select {typed} from (values\n({listed})) as t ({', '.join(names)})"
        return query if tuples else f"{query} where false"


DIALECTS = {
    "duckdb": Dialect("duckdb"),
    "postgres": Dialect("postgres"),
    "spark": Dialect(
        "spark",
        identifier_quote="`",
        backslash_escapes=True,
        types=_STANDARD_TYPES | {"text": "string", "number": "double", "time": "timestamp_ntz"},
    ),
}
