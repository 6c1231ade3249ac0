"""Sources, such as assignments, that are an event in the event stream."""

from twyman.definitions.document import RESERVED_SOURCES
from twyman.definitions.source import Source
from twyman.errors import InputError
from twyman.sources.schema import OPTIONAL, fold

_EVENTS_ONLY = set(OPTIONAL["events"]) - {"anonymous_id"}


def resolve_sources(sources: dict[str, Source]) -> dict[str, Source]:
    """Give each source that has only `from_event` the events source's location and settings."""
    return {
        name: source
        if source.path or source.model or source.table
        else _read_from_events(name, source, sources.get("events"))
        for name, source in sources.items()
    }


def _read_from_events(name: str, source: Source, events: Source | None) -> Source:
    if events is None or not (events.path or events.model or events.table):
        raise InputError(
            f"sources.{name}.from_event: there is no events source to take "
            f"'{source.from_event}' from. Define sources.events, or give this source a path."
        )
    theirs = {fold(ours): column for ours, column in events.columns.items()}
    # A fact table needs the rest too: without the event's id, a repeated delivery counts twice.
    unwanted = _EVENTS_ONLY if name in RESERVED_SOURCES else set()
    columns = {ours: column for ours, column in theirs.items() if ours not in unwanted}
    for ours, column in source.columns.items():
        # A name that the events source defines means what it means there.
        alias = theirs.get(fold(column)) if isinstance(column, str) else None
        columns[fold(ours)] = alias or column
    conditions = [f"({where}\n)" for where in (events.where, source.where) if where]
    return events.model_copy(
        update={
            **source.model_dump(exclude_defaults=True),
            "columns": columns,
            "types": events.types | source.types,
            "where": " and ".join(conditions) or None,
        }
    )
