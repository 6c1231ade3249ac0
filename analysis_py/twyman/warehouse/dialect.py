"""How each engine spells names and text, so that users' text stays text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    name: str
    identifier_quote: str = '"'
    backslash_escapes: bool = False

    def quote(self, identifier: str) -> str:
        mark = self.identifier_quote
        return mark + identifier.replace(mark, mark * 2) + mark

    def text(self, literal: str) -> str:
        if self.backslash_escapes:
            # Spark would also substitute ${...} inside a literal.
            escaped = literal.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{")
            return f"'{escaped}'"
        return "'" + literal.replace("'", "''") + "'"


DIALECTS = {
    "duckdb": Dialect("duckdb"),
    "postgres": Dialect("postgres"),
    "spark": Dialect("spark", identifier_quote="`", backslash_escapes=True),
}
