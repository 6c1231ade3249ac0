"""Assemble a source's SELECT: scan it, pick its columns, convert them and flag bad rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from twyman.definitions.source import Source
from twyman.sources.context import FILE, FLAW, Context, Scan, brief
from twyman.sources.dates import has_only_dates, is_written_as_date
from twyman.sources.expressions import Bound, Scope, unreadable
from twyman.sources.files import scan_files
from twyman.sources.mapping import expected_names, plan_columns, plan_filters, require_columns
from twyman.sources.presets import load_preset
from twyman.sources.schema import REQUIRED, ColumnType, Kind, Target
from twyman.sources.spelling import CODE, Sample, guess_type, take_samples
from twyman.sources.values import Conversion, convert
from twyman.warehouse.base import QueryError, Warehouse
from twyman.warehouse.dialect import family

_TARGET_OF_FAMILY: dict[str, Target] = {
    "text": "text",
    "label": "text",
    "null": "text",
    "boolean": "boolean",
    "decimal": "number",
    "float": "number",
    "instant": "time",
    "local_time": "time",
}
_TYPE_OF_TARGET: dict[Target, ColumnType] = {
    "id": "text",
    "text": "text",
    "number": "number",
    "integer": "number",
    "boolean": "boolean",
    "time": "time",
}


@dataclass(frozen=True)
class StagedSource:
    sql: str  # gives `columns`, then FLAGS
    columns: dict[str, ColumnType]
    available: list[str]
    is_slow_to_read: bool
    is_dated: bool = False  # its times are all dates


@dataclass(frozen=True)
class _Output:
    raw: str
    label: str
    type: ColumnType
    conversion: Conversion

    @property
    def value(self) -> str:
        return self.raw.replace("_raw_", "_read_", 1)


def stage_source(
    name: str,
    source: Source,
    *,
    kind: Kind,
    relation: str | None,
    base_dir: Path,
    mentioned: Collection[str],
    warehouse: Warehouse,
) -> StagedSource:
    """Inspect a source and write the SELECT that reads it. Raises InputError."""
    context, preset = Context(name, source, warehouse), load_preset(source.preset)
    if source.path:
        expected = expected_names(context, preset, mentioned)
        scan = scan_files(context, base_dir, expected, preset.headerless_fields.split())
    else:
        scan = _scan_relation(context, relation or source.table)

    wishes = plan_columns(context, scan, kind, preset, mentioned)
    filters = plan_filters(context, scan, kind, preset)
    scope = Scope(context, scan, [*wishes.values(), *filters])
    picked = {ours: bound for ours, wish in wishes.items() if (bound := scope.bind(wish))}
    require_columns(context, scan, kind, picked)

    raws = {ours: context.quote(f"_raw_{ours}") for ours in picked}
    conditions = [bound for wish in filters if (bound := scope.bind(wish))]
    rows = scope.select({raws[ours]: bound for ours, bound in picked.items()}, conditions)
    if source.from_event:
        event_name = f"cast({raws['event_name']} as {context.engine.text})"
        rows = f"select * from ({rows}) as t where {event_name} = {context.text(source.from_event)}"
        if kind == "assignments":
            del picked["event_name"]

    labels = {ours: bound.pick.column or ours for ours, bound in picked.items()}
    to_sample = {raws[ours]: labels[ours] for ours in picked if _is_parsed(context, picked[ours])}
    samples = take_samples(context, rows, to_sample)
    ids = {bound.pick.column for bound in picked.values() if bound.pick.target == "id"} - {None}
    outputs = {
        ours: _output(context, scan, bound, raws[ours], labels[ours], samples, ids)
        for ours, bound in picked.items()
    }
    sql = _select(context, kind, rows, outputs, "false")
    context.describe(sql)
    _require_readable_times(context, rows, outputs, picked)
    time = "assigned_at" if kind == "assignments" else "occurred_at"
    is_timed = kind != "plain" and time in outputs and outputs[time].type == "time"
    is_dated = is_timed and has_only_dates(context, sql, time)
    if is_dated:
        sql = _select(context, kind, rows, outputs, "true")
    elif is_timed and kind == "facts" and outputs[time].raw in samples:
        is_date = is_written_as_date(context, outputs[time].raw, outputs[time].value)
        sql = _select(context, kind, rows, outputs, is_date)
    types = {ours: output.type for ours, output in outputs.items()}
    return StagedSource(sql, types, list(scan.types), scan.is_text, is_dated)


def _scan_relation(context: Context, relation: str | None) -> Scan:
    key = "model" if context.source.model else "table"
    if relation is None:
        raise context.error(key, "the source has no path, and no relation was found for it.")
    try:
        types = context.warehouse.columns(f"select * from {relation}")
    except QueryError as error:
        raise context.error(key, f"cannot read {relation}. {brief(error)}") from error
    origin = context.text(context.source.model or context.source.table or relation)
    text = context.engine.text
    extras = f"cast({origin} as {text}) as {FILE}, cast(null as {text}) as {FLAW}"
    return Scan(f"select *, {extras} from {relation}", types)


def _is_parsed(context: Context, bound: Bound) -> bool:
    """Whether this is text that may hold another type."""
    if bound.pick.target is None:
        return bound.is_untyped
    is_text = family(context.engine, bound.type_name) == "text"
    return is_text and bound.pick.target not in ("id", "text")


def _output(
    context: Context,
    scan: Scan,
    bound: Bound,
    raw: str,
    label: str,
    samples: dict[str, Sample],
    ids: Collection[str | None],
) -> _Output:
    target, sample = bound.pick.target, samples.get(raw)
    if target is None and sample:
        guess = "text" if bound.pick.column in ids else guess_type(sample)
        if guess == "empty" and not sample.search(".+"):
            # Nothing tells its type, and an untyped null compiles in any metric.
            return _Output(raw, label, "text", Conversion("null"))
        target = "text" if guess == "json" or guess == "empty" else guess
    stored_as = family(context.engine, bound.type_name)
    target = target or _TARGET_OF_FAMILY.get(stored_as)
    if target is None:
        return _Output(raw, label, "number" if stored_as == "integer" else "other", Conversion(raw))
    if _is_clean_parquet(context, scan, bound, target):
        return _Output(raw, label, _TYPE_OF_TARGET[target], Conversion(raw))
    conversion = convert(
        context,
        raw,
        bound.type_name,
        target,
        label=label,
        is_untyped=bound.is_untyped,
        sample=sample,
        separators=scan.separators,
    )
    if sample and target == "number" and bound.pick.target is None:
        # A code such as 007 that the sample missed must not merge with 7.
        guarded = f"case when not {context.matches(raw, CODE)} then {conversion.sql} end"
        conversion = replace(conversion, sql=guarded)
    return _Output(raw, label, _TYPE_OF_TARGET[target], conversion)


def _is_clean_parquet(context: Context, scan: Scan, bound: Bound, target: Target) -> bool:
    """Parquet is scanned many times, so one look for blanks and NaN spares each scan the check."""
    if not context.source.path or scan.is_text or not bound.pick.column or bound.is_untyped:
        return False
    match bound.type_name, target:
        case "VARCHAR", "id" | "text":
            is_bad = f"{bound.sql} = ''"
        case "DOUBLE", "number":
            is_bad = f"not isfinite({bound.sql})"
        case _:
            return False
    return not context.read(f"select 1 as found from ({scan.sql}) where {is_bad} limit 1")["found"]


def _select(
    context: Context, kind: Kind, rows: str, outputs: dict[str, _Output], is_date: str
) -> str:
    checks = [(f"{FLAW} is not null", "unreadable_value", FLAW)]
    for output in outputs.values():
        if output.conversion.was_present:
            detail = unreadable(context, output.label, output.raw)
            checks.append((output.conversion.failed(output.value), "unreadable_value", detail))
    time = outputs.get("assigned_at" if kind == "assignments" else "occurred_at")
    if time and (kind == "assignments" or "occurred_at" in REQUIRED[kind]):
        is_blank = f"{time.value} is null"
        if kind == "assignments":  # someone without a variant was never assigned
            is_blank += f" and {outputs['variant'].value} <> 'NA'"
        checks.append((is_blank, "missing_time", context.text(f"column {time.label}: blank")))

    problem = " ".join(f"when {test} then '{reason}'" for test, reason, _ in checks)
    detail = " ".join(f"when {test} then {FILE} || ', ' || {words}" for test, _, words in checks)
    values = [f"{output.conversion.sql} as {output.value}" for output in outputs.values()]
    named = [f"{output.value} as {context.quote(ours)}" for ours, output in outputs.items()]
    named += [f"case {problem} end as _problem", f"case {detail} end as _problem_detail"]
    named.append(f"{is_date} as _is_date")
    converted = f"select\n{_listed(['*', *values])}\nfrom ({rows}) as t"
    return f"select\n{_listed(named)}\nfrom ({converted}) as t"


def _listed(items: list[str]) -> str:
    return ",\n".join(f"    {item}" for item in items)


def _require_readable_times(
    context: Context, rows: str, outputs: dict[str, _Output], picked: dict[str, Bound]
) -> None:
    """A time column with nothing readable at its head lacks a setting, so name that setting."""
    for ours, output in outputs.items():
        conversion = output.conversion
        if picked[ours].pick.target != "time" or not conversion.was_present:
            continue
        head = context.read(
            f"select cast({output.raw} as {context.engine.text}) as raw, "
            f"{conversion.sql} is not null as is_read "
            f"from (select * from ({rows}) as t limit 200) as t "
            f"where {conversion.was_present} and {FLAW} is null"
        )
        if head["raw"] and not any(head["is_read"]):
            example = head["raw"][0]
            problem = f'column {output.label} holds "{example}", which cannot be read as a time.'
            if example.replace(".", "").replace(",", "").isdigit():
                units = "seconds, milliseconds, microseconds, nanoseconds or spreadsheet_days"
                raise context.error("epoch_unit", f"{problem} Set `epoch_unit` to {units}.")
            advice = 'Set `date_format` to its format, such as "%d/%m/%y %H:%M".'
            raise context.error("date_format", f"{problem} {advice}")
