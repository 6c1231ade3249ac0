"""Decide which columns a source gives, and where each comes from."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from twyman.definitions.source import Expression
from twyman.errors import did_you_mean
from twyman.sources.context import Context, Scan
from twyman.sources.presets import Candidate, Preset, load_preset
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
from twyman.sources.values import as_text
from twyman.warehouse.base import QueryError
from twyman.warehouse.dialect import family


@dataclass(frozen=True)
class Pick:
    """One of the source's columns, or else an expression over them."""

    key: str  # its place in the definition
    column: str | None = None
    sql: str = ""
    target: Target | None = None

    @property
    def is_unit(self) -> bool:
        """An id under a name of the user's own, such as an account or a region."""
        return self.target == "id" and self.key.removeprefix("columns.") not in TARGETS


@dataclass(frozen=True)
class Wish:
    """An output column and the places it may come from, best first."""

    options: list[Pick]
    is_explicit: bool = False  # the user wrote it, so it must work


def expected_names(context: Context, preset: Preset, mentioned: Collection[str]) -> set[str]:
    """Names that are likely to stand in the header."""
    lists = [*preset.columns.values(), *preset.fields.values()]
    vendors = [option for options in lists for option in options]
    theirs = [*context.source.columns.values(), *vendors]
    return {*TARGETS, *mentioned, *(name for name in theirs if isinstance(name, str))}


def plan_columns(
    context: Context,
    scan: Scan,
    kind: Kind,
    preset: Preset,
    mentioned: Collection[str],
    ids: Collection[str],
) -> dict[str, Wish]:
    source = context.source
    given = {fold(ours): theirs for ours, theirs in source.columns.items()}
    types = {fold(name): type_ for name, type_ in source.types.items()}
    words = {fold(word) for word in (*mentioned, *ids)}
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
        target = TARGETS.get(name, "id" if name in ids else None)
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
    if kind in ("events", "facts", "dimensions") and "anonymous_id" in found:
        required.remove("user_id")
    if context.source.from_event:
        required += ["event_name", *(["assigned_at"] * (kind == "assignments"))]
    for name in required:
        if name not in found:
            raise context.error(
                f"columns.{name}",
                f"the source has no column '{name}'. {_hint(name, scan)} "
                f"Name yours with `columns: {{{name}: ...}}`.",
            )


def _explicit(
    context: Context, scan: Scan, name: str, theirs: str | Expression, target: Target | None
) -> Pick:
    key = f"columns.{name}"
    if pick := _pick(context, scan, key, theirs, target):
        return pick
    raise context.error(key, f"the source has no column '{theirs}'. {_hint(str(theirs), scan)}")


def _hint(name: str, scan: Scan) -> str:
    """The nearest column, unless the header may be a row of cells, which no message shows."""
    is_data = scan.is_text and any(column[:1].isdigit() for column in scan.types)
    hint = did_you_mean(name, scan.types)
    return "Does it have a header?" if is_data and hint.startswith("Known") else hint


def _pick(
    context: Context, scan: Scan, key: str, theirs: str | Expression, target: Target | None
) -> Pick | None:
    if isinstance(theirs, Candidate):
        return _from_fields(context, scan, key, theirs, target)
    if isinstance(theirs, Expression):
        return Pick(key, sql=theirs.sql, target=target)
    if repeated := find_column(theirs, scan.repeated):
        raise context.error(
            key, f"the header repeats '{repeated}'. Name one as {repeated}_1 or {repeated}_2."
        )
    if column := find_column(theirs, scan.types):
        return Pick(key, column=column, target=target)
    head, *fields = theirs.split(".")
    head, is_list = head.removesuffix("[0]"), head.endswith("[0]")
    if fields and (column := find_column(head, scan.types)):
        sql = _nested(context, column, scan.types[column], fields, is_list)
        return Pick(key, sql=sql, target=target)
    return None


def _nested(context: Context, column: str, type_name: str, fields: list[str], is_list: bool) -> str:
    x = context.quote(column)
    if family(context.engine, type_name) not in ("text", "json"):
        if not is_list:
            return ".".join([x, *map(context.quote, fields)])
        x = f"to_json({x})"
    step = "['{}']" if context.warehouse.dialect.name == "spark" else '."{}"'
    path = ("$[0]" if is_list else "$") + "".join(map(step.format, fields))
    return context.engine.json_field.format(x=x, path=context.text(path))


def _from_fields(
    context: Context, scan: Scan, key: str, candidate: Candidate, target: Target | None
) -> Pick | None:
    """A preset's SQL with its @fields filled in, if the source has any of them."""
    fields = load_preset(context.source.preset).fields
    found = {
        name: [place for each in fields[name[1:]] if (place := _place(context, scan, key, each))]
        for name in set(re.findall(r"@\w+", candidate.sql))
    }
    needed = candidate.if_has
    if needed and not (found.get(needed) or find_column(needed, scan.types)):
        return None
    if found and not any(found.values()):
        return None
    if len(alone := found.get(candidate.sql, [])) == 1:
        return replace(alone[0][0], target=target)

    def filled(match: re.Match[str]) -> str:
        texts = [text for _, text in found[match[1] or match[0]]]
        text = f"coalesce({', '.join(texts)})" if texts else f"cast(null as {context.engine.text})"
        return context.engine.parse_number.format(x=text) if match[1] else text

    return Pick(key, sql=re.sub(r"number\((@\w+)\)|@\w+", filled, candidate.sql), target=target)


def _place(
    context: Context, scan: Scan, key: str, theirs: str | Candidate
) -> tuple[Pick, str] | None:
    """One of a field's places, and SQL for its text, if the source has it."""
    pick = _pick(context, scan, key, theirs, None)
    if pick is None:
        return None
    sql = context.quote(pick.column) if pick.column else f"({pick.sql})"
    try:
        types = (
            scan.types
            if pick.column
            else context.warehouse.columns(f"select {sql} as x from ({scan.sql}) as t")
        )
    except QueryError:  # a struct without that field, or another engine's function
        return None
    text = as_text(context, sql, types[pick.column or "x"])
    return pick, text if pick.column in scan.untyped else f"nullif({text}, '')"
