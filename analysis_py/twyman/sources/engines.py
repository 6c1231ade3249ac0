"""The few casts that differ between engines. `{x}` is the value; none reads the session's zone."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Engine:
    text: str
    double: str
    matches: str
    remove: str
    is_finite: str
    parse_number: str
    parse_local_time: str
    parse_instant: str
    local_time: str
    local_to_utc: str
    instant_to_utc: str
    microseconds_to_utc: str
    json_field: str
    instant_types: str


_NUMERAL = r"'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)?$'"

ENGINES = {
    "duckdb": Engine(
        text="varchar",
        double="double",
        matches="regexp_matches({x}, {pattern})",
        remove="regexp_replace({x}, {pattern}, '', 'g')",
        is_finite="isfinite({x})",
        parse_number="try_cast({x} as double)",
        parse_local_time="try_cast({x} as timestamp)",
        parse_instant="try_cast(regexp_replace({x}, ' ([-+])', '\\1') as timestamptz)",
        local_time="cast({x} as timestamp)",
        local_to_utc="timezone('UTC', timezone({zone}, {x}))",
        instant_to_utc="timezone('UTC', {x})",
        microseconds_to_utc="make_timestamp({x})",
        json_field="json_extract_string({x}, {path})",
        instant_types="timestamp.* with time zone|timestamptz.*",
    ),
    "postgres": Engine(
        text="text",
        double="double precision",
        matches="({x} ~ {pattern})",
        remove="regexp_replace({x}, {pattern}, '', 'g')",
        is_finite="(abs({x}) < cast('infinity' as double precision))",
        parse_number=f"case when {{x}} ~ {_NUMERAL} then cast({{x}} as double precision) end",
        parse_local_time="cast({x} as timestamp)",
        parse_instant="cast({x} as timestamptz)",
        local_time="cast({x} as timestamp)",
        local_to_utc="timezone('UTC', timezone({zone}, {x}))",
        instant_to_utc="timezone('UTC', {x})",
        microseconds_to_utc="(timestamp '1970-01-01' + {x} * interval '1 microsecond')",
        json_field="(jsonb_path_query_first(cast({x} as jsonb), {path}) #>> '{{}}')",
        instant_types="timestamp.* with time zone|timestamptz",
    ),
    "spark": Engine(
        text="string",
        double="double",
        matches="({x} rlike {pattern})",
        remove="regexp_replace({x}, {pattern}, '')",
        is_finite="(abs({x}) < cast('infinity' as double))",
        parse_number=f"case when {{x}} rlike {_NUMERAL} then try_cast({{x}} as double) end",
        parse_local_time="try_cast(replace({x}, '/', '-') as timestamp_ntz)",
        parse_instant="try_cast(replace({x}, ' +', '+') as timestamp_ltz)",
        local_time="cast({x} as timestamp_ntz)",
        local_to_utc="convert_timezone({zone}, 'UTC', {x})",
        instant_to_utc="(timestamp_ntz '1970-01-01 00:00:00'"
        " + unix_micros({x}) * interval '0.000001' second)",
        microseconds_to_utc="(timestamp_ntz '1970-01-01 00:00:00'"
        " + {x} * interval '0.000001' second)",
        json_field="get_json_object({x}, {path})",
        instant_types="timestamp|timestamp_ltz",
    ),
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
