"""Stages one source at a time, with the columns that the definitions ask of it."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from twyman.definitions.document import Definitions
from twyman.plan.clock import from_micros
from twyman.plan.devices import by_device, require_one_kind_of_id
from twyman.plan.keyed_sources import sampled_columns
from twyman.plan.members import id_columns
from twyman.plan.staging import KINDS, source_mentions
from twyman.sources import StagedSource, resolve_sources, stage_source
from twyman.warehouse.base import Warehouse

# By its name, and without any files that are known to end before a time.
Stager = Callable[[str, int | None], StagedSource]


def stager(
    definitions: Definitions,
    relations: Mapping[str, str],
    base_dir: Path,
    warehouse: Warehouse,
    *,
    is_glance: bool = False,
    ids: Collection[str] = (),
) -> Stager:
    """Every metric's columns are staged, or the activity tables would be rebuilt for a change.

    With `ids`, those columns are staged instead.
    """
    mentioned, entries = source_mentions(definitions), resolve_sources(definitions.sources)
    keyed_otherwise = {*definitions.case_tables, *definitions.grade_tables}
    to_lend = set().union(*mentioned.values())
    for table, columns in sampled_columns(definitions).items():
        mentioned[table] |= columns
    require_one_kind_of_id(definitions)
    for table in definitions.fact_tables if by_device(definitions) else ():
        mentioned[table] |= {"anonymous_id"}
    return lambda name, since_us: stage_source(
        name,
        entries[name],
        kind=KINDS.get(name, "plain" if name in keyed_otherwise else "facts"),
        relation=relations.get(name),
        base_dir=base_dir,
        mentioned=() if ids else mentioned[name],
        warehouse=warehouse,
        to_lend=() if ids else to_lend,
        ids=() if name in keyed_otherwise else ids or id_columns(definitions),
        is_glance=is_glance,
        since=from_micros(since_us) if since_us else None,
    )
