"""Decide which columns a source gives, and where each comes from."""

from collections.abc import Collection
from dataclasses import dataclass

from twyman.definitions.source import Expression
from twyman.errors import did_you_mean
from twyman.sources.context import Context, Scan
from twyman.sources.presets import Candidate, Preset
from twyman.sources.schema import (
    FLAGS,
    OPTIONAL,
    REQUIRED,
    TARGETS,
    Kind,
    Target,
    find_column,
    fold,
)
from twyman.warehouse.dialect import family


@dataclass(frozen=True)
class Pick:
    """One of the source's columns, or else an expression over them."""

    key: str  # its place in the definition
    column: str | None = None
    sql: str = ""
    target: Target | None = None


@dataclass(frozen=True)
class Wish:
    """An output column and the places it may come from, best first."""

    options: list[Pick]
    is_explicit: bool = False  # the user wrote it, so it must work


def expected_names(context: Context, preset: Preset, mentioned: Collection[str]) -> set[str]:
    """Names that are likely to stand in the header."""
    vendors = [option for options in preset.columns.values() for option in options]
    theirs = [*context.source.columns.values(), *vendors]
    return {*TARGETS, *mentioned, *(name for name in theirs if isinstance(name, str))}


def plan_columns(
    context: Context, scan: Scan, kind: Kind, preset: Preset, mentioned: Collection[str]
) -> dict[str, Wish]:
    source = context.source
    given = {fold(ours): theirs for ours, theirs in source.columns.items()}
    types = {fold(name): type_ for name, type_ in source.types.items()}
    words = {fold(word) for word in mentioned}
    own = [fold(column) for column in scan.types]
    names = [*REQUIRED[kind], *OPTIONAL[kind], *given, *(["event_name"] * bool(source.from_event))]
    names += [name for name in own if kind == "plain" or name in words] + sorted(words)

    wishes = {}
    for name in dict.fromkeys(names):
        if name in FLAGS:
            continue
        # An exposure event's time is its assignment's.
        is_event_time = name == "assigned_at" and source.from_event and name not in given
        lookup = "occurred_at" if is_event_time else name
        target = TARGETS.get(name)
        if target is None or (kind == "plain" and target not in ("id", "text")):
            target = types.get(name)
        if lookup in given:
            theirs = given[lookup]
            if theirs is not None:
                wishes[name] = Wish([_explicit(context, scan, name, theirs, target)], True)
            continue
        options = preset.columns.get(lookup, [lookup])
        picks = [_pick(context, scan, f"columns.{name}", option, target) for option in options]
        if any(picks):
            wishes[name] = Wish([pick for pick in picks if pick])
    if source.from_event and kind == "assignments":
        wishes.pop("occurred_at", None)
    for name in types:
        if name not in wishes and name not in preset.columns and not find_column(name, own):
            raise context.error(f"types.{name}", f"no such column. {did_you_mean(name, own)}")
    return wishes


def plan_filters(context: Context, scan: Scan, kind: Kind, preset: Preset) -> list[Wish]:
    filters = []
    if kind == "assignments":
        picks = [_pick(context, scan, "preset", each, None) for each in preset.assignments_where]
        filters.append(Wish([pick for pick in picks if pick]))
    if context.source.where:
        filters.append(Wish([Pick("where", sql=context.source.where)], True))
    return filters


def require_columns(context: Context, scan: Scan, kind: Kind, found: Collection[str]) -> None:
    required = list(REQUIRED[kind])
    if kind == "events" and "anonymous_id" in found:
        required.remove("user_id")
    if context.source.from_event:
        required += ["event_name", *(["assigned_at"] * (kind == "assignments"))]
    for name in required:
        if name not in found:
            raise context.error(
                f"columns.{name}",
                f"the source has no column '{name}'. {did_you_mean(name, scan.types)} "
                f"Name yours with `columns: {{{name}: ...}}`.",
            )


def _explicit(
    context: Context, scan: Scan, name: str, theirs: str | Expression, target: Target | None
) -> Pick:
    key = f"columns.{name}"
    if pick := _pick(context, scan, key, theirs, target):
        return pick
    hint = did_you_mean(str(theirs), scan.types)
    raise context.error(key, f"the source has no column '{theirs}'. {hint}")


def _pick(
    context: Context, scan: Scan, key: str, theirs: str | Expression, target: Target | None
) -> Pick | None:
    if isinstance(theirs, Expression):
        needed = theirs.if_has if isinstance(theirs, Candidate) else None
        is_possible = needed is None or find_column(needed, scan.types)
        return Pick(key, sql=theirs.sql, target=target) if is_possible else None
    if repeated := find_column(theirs, scan.repeated):
        raise context.error(
            key, f"the header repeats '{repeated}'. Name one as {repeated}_1 or {repeated}_2."
        )
    if column := find_column(theirs, scan.types):
        return Pick(key, column=column, target=target)
    head, *fields = theirs.split(".")
    if fields and (column := find_column(head, scan.types)):
        return Pick(key, sql=_nested(context, column, scan.types[column], fields), target=target)
    return None


def _nested(context: Context, column: str, type_name: str, fields: list[str]) -> str:
    if family(context.engine, type_name) not in ("text", "json"):
        return ".".join(map(context.quote, [column, *fields]))
    step = "['{}']" if context.warehouse.dialect.name == "spark" else '."{}"'
    path = "$" + "".join(map(step.format, fields))
    return context.engine.json_field.format(x=context.quote(column), path=context.text(path))
