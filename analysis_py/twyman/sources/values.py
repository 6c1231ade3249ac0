"""SQL that converts one column to the type that we need, giving null for what it cannot read."""

from dataclasses import dataclass

from twyman.sources import spelling
from twyman.sources.context import Context
from twyman.sources.presets import load_preset
from twyman.sources.schema import Target
from twyman.sources.spelling import Sample
from twyman.warehouse.dialect import family

NULL_IDS = ("", "NULL", "null", "\\N", "NA", "N/A", "NaN", "None", "undefined")
NULL_UNITS = tuple(word for word in NULL_IDS if word != "NA")  # North America, or Namibia
# Postgres takes these names for fixed offsets, though their clocks change in summer.
_CITIES = {"CET": "Brussels", "MET": "Brussels", "EET": "Athens", "WET": "Lisbon"}
MICROSECONDS = {"seconds": 1e6, "milliseconds": 1e3, "microseconds": 1, "nanoseconds": 1e-3}
# Between 1990 and 2100 the units cannot be mistaken for each other.
_EARLIEST, _LATEST = 631_152_000e6, 4_102_444_800e6


@dataclass(frozen=True)
class Conversion:
    sql: str
    # When a null result means an unreadable value, not a missing one. None: never.
    was_present: str | None = None

    def failed(self, result: str) -> str:
        return f"case when {result} is null then {self.was_present} end"


def convert(
    context: Context,
    x: str,
    type_name: str,
    target: Target,
    *,
    label: str,
    is_untyped: bool = False,
    sample: Sample | None = None,
    separators: frozenset[str] = frozenset(),
    nulls: tuple[str, ...] = NULL_IDS,
) -> Conversion:
    """Convert the column `x`. Text needs a `sample` to become anything else."""
    kind = family(context.engine, type_name)
    if target in ("id", "text"):
        return _to_text(context, x, type_name, target, is_untyped, nulls)
    if sample:
        present = f"not {spelling.is_missing(context, x)}"
        trimmed = x if is_untyped else f"trim({x})"
        if target == "time":
            return Conversion(_parse_time(context, trimmed, sample), present)
        if target == "boolean":
            return Conversion(_parse_boolean(context, trimmed), present)
        number = _parse_number(context, trimmed, sample, separators)
        return Conversion(_whole(number) if target == "integer" else number, present)

    present = f"{x} is not null"
    double = f"cast({x} as {context.engine.double})"
    match target, kind:
        case "time", "instant":
            return Conversion(context.engine.instant_to_utc.format(x=x))
        case "time", "local_time" | "null":
            return Conversion(local_to_utc(context, context.engine.local_time.format(x=x)))
        case "time", "integer" | "decimal" | "float":
            return Conversion(_from_epoch(context, double), present)
        case "number", "boolean":
            return Conversion(f"cast(cast({x} as int) as {context.engine.double})")
        case "number", "integer" | "null":
            return Conversion(double)
        case "number", "float" | "decimal":
            return Conversion(_finite(context, double), present)
        case "integer", "integer" | "null":
            return Conversion(f"cast({x} as bigint)")
        case "integer", "float" | "decimal":
            return Conversion(_whole(x), present)
        case "boolean", "boolean" | "null":
            return Conversion(f"cast({x} as boolean)")
        case "boolean", "integer" | "float" | "decimal":
            return Conversion(f"case {x} when 1 then true when 0 then false end", present)
    raise context.error(
        f"columns.{label}", f"a {type_name} cannot be read as a {target}. Convert it with `sql`."
    )


def as_text(context: Context, x: str, type_name: str) -> str:
    """Any value as text: 7.0 is 7, an instant names UTC, and a JSON string loses its quotes."""
    engine = context.engine
    cast = f"cast({{}} as {engine.text})".format
    match family(engine, type_name):
        case "text":
            return x
        case "float" | "decimal":
            return f"coalesce({cast(_whole(x))}, {cast(x)})"
        case "instant":
            return f"{cast(engine.instant_to_utc.format(x=x))} || 'Z'"
        case "json":
            return engine.json_field.format(x=x, path="'$'")
    return cast(x)


def _to_text(
    context: Context,
    x: str,
    type_name: str,
    target: Target,
    is_untyped: bool,
    nulls: tuple[str, ...],
) -> Conversion:
    text = as_text(context, x, type_name)
    if family(context.engine, type_name) == "float":
        # Past 2^53 a float has already merged neighbouring ids.
        return Conversion(f"case when abs({x}) < {2**53} then {text} end", f"{x} is not null")
    if target == "id" and (is_untyped or family(context.engine, type_name) == "text"):
        return _to_id(context, x, ", ".join(map(context.text, nulls)))
    blank_as_null = f"nullif({text}, '')"
    return Conversion(f"nfc_normalize({blank_as_null})" if is_untyped else blank_as_null)


def _to_id(context: Context, x: str, nulls: str) -> Conversion:
    # DuckDB would turn a long IN list into a join.
    present = f"not list_contains([{nulls}], {x})" if context.is_duckdb else f"{x} not in ({nulls})"
    # A spreadsheet that rounds an id to 1.23457E+15 merges its neighbours too.
    is_rounded = f"({x} like '%+%' and {context.matches(x, '[0-9][.,][0-9]+[eE][+][0-9]+')})"
    return Conversion(f"case when {present} and not {is_rounded} then {x} end", present)


def _finite(context: Context, x: str) -> str:
    return f"case when {context.engine.is_finite.format(x=x)} then {x} end"


def _whole(x: str) -> str:
    # DuckDB reads Parquet's widest decimals as floats, whose last digit may be off.
    is_whole = f"abs({x} - round({x})) <= abs({x}) * 1e-15"
    whole = f"case when {is_whole} then cast(round({x}) as bigint) end"
    # Nested, because an engine may round a NaN before it has compared it.
    return f"case when abs({x}) < 9e18 then {whole} end"


def _parse_boolean(context: Context, x: str) -> str:
    true, false = (", ".join(map(context.text, words)) for words in (spelling.TRUE, spelling.FALSE))
    return f"case when lower({x}) in ({true}) then true when lower({x}) in ({false}) then false end"


def _parse_number(context: Context, x: str, sample: Sample, separators: frozenset[str]) -> str:
    engine = context.engine
    if spelling.guess_type(sample) == "boolean":
        flag = f"cast({_parse_boolean(context, x)} as int)"
        return f"coalesce({flag}, {_finite(context, engine.parse_number.format(x=x))})"
    mark = spelling.decimal_mark(sample, separators)
    plain = engine.parse_number.format(x=x)
    if mark is None:
        return _finite(context, plain)
    bare = engine.remove.format(
        x=f"replace({x}, '\u2212', '-')", pattern=context.text(f"[^-+0-9eE{mark}]")
    )
    parsed = engine.parse_number.format(x=f"replace({bare}, ',', '.')")
    dressed = f"case when {context.matches(x, spelling.NUMBERS[mark])} then {parsed} end"
    return _finite(context, dressed if mark == "," else f"coalesce({plain}, {dressed})")


def local_to_utc(context: Context, x: str) -> str:
    return _in_zone(context, context.engine.local_to_utc, x)


def utc_to_local(context: Context, x: str) -> str:
    return _in_zone(context, context.engine.utc_to_local, x)


def _in_zone(context: Context, template: str, x: str) -> str:
    zone = context.source.timezone
    name = f"Europe/{_CITIES[zone]}" if zone in _CITIES else zone
    return x if zone == "UTC" else template.format(x=x, zone=context.text(name))


def _from_epoch(context: Context, x: str) -> str:
    def to_time(microseconds: str) -> str:
        time = context.engine.microseconds_to_utc.format(x=f"cast(round({microseconds}) as bigint)")
        is_local = unit == "spreadsheet_days" or load_preset(context.source.preset).epochs_are_local
        return local_to_utc(context, time) if is_local else time

    unit = context.source.epoch_unit
    if unit == "spreadsheet_days":
        local = to_time(f"round(({x} - 25569) * 86400) * 1000000")
        return f"case when {x} between 61 and 99999 then {local} end"
    if unit:
        scaled = f"{x} * {MICROSECONDS[unit]:e}"
        return f"case when abs({scaled}) < {_LATEST:e} then {to_time(scaled)} end"
    branches = " ".join(
        f"when {x} between {_EARLIEST / scale:e} and {_LATEST / scale:e} then {x} * {scale:e}"
        for scale in MICROSECONDS.values()
    )
    return to_time(f"case {branches} end")


def _parse_time(context: Context, x: str, sample: Sample) -> str:
    engine = context.engine
    readers = []
    for format_ in spelling.date_formats(sample):
        if not context.is_duckdb:
            raise context.error(
                f"columns.{sample.label}",
                "this engine reads only ISO 8601 times and epochs. Convert others with `sql`.",
            )
        parsed = f"try_strptime({x}, {context.text(format_)})"
        has_zone = "%z" in format_.lower()
        utc = engine.instant_to_utc.format(x=parsed) if has_zone else local_to_utc(context, parsed)
        # %Y would take 26 for the year 26.
        readers.append(f"case when year({parsed}) > 999 then {utc} end")

    date, clock = spelling.ISO_DATE, spelling.ISO_CLOCK
    local = engine.parse_local_time.format(x=x)
    instant = engine.instant_to_utc.format(x=engine.parse_instant.format(x=x))
    readers.append(
        f"case when {context.matches(x, f'{date}({clock})?')} then {local_to_utc(context, local)}"
        f" when {context.matches(x, f'{date}{clock}({spelling.ISO_UTC})')} then {local}"
        f" when {context.matches(x, f'{date}{clock}({spelling.ISO_ZONE})')} then {instant} end"
    )
    readers.append(_from_epoch(context, engine.parse_number.format(x=f"replace({x}, ',', '.')")))
    return f"coalesce({', '.join(readers)})"
