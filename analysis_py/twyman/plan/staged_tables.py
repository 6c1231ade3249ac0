"""Shapes sources into the four tables that the staging models read, with every column in place."""

from twyman.plan.clock import from_micros
from twyman.plan.model import StagedTable
from twyman.sources import FLAGS, Kind, StagedSource
from twyman.warehouse.dialect import Dialect

USER_IDS = {"user_id": "text", "anonymous_id": "text"}
EXPECTED: dict[Kind, dict[str, str]] = {
    "events": USER_IDS
    | {"occurred_at": "time", "received_at": "time", "value": "number", "load_time_ms": "number"}
    | dict.fromkeys(["event_name", "event_id", "page_view_id", "page_url", "stream_id"], "text")
    | {"sequence_number": "integer"},
    "assignments": USER_IDS | {"experiment_id": "text", "variant": "text", "assigned_at": "time"},
    "identities": USER_IDS,
    "facts": USER_IDS | {"occurred_at": "time", "event_id": "text"},
}


def _filled(source: StagedSource | None, kind: Kind, dialect: Dialect) -> str:
    """The source, with nulls for the expected columns that it lacks; no rows for no source."""
    if source is None:
        return dialect.values(EXPECTED[kind] | FLAGS, [])
    nulls = [
        f"{dialect.cast('null', column_type)} as {column}"
        for column, column_type in EXPECTED[kind].items()
        if column not in source.columns
    ]
    return f"select {', '.join(['*', *nulls])} from ({source.sql}) as t"


def completed(name: str, kind: Kind, source: StagedSource | None, dialect: Dialect) -> StagedTable:
    return StagedTable(
        name=name,
        sql=_filled(source, kind, dialect),
        columns=dict(source.columns) if source else {},
        is_dated=bool(source and source.is_dated),
        filtered_sql=source.filtered_sql if source else None,
    )


def links_in(events: StagedTable, as_of_us: int, dialect: Dialect) -> StagedTable:
    """Events that carry both ids say who was who, so that logging in does not make a new user."""
    flags = [f"{dialect.cast('null', kind)} as {name}" for name, kind in FLAGS.items()]
    sql = (
        f"select distinct {', '.join([*USER_IDS, *flags])} from ({events.sql}) as t "
        "where user_id is not null and anonymous_id is not null and _problem is null "
        f"and occurred_at < {dialect.time(from_micros(as_of_us))}"
    )
    return StagedTable(name="identities", sql=sql, columns=USER_IDS)


def stack_facts(
    facts: dict[str, StagedSource],
    case_tables: list[str],
    dimension_tables: list[str],
    types: dict[str, dict[str, str]],
    dialect: Dialect,
) -> tuple[StagedTable, dict[str, dict[str, str]]]:
    """All other sources as one, so that the DAG never changes, and their columns' names there."""
    shared = EXPECTED["facts"] | FLAGS
    own = [(name, column) for name in facts for column in types[name] if column not in shared]
    slots = dict(zip(own, _distinct_names(own, dialect), strict=True))
    selects = []
    for name, source in facts.items():
        values = [
            (dialect.quote(column) if owner == name else dialect.cast("null", types[owner][column]))
            + f" as {slot}"
            for (owner, column), slot in slots.items()
        ]
        labels = [f"{dialect.text(name)} as source_name", f"{name in case_tables} as is_case"]
        labels.append(f"{name in dimension_tables} as is_dimension")
        listed = ", ".join([*labels, *shared, *values])
        selects.append(f"select {listed} from ({_filled(source, 'facts', dialect)}) as t")
    kinds = dict.fromkeys(["is_case", "is_dimension"], "boolean")
    no_facts = dialect.values({"source_name": "text"} | kinds | shared, [])
    sql = "\nunion all\n".join(selects) or no_facts
    columns = {name: {c: slots[name, c] for c in types[name] if c not in shared} for name in facts}
    stacked = StagedTable(
        name="facts",
        sql=sql,
        columns={slot: facts[name].columns[column] for (name, column), slot in slots.items()},
        carried=list(slots.values()),
        filtered_sql="\nunion all\n".join(s.filtered_sql for s in facts.values() if s.filtered_sql),
    )
    return stacked, columns


def _distinct_names(columns: list[tuple[str, str]], dialect: Dialect) -> list[str]:
    """Such as orders__amount. Engines ignore letter case, and Postgres all past 63 bytes."""
    names: dict[bytes, str] = {}
    for source, column in columns:
        name = f"{source}__{column}".lower()
        while name.encode()[:63] in names:
            name = f"_{name}"
        names[name.encode()[:63]] = dialect.quote(name)
    return list(names.values())
