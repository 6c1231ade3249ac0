"""Assemble a source's SELECT: scan it, pick its columns, convert them and flag bad rows."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from twyman.definitions.source import Source
from twyman.sources.context import FILE, FLAW, REPLACED, Context, Scan, brief
from twyman.sources.dates import has_only_dates, is_written_as_date
from twyman.sources.event_names import is_from_event
from twyman.sources.expressions import Bound, Scope
from twyman.sources.files import scan_files
from twyman.sources.likely_times import likely_time
from twyman.sources.mapping import Wish, expected_names, plan_columns, plan_filters, require_columns
from twyman.sources.narrowing import Narrowing
from twyman.sources.outputs import Output, is_parsed, plan_output
from twyman.sources.presets import load_preset
from twyman.sources.schema import FLAGS, REQUIRED, Kind
from twyman.sources.spelling import take_samples
from twyman.sources.sql_text import can_change, parse
from twyman.sources.staged import StagedSource, TextFiles
from twyman.sources.vendor_tables import without_overlap
from twyman.warehouse.base import QueryError, Warehouse

# Without one of these, nothing says whose row it is, or when or what it was.
_WHO_AND_WHEN = {"user_id": "text", "anonymous_id": "text", "occurred_at": "time"}
_ESSENTIAL = {*_WHO_AND_WHEN, "assigned_at", "event_name", "experiment_id", "variant"}


def stage_source(
    name: str,
    source: Source,
    *,
    kind: Kind,
    relation: str | None,
    base_dir: Path,
    mentioned: Collection[str],
    warehouse: Warehouse,
    to_lend: Collection[str] = (),
    ids: Collection[str] = (),
    is_glance: bool = False,
    since: datetime | None = None,
) -> StagedSource:
    """Inspect a source and write the SELECT that reads it. Raises InputError.

    Facts without `occurred_at` are a dimension table, which also reads the columns `to_lend`.
    Any of `ids` that it has are read as ids, and can key a dimension table.
    """
    context = Context(name, source, warehouse, is_glance, since)
    preset, files = load_preset(source.preset), None
    if source.path:
        expected = expected_names(context, preset, mentioned)
        scan, files = scan_files(context, base_dir, expected, preset.headerless_fields.split())
    else:
        scan = without_overlap(context, _scan_relation(context, relation or source.table))

    wishes = plan_columns(context, scan, kind, preset, mentioned, ids)
    if kind == "facts" and not ("occurred_at" in wishes or source.preset or source.from_event):
        kind = "dimensions"
        wishes = plan_columns(context, scan, kind, preset, {*mentioned, *to_lend}, ids)
    filters = plan_filters(context, scan, kind, preset)
    scope = Scope(context, scan, [*wishes.values(), *filters])
    picked = {ours: bound for ours, wish in wishes.items() if (bound := scope.bind(wish))}
    if kind != "dimensions" or picked.keys().isdisjoint(ids):
        require_columns(context, scan, kind, picked)

    raws = {ours: context.quote(f"_raw_{ours}") for ours in picked}
    conditions = [bound for wish in filters if (bound := scope.bind(wish))]
    rows = scope.select({raws[ours]: bound for ours, bound in picked.items()}, conditions)
    rows, everything = _of_the_event(context, rows), dict(picked)
    if source.from_event and kind == "assignments":
        del picked["event_name"]

    labels = {ours: bound.pick.column or ours for ours, bound in picked.items()}
    to_sample = {raws[ours]: labels[ours] for ours in picked if is_parsed(context, picked[ours])}
    samples = take_samples(context, rows, to_sample)
    id_cells = {bound.pick.column for bound in picked.values() if bound.pick.target == "id"} - {
        None
    }
    outputs = {
        ours: plan_output(context, scan, bound, raws[ours], labels[ours], samples, id_cells)
        for ours, bound in picked.items()
    }
    flags = _flags(context, kind, outputs, {ours: scope.flaws(picked[ours]) for ours in picked})
    sql = _select(context, rows, outputs, flags)
    context.describe(sql)
    _require_readable_times(context, rows, outputs, picked)

    time = "assigned_at" if kind == "assignments" else "occurred_at"
    is_timed = kind != "plain" and time in outputs and outputs[time].type == "time"
    if is_dated := is_timed and has_only_dates(context, sql, time):
        flags["_is_date"] = "true"
    elif is_timed and kind == "facts" and outputs[time].raw in samples:
        flags["_is_date"] = is_written_as_date(context, outputs[time].raw, outputs[time].value)

    filtered_sql = None
    if source.where:
        # A user's own SQL may fail on the very rows that they filter out.
        safe = {
            ours: outputs[ours]
            for ours in _WHO_AND_WHEN
            if kind != "plain" and ours in picked
            if picked[ours].pick.column or not wishes[ours].is_explicit
        }
        needed = [*safe, *(["event_name"] if source.from_event else [])]
        filtered = scope.select_filtered({raws[c]: everything[c] for c in needed}, conditions)
        filtered_sql = _select_filtered(context, filtered, safe)
    # A copy loses the order of the rows, which stands in for assignments' times and users.
    is_copied = scan.is_text and is_timed and (kind != "assignments" or "user_id" in outputs)
    return StagedSource(
        _select(context, rows, outputs, flags),
        {ours: output.type for ours, output in outputs.items()},
        list(scan.types),
        is_dated,
        filtered_sql,
        likely_time(context, scan) if kind == "dimensions" else None,
        time if is_timed else None,
        tuple(c for c, bound in picked.items() if wishes[c].is_explicit and not bound.pick.column),
        Narrowing(context, scan, picked[time]) if is_timed else None,
        files if is_timed and kind != "assignments" else None,
        _select(context, rows, outputs, flags, FILE),
        _text_files(context, scan, [*wishes.values(), *filters]) if is_copied else None,
    )


def _text_files(context: Context, scan: Scan, wishes: list[Wish]) -> TextFiles:
    own_sql = [pick.sql for wish in wishes if wish.is_explicit for pick in wish.options if pick.sql]
    if any(can_change(parse(sql, "duckdb")) for sql in own_sql):
        return TextFiles(context, dict.fromkeys(scan.versions, uuid4().hex))
    return TextFiles(context, scan.versions)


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


def _of_the_event(context: Context, rows: str) -> str:
    if not context.source.from_event:
        return rows
    event_name = f"cast({context.quote('_raw_event_name')} as {context.engine.text})"
    return f"select * from ({rows}) as t where {is_from_event(context, event_name)}"


def _flags(
    context: Context, kind: Kind, outputs: dict[str, Output], flaws: dict[str, list[str]]
) -> dict[str, str]:
    """A cell that cannot be read costs its whole row only if the row is nothing without it."""
    fatal = [
        (f"{FLAW} = {REPLACED}", "duplicate", "null"),
        (f"{FLAW} is not null", "unreadable_value", FLAW),
    ]
    partial = []
    for ours, output in outputs.items():
        failures = [(f"{flaw} is not null", flaw) for flaw in flaws[ours]]
        if output.conversion.was_present:
            place = context.text(f"column {output.label}")
            failures.append((output.conversion.failed(output.value), place))
        if ours in _ESSENTIAL or kind == "plain":
            fatal += [(test, "unreadable_value", place) for test, place in failures]
        else:
            partial += [(test, ours, place) for test, place in failures]
    time = outputs.get("assigned_at" if kind == "assignments" else "occurred_at")
    if time and (kind == "assignments" or "occurred_at" in REQUIRED[kind]):
        is_blank = f"{time.value} is null"
        if kind == "assignments":  # someone without a variant was never assigned
            is_blank += f" and {outputs['variant'].value} <> 'NA'"
        fatal.append((is_blank, "missing_time", context.text(f"column {time.label}")))

    problems = " ".join(f"when {test} then '{reason}'" for test, reason, _ in fatal)
    places = " ".join(f"when {test} then {FILE} || ', ' || {at}" for test, _, at in fatal + partial)
    names = ", ".join(
        f"case when {test} then {context.text(ours)} end" for test, ours, _ in partial
    )
    none = f"cast(null as {context.engine.text})"
    return {
        "_problem": f"case {problems} end",
        "_problem_detail": f"case {places} end",
        "_unreadable": f"nullif(concat_ws('|', {names}), '')" if partial else none,
        "_is_date": "false",
    }


def _select(
    context: Context, rows: str, outputs: dict[str, Output], flags: dict[str, str], *extras: str
) -> str:
    values = [f"{output.conversion.sql} as {output.value}" for output in outputs.values()]
    named = [f"{output.value} as {context.quote(ours)}" for ours, output in outputs.items()]
    named += [f"{flags[name]} as {name}" for name in FLAGS]
    converted = f"select\n{_listed(['*', *values])}\nfrom ({rows}) as t"
    return f"select\n{_listed([*named, *extras])}\nfrom ({converted}) as t"


def _select_filtered(context: Context, rows: str, outputs: dict[str, Output]) -> str:
    """Rows that the filter rejects may hold anything, so only the undecided ones are read."""
    listed = [f"{context.text(context.name)} as source_name", "_verdict is null as is_undecided"]
    for ours, column_type in _WHO_AND_WHEN.items():
        value = outputs[ours].conversion.sql if ours in outputs else "null"
        undecided = f"case when _verdict is null then {value} end"
        listed.append(f"{context.warehouse.dialect.cast(undecided, column_type)} as {ours}")
    return f"select\n{_listed([*listed, FILE])}\nfrom ({_of_the_event(context, rows)}) as t"


def _listed(items: list[str]) -> str:
    return ",\n".join(f"    {item}" for item in items)


def _require_readable_times(
    context: Context, rows: str, outputs: dict[str, Output], picked: dict[str, Bound]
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
            problem = f"column {output.label} cannot be read as a time."
            if head["raw"][0].replace(".", "").replace(",", "").isdigit():
                units = "seconds, milliseconds, microseconds, nanoseconds or spreadsheet_days"
                raise context.error("epoch_unit", f"{problem} Set `epoch_unit` to {units}.")
            advice = 'Set `date_format` to its format, such as "%d/%m/%y %H:%M".'
            raise context.error("date_format", f"{problem} {advice}")
