"""Works out which columns each staged table carries, and which of them users' SQL can name."""

from collections.abc import Mapping
from dataclasses import dataclass

from twyman.definitions.document import ACTIVITY_TABLES, Definitions
from twyman.errors import InputError
from twyman.plan.devices import by_device, require_device_ids
from twyman.plan.dimensions import Dimensions, borrow, find_dimensions
from twyman.plan.keyed_sources import as_cases, graded_rows
from twyman.plan.members import unit_columns, with_members
from twyman.plan.mentions import EXCLUSION, mentions
from twyman.plan.model import StagedTable
from twyman.plan.staged_tables import EXPECTED, USER_IDS, completed, links_in, stack_facts
from twyman.sources import Kind, StagedSource
from twyman.warehouse.base import Warehouse
from twyman.warehouse.dialect import Dialect

_ALWAYS_CARRIED = ("user_id", "occurred_at", "event_name", "value", "load_time_ms")
# Long ids are the dearest thing to copy, so these go no further unless a metric mentions them.
_CARRIED_ON_REQUEST = ("anonymous_id", "event_id", "page_view_id", "received_at", "stream_id")
_INTERNAL_COLUMNS = (
    *("user_key", "page_key", "stream_key", "url_key", "event_number", "returns_soon"),
    *("occurred_us", "page_viewed_us", "since_us", "until_us", "settled_us"),
    *("prompt_clicks", "prompt_revenue"),
)
# What the activity models add, by table.
BUILT_COLUMNS: dict[str, dict[str, str]] = {
    "observations": {"session_id": "text", "seconds_since_page_view": "number"}
    | dict.fromkeys(["is_page_view", "is_click", "is_purchase", "is_successful_click"], "boolean"),
    "page_views": {"session_id": "text", "clicks": "integer", "revenue": "number"},
    "sessions": {"user_id": "text", "session_id": "text", "is_successful": "boolean"}
    | dict.fromkeys(["started_at", "ended_at"], "time")
    | dict.fromkeys(["events", "page_views", "clicks", "queries"], "integer")
    | dict.fromkeys(["revenue", "duration_seconds", "seconds_to_success"], "number"),
}
_BUILT = {*BUILT_COLUMNS["observations"], *BUILT_COLUMNS["page_views"], *_INTERNAL_COLUMNS}
KINDS: dict[str, Kind] = {kind: kind for kind in EXPECTED if kind != "facts"}


@dataclass(frozen=True)
class Staging:
    events: StagedTable
    assignments: StagedTable
    identities: StagedTable
    facts: StagedTable
    fact_columns: dict[str, list[str]]  # how to get each fact table back out of `facts`
    types: dict[str, dict[str, str]]  # the columns that users' SQL can name, by table
    available: dict[str, list[str]]  # all of each source's columns, for suggestions
    dimensions: Dimensions
    memberships: dict[str, str]  # by unit, the SQL of each user's
    sources: dict[str, StagedSource]


def is_lasting(definitions: Definitions, name: str, source: StagedSource) -> bool:
    """Whether a row of any age counts, since it says whose a device is, or what unit one is in."""
    has_unit = not unit_columns(definitions).keys().isdisjoint(source.columns)
    return has_unit or (name == "events" and _has_links(definitions, source))


def stage(
    definitions: Definitions,
    as_of_us: int,
    sources: dict[str, StagedSource],
    lasting: Mapping[str, StagedSource],
    warehouse: Warehouse,
) -> Staging:
    """`lasting` has some of the sources again, with their rows from before the span."""
    dialect, mentioned = warehouse.dialect, source_mentions(definitions)
    every_row, memberships = with_members(definitions, {**sources, **lasting}, as_of_us, dialect)
    sources = every_row | {name: sources[name] for name in lasting}
    _check_fit(definitions, sources, _BUILT)
    sources |= {name: as_cases(sources[name], dialect) for name in definitions.case_tables}
    sources |= graded_rows(definitions, sources, dialect)
    lenders = find_dimensions(definitions, sources)
    if by_device(definitions):
        require_device_ids(sources, lenders)
    types = {name: _engine_types(source, warehouse) for name, source in sources.items()}
    tables = {
        name: completed(name, kind, sources.get(name), dialect) for name, kind in KINDS.items()
    }
    if "events" in sources and _has_links(definitions, sources["events"]):
        events = completed("events", "events", every_row["events"], dialect)
        tables["identities"] = links_in(events, as_of_us, dialect)

    left_behind = set(_CARRIED_ON_REQUEST) - mentioned["events"]
    if event_types := {c: t for c, t in types.pop("events", {}).items() if c not in left_behind}:
        event_types["user_id"] = "text"
        for table in ACTIVITY_TABLES:
            types[table] = ({} if table == "sessions" else event_types) | BUILT_COLUMNS[table]
            if "value" not in event_types:
                types[table].pop("revenue", None)
    tables["events"].carried = [dialect.quote(c) for c in event_types if c not in _ALWAYS_CARRIED]
    facts = {name: sources[name] for name in definitions.fact_tables + definitions.case_tables}
    stacked, slots = stack_facts(facts, definitions.case_tables, lenders, types, dialect)
    fact_columns = {
        name: [f"{slots[name].get(c, c)} as {dialect.quote(c)}" for c in types[name]]
        for name in facts
    }
    dimensions = _lend({name: slots[name] for name in lenders}, definitions, types, dialect)
    tables["assignments"].carried = [
        *(dialect.quote(c) for c in types["assignments"] if c not in EXPECTED["assignments"]),
        *dimensions.tables.values(),
    ]
    available = {name: source.available for name, source in sources.items()}
    available["observations"] = available["page_views"] = available.get("events", [])
    return Staging(
        **tables,
        facts=stacked,
        fact_columns=fact_columns,
        types=types,
        available=available,
        dimensions=dimensions,
        memberships=memberships,
        sources=sources,
    )


def source_mentions(definitions: Definitions) -> dict[str, set[str]]:
    mentioned = mentions(definitions)
    mentioned["events"] = (mentioned["observations"] | mentioned["page_views"]) - _BUILT
    return mentioned


def _has_links(definitions: Definitions, events: StagedSource) -> bool:
    return "identities" not in definitions.sources and USER_IDS.keys() <= events.columns.keys()


def _lend(
    lenders: dict[str, dict[str, str]],
    definitions: Definitions,
    types: dict[str, dict[str, str]],
    dialect: Dialect,
) -> Dimensions:
    """Adds to `types` the columns that each table borrows."""
    own = {
        table: [*types[table], *EXPECTED["assignments"]]
        if table == "assignments"
        else [*types[table], *EXPECTED["events"], *_INTERNAL_COLUMNS]
        for table in definitions.tables
        if table in types
    }
    dimensions = borrow(lenders, own, mentions(definitions), dialect)
    types[EXCLUSION] = {"user_id": dialect.engine.text}
    for table, borrowed in dimensions.borrowed.items():
        types[table] = types[table] | {c: types[lender][c] for c, lender in borrowed.items()}
    return dimensions


def _check_fit(definitions: Definitions, sources: dict[str, StagedSource], built: set[str]) -> None:
    assigned = sources["assignments"].columns
    if ("events" in sources or definitions.fact_tables) and not assigned.keys() & USER_IDS.keys():
        raise InputError("sources.assignments.columns.user_id: is required, to find users' events.")
    if len(definitions.experiments) > 1 and "experiment_id" not in assigned:
        raise InputError(
            "sources.assignments.columns.experiment_id: is required with several experiments."
        )
    if "events" in sources and (taken := sorted(built & sources["events"].columns.keys())):
        raise InputError(
            f"sources.events.columns.{taken[0]}: Twyman computes a column of that name. "
            "Give yours another."
        )


def _engine_types(source: StagedSource, warehouse: Warehouse) -> dict[str, str]:
    described = warehouse.columns(source.sql)
    return {name: described[name] for name in source.columns}
