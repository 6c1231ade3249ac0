"""Vendors' exports that spread one stream over several tables, some of which repeat others."""

import re
from collections.abc import Sequence
from dataclasses import replace

from twyman.sources.context import FILE, FLAW, REPLACED, Context, Scan
from twyman.sources.copies import DataFile, digest
from twyman.sources.schema import find_column

_GA4_TABLE = re.compile(r"events_(intraday_|fresh_)?([0-9]{8})")
_SEGMENT_TABLES = {"pages": "page_view", "screens": "screen", "groups": "group", "aliases": "alias"}


def current_files(context: Context, files: list[DataFile]) -> list[DataFile]:
    """Without the files that an export leaves among its events, and that must not count."""
    if context.source.preset == "segment":  # these hold the latest traits, and no calls
        calls = [f for f in files if f.origin.name.split(".")[0] not in ("users", "accounts")]
        return calls or files
    if context.source.preset != "ga4":
        return files
    tables = {file: _GA4_TABLE.findall(str(file.origin))[-1:] for file in files}
    # A day's daily table replaces its fresh one, and that its intraday one, as their names sort.
    best = {day: kind for kind, day in sorted({t[0] for t in tables.values() if t}, reverse=True)}
    return [file for file, t in tables.items() if all(best[day] == kind for kind, day in t)]


def with_event_names(context: Context, parts: list[Scan]) -> list[Scan]:
    """Only Segment's track calls have an `event`. In its other tables, the table says the kind."""
    if context.source.preset != "segment":
        return parts
    by_name = " ".join(
        f"when regexp_matches(lower({FILE}), '(^|[^a-z]){table}([^a-z]|$)') then '{name}'"
        for table, name in _SEGMENT_TABLES.items()
    )
    named = []
    for part in parts:
        if not (find_column("event", part.types) or find_column("message_id", part.types)):
            is_pages = find_column("path", part.types)
            name = "'page_view'" if is_pages else f"case {by_name} else 'identify' end"
            sql = f"select *, {name} as event from ({part.sql})"
            part = replace(part, sql=sql, types=part.types | {"event": "VARCHAR"})
        named.append(part)
    return named


def without_overlap(context: Context, scan: Scan, parts: Sequence[Scan] = ()) -> Scan:
    if context.source.preset == "ga4":
        return _without_replaced_days(context, scan)
    tracks = [part for part in parts if find_column("event", part.types)]
    if context.source.preset == "segment" and len(tracks) > 1:
        return _fullest_copies(context, scan, tracks)
    return scan


def _without_replaced_days(context: Context, scan: Scan) -> Scan:
    """Fivetran keeps GA4's intraday rows, under other ids, after the daily ones have come."""
    flag = find_column("is_intraday", scan.types)
    time = find_column("date", scan.types) or find_column("timestamp", scan.types)
    if not (flag and time):
        return scan
    text = context.engine.text
    day = f"left(cast({context.quote(time)} as {text}), 10)"
    is_final = (
        f"coalesce(lower(cast({context.quote(flag)} as {text})), '') not in ('true', 't', '1')"
    )
    final_days = f"select distinct {day} as _twyman_day from ({scan.sql}) as t where {is_final}"
    rows = f"({scan.sql}) as t left join ({final_days}) as final_days on {day} = _twyman_day"
    return _with_replaced(context, scan, f"not {is_final} and _twyman_day is not null", rows)


def _fullest_copies(context: Context, scan: Scan, tracks: list[Scan]) -> Scan:
    """Segment writes a call to `tracks`, and again, with its properties, to its event's table."""
    key = find_column("id", scan.types)
    extras = [c for c in scan.types if not all(find_column(c, part.types) for part in tracks)]
    if not (key and extras):
        return scan
    filled = ", ".join(f"{context.quote(column)} is not null" for column in extras)
    key = context.quote(key)
    rank = f"rank() over (partition by {key} order by list_sum([{filled}]) desc, {FILE})"
    marked = _with_replaced(context, scan, f"{rank} > 1 and {key} is not null", f"({scan.sql})")
    # Like text, this is too slow to do in every scan.
    return replace(marked, is_text=True)


def _with_replaced(context: Context, scan: Scan, is_replaced: str, rows: str) -> Scan:
    """Such rows stay, so that they are counted as duplicates."""
    flaw = f"coalesce({FLAW}, case when {is_replaced} then {REPLACED} end) as {FLAW}"
    columns = ", ".join([*map(context.quote, scan.types), FILE, flaw])
    versions = dict.fromkeys(scan.versions, digest(scan.versions))  # one file bears on another
    return replace(scan, sql=f"select {columns} from {rows}", versions=versions)
