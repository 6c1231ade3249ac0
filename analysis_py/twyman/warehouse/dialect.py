"""How each engine spells names, types, literals and casts, so that users' text stays text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Engine:
    """Types and casts, by default DuckDB's. `{x}` is the value; none reads the session's zone."""

    text: str = "varchar"
    double: str = "double"
    timestamp: str = "timestamp"
    matches: str = "regexp_matches({x}, {pattern})"
    remove: str = "regexp_replace({x}, {pattern}, '', 'g')"
    is_finite: str = "isfinite({x})"
    parse_number: str = "try_cast({x} as double)"
    parse_local_time: str = "try_cast({x} as timestamp)"
    parse_instant: str = "try_cast(regexp_replace({x}, ' ([-+])', '\\1') as timestamptz)"
    local_time: str = "cast({x} as timestamp)"
    local_to_utc: str = "timezone('UTC', timezone({zone}, {x}))"
    utc_to_local: str = "timezone({zone}, timezone('UTC', {x}))"
    instant_to_utc: str = "timezone('UTC', {x})"
    microseconds_to_utc: str = "make_timestamp({x})"
    json_field: str = "json_extract_string({x}, {path})"
    instant_types: str = "timestamp.* with time zone|timestamptz.*"


@dataclass(frozen=True)
class Dialect:
    name: str
    engine: Engine = Engine()
    identifier_quote: str = '"'
    backslash_escapes: bool = False
    header: str = ""  # for a query that joins sources, as `sql_header` in dbt_project.yml

    @property
    def types(self) -> dict[str, str]:
        own = {"text": self.engine.text, "number": self.engine.double}
        return own | {"integer": "bigint", "boolean": "boolean", "time": self.engine.timestamp}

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


_NUMERAL = r"'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)?$'"
_POSTGRES = Engine(
    text="text",
    double="double precision",
    matches="({x} ~ {pattern})",
    is_finite="(abs({x}) < cast('infinity' as double precision))",
    parse_number=f"case when {{x}} ~ {_NUMERAL} then cast({{x}} as double precision) end",
    parse_local_time="cast({x} as timestamp)",
    parse_instant="cast({x} as timestamptz)",
    microseconds_to_utc="(timestamp '1970-01-01' + {x} * interval '1 microsecond')",
    json_field="(jsonb_path_query_first(cast({x} as jsonb), {path}) #>> '{{}}')",
)
_SPARK = Engine(
    text="string",
    timestamp="timestamp_ntz",
    matches="({x} rlike {pattern})",
    remove="regexp_replace({x}, {pattern}, '')",
    is_finite="(abs({x}) < cast('infinity' as double))",
    parse_number=f"case when {{x}} rlike {_NUMERAL} then try_cast({{x}} as double) end",
    parse_local_time="try_cast(replace({x}, '/', '-') as timestamp_ntz)",
    parse_instant="try_cast(replace({x}, ' +', '+') as timestamp_ltz)",
    local_time="cast({x} as timestamp_ntz)",
    local_to_utc="convert_timezone({zone}, 'UTC', {x})",
    utc_to_local="convert_timezone('UTC', {zone}, {x})",
    instant_to_utc="(timestamp_ntz '1970-01-01 00:00:00'"
    " + unix_micros({x}) * interval '0.000001' second)",
    microseconds_to_utc="(timestamp_ntz '1970-01-01 00:00:00' + {x} * interval '0.000001' second)",
    json_field="get_json_object({x}, {path})",
    instant_types="timestamp|timestamp_ltz",
)
DIALECTS = {
    "duckdb": Dialect("duckdb"),
    "postgres": Dialect(
        "postgres", _POSTGRES, header="set local jit = off; set local enable_nestloop = off; "
    ),
    "spark": Dialect("spark", _SPARK, identifier_quote="`", backslash_escapes=True),
}

_FAMILIES = {
    "text": r"varchar|text|string|character varying|character|char|bpchar",
    "label": r"uuid|enum|citext",
    "json": r"jsonb?",
    "boolean": r"bool(ean)?",
    "integer": r"u?(tiny|small|big|huge)?int(eger|[248])?|long|short|byte",
    "decimal": r"decimal|numeric",
    "float": r"double( precision)?|float[48]?|real",
    "local_time": r"date|timestamp(_s|_ms|_ns|_ntz| without time zone)?",
    "null": r'"?null"?|void',
}


def family(engine: Engine, type_name: str) -> str:
    """The group of engine types that are read alike: a key of _FAMILIES, instant or other."""
    bare = re.sub(r"\(.*\)", "", type_name.lower()).strip()
    groups = {"instant": engine.instant_types, **_FAMILIES}
    return next((name for name, types in groups.items() if re.fullmatch(types, bare)), "other")
