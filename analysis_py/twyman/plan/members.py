"""Gives every row a user where a source names only an account, or a region and a time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from twyman.definitions.design import Switchback
from twyman.definitions.document import Definitions
from twyman.errors import InputError, did_you_mean
from twyman.plan.memberships import (
    latest_units,
    members_during,
    sightings_in,
    units_by_day,
    user_of,
)
from twyman.plan.shapes import ASSIGNMENTS
from twyman.sources import FLAGS, StagedSource
from twyman.sources.schema import fold
from twyman.warehouse.dialect import Dialect

Sources = dict[str, StagedSource]


def unit_columns(definitions: Definitions) -> dict[str, str]:
    """Each column that names a cluster of users, with a place in the definitions that names it."""
    named = [(f"plans.{name}.unit", plan.cluster) for name, plan in definitions.plans.items()]
    named += [(f"experiments.{n}.unit", e.cluster) for n, e in definitions.experiments.items()]
    return {fold(unit): place for place, unit in named if unit}


def id_columns(definitions: Definitions) -> set[str]:
    """Those that are read from any source that has them, and matched as text."""
    switchbacks = (experiment.switchback for experiment in definitions.experiments.values())
    return {*unit_columns(definitions), *(fold(s.by) for s in switchbacks if s and s.by)}


def with_members(
    definitions: Definitions, sources: Sources, as_of_us: int, dialect: Dialect
) -> tuple[Sources, dict[str, str]]:
    """The sources, and by unit the SQL of each `user_id`'s `unit_id`, where some source says."""
    sources, memberships = dict(sources), {}
    for unit, place in unit_columns(definitions).items():
        users = {n: e for n, e in definitions.experiments.items() if fold(e.cluster or "") == unit}
        assignments = sources[ASSIGNMENTS]
        others = [s for name, s in sources.items() if name != ASSIGNMENTS]
        seen = sightings_in(others, unit, as_of_us, dialect)
        if not (seen or (users and unit in assignments.columns)):
            known = {column for source in sources.values() for column in source.available}
            raise InputError(
                f"{place}: no source has a column '{unit}' beside its users' ids"
                f"{'' if users else ', but for the assignments'}. {did_you_mean(unit, known)}"
            )
        if seen:
            memberships[unit] = latest_units(seen)
        if seen and users and unit in assignments.columns:
            members = members_during(seen, users, definitions, as_of_us, dialect)
            sources[ASSIGNMENTS] = _for_each_member(assignments, unit, members, dialect)
        elif users and seen:
            sources[ASSIGNMENTS] = _with_unit(assignments, unit, seen, dialect)
        known_by = seen or sightings_in([assignments], unit, as_of_us, dialect)
        for name, source in sources.items():
            if name != ASSIGNMENTS and unit in source.columns and not user_of(source):
                sources[name] = _lent_to_members(name, source, unit, known_by, dialect)
    sources[ASSIGNMENTS] = _with_slots(sources[ASSIGNMENTS], definitions, dialect)
    return sources, memberships


def _for_each_member(
    source: StagedSource, unit: str, members: str, dialect: Dialect
) -> StagedSource:
    """A row without a user is its unit's. One with no users still counts, by a stand-in."""
    column, no_text = f"own.{dialect.quote(unit)}", dialect.cast("null", "text")
    is_units = f"{user_of(source) or no_text} is null"
    matches = [is_units, f"{column} = members.unit_id"]
    matches += ["own.experiment_id = members.experiment_id"] * ("experiment_id" in source.columns)
    own_id = "own.user_id" if "user_id" in source.columns else no_text
    user = f"coalesce(members.user_id, {dialect.text(unit + ' ')} || {column})"
    join = f"left join ({members}) as members on {' and '.join(matches)}"
    changes = {"user_id": f"case when {is_units} then {user} else {own_id} end"}
    return _rewritten(source, changes, join, dialect)


def _with_unit(source: StagedSource, unit: str, sightings: str, dialect: Dialect) -> StagedSource:
    """A later move, which treatment may have caused, does not change an assignment's unit."""
    members, matches = latest_units(sightings), [f"{user_of(source) or 'null'} = members.user_id"]
    if "assigned_at" in source.columns:
        members, day = units_by_day(sightings), "cast(own.assigned_at as date)"
        matches.append(
            f"(_since is null or {day} >= _since) and (_until is null or {day} < _until)"
        )
    join = f"left join ({members}) as members on {' and '.join(matches)}"
    return _rewritten(source, {unit: "members.unit_id"}, join, dialect)


def _lent_to_members(
    name: str, source: StagedSource, unit: str, sightings: str, dialect: Dialect
) -> StagedSource:
    """A dimension table of units becomes one of their users."""
    if not sightings:
        raise InputError(f"sources.{name}: no other source says who is in each {unit}.")
    on = f"own.{dialect.quote(unit)} = members.unit_id"
    join = f"inner join ({latest_units(sightings)}) as members on {on}"
    return _rewritten(source, {"user_id": "members.user_id"}, join, dialect)


def _with_slots(source: StagedSource, definitions: Definitions, dialect: Dialect) -> StagedSource:
    """A switchback's time slots stand where other experiments have users."""
    names: dict[str, list[str]] = defaultdict(list)  # by the SQL of their regions
    for name, experiment in definitions.experiments.items():
        if not (switchback := experiment.switchback):
            continue
        for column in filter(None, ["assigned_at", switchback.by and fold(switchback.by)]):
            if column not in source.columns:
                raise InputError(
                    f"experiments.{name}.switchback: the assignments have no column '{column}'. "
                    f"{did_you_mean(column, source.available)}"
                )
        names[region_of(switchback, dialect)].append(dialect.text(name))
    if not names:
        return source
    since = f"' from ' || {dialect.cast('own.assigned_at', 'text')}"
    if "experiment_id" not in source.columns:
        return _rewritten(source, {"user_id": f"{next(iter(names))} || {since}"}, "", dialect)
    slots = [
        f"when experiment_id in ({', '.join(own)}) "
        f"then experiment_id || ' in ' || {region} || {since}"
        for region, own in names.items()
    ]
    others = "else user_id" if "user_id" in source.columns else ""
    return _rewritten(source, {"user_id": f"case {' '.join(slots)} {others} end"}, "", dialect)


def region_of(switchback: Switchback, dialect: Dialect) -> str:
    return dialect.quote(fold(switchback.by)) if switchback.by else dialect.cast("'all'", "text")


def _rewritten(
    source: StagedSource, texts: Mapping[str, str], join: str, dialect: Dialect
) -> StagedSource:
    values = {name: f"own.{dialect.quote(name)}" for name in source.columns} | dict(texts)
    listed = [*(f"{sql} as {dialect.quote(name)}" for name, sql in values.items()), *FLAGS]
    sql = f"select {', '.join(listed)} from ({source.sql}) as own {join}"
    return replace(source, sql=sql, columns=source.columns | dict.fromkeys(texts, "text"))
