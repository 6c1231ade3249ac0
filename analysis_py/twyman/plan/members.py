"""Gives every row a user where a source names only an account, or a region and a time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from twyman.definitions.design import Switchback
from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.errors import InputError, did_you_mean
from twyman.plan.clock import from_micros, to_micros
from twyman.sources import FLAGS, StagedSource
from twyman.sources.schema import fold
from twyman.warehouse.dialect import Dialect

_ASSIGNMENTS = "assignments"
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
        assignments = sources[_ASSIGNMENTS]
        others = [s for name, s in sources.items() if name != _ASSIGNMENTS]
        seen = _sightings(others, unit, as_of_us, dialect)
        if not (seen or (users and unit in assignments.columns)):
            known = {column for source in sources.values() for column in source.available}
            raise InputError(
                f"{place}: no source has a column '{unit}' beside its users' ids"
                f"{'' if users else ', but for the assignments'}. {did_you_mean(unit, known)}"
            )
        if seen:
            memberships[unit] = _one_each(seen)
        if seen and users and unit in assignments.columns:
            members = _members(seen, users, definitions, as_of_us, dialect)
            sources[_ASSIGNMENTS] = _for_each_member(assignments, unit, members, dialect)
        elif users and seen:
            sources[_ASSIGNMENTS] = _with_unit(assignments, unit, seen, dialect)
        known_by = seen or _sightings([assignments], unit, as_of_us, dialect)
        for name, source in sources.items():
            if name != _ASSIGNMENTS and unit in source.columns and not _user(source):
                sources[name] = _lent_to_members(name, source, unit, known_by, dialect)
    sources[_ASSIGNMENTS] = _with_slots(sources[_ASSIGNMENTS], definitions, dialect)
    return sources, memberships


def _user(source: StagedSource, alias: str = "own") -> str | None:
    ids = [f"{alias}.{name}" for name in ("user_id", "anonymous_id") if name in source.columns]
    return f"coalesce({', '.join(ids)})" if ids else None


def _sightings(sources: list[StagedSource], unit: str, as_of_us: int, dialect: Dialect) -> str:
    """A row for each user, unit and day on which they are seen together. A list has no day."""
    column, selects = dialect.quote(unit), []
    for source in sources:
        if unit in source.columns and (user := _user(source)):
            time = (
                "occurred_at" if "occurred_at" in source.columns else dialect.cast("null", "time")
            )
            selects.append(
                f"select {user} as user_id, {column} as unit_id, min({time}) as seen_at "
                f"from ({source.sql}) as own where _problem is null and {user} is not null "
                f"and {column} is not null "
                f"and coalesce({time} < {dialect.time(from_micros(as_of_us))}, true) "
                f"group by {user}, {column}, cast({time} as date)"
            )
    return "\nunion all\n".join(selects)


def _one_each(sightings: str) -> str:
    """A user who has moved is in the latest unit, and one who is listed in the list's."""
    return (
        "select user_id, unit_id from (select user_id, unit_id, row_number() over (partition by "
        f"user_id order by seen_at desc nulls first, unit_id) as place from ({sightings}) as seen"
        ") as ranked where place = 1"
    )


def _members(
    sightings: str,
    experiments: Mapping[str, Experiment],
    definitions: Definitions,
    as_of_us: int,
    dialect: Dialect,
) -> str:
    """Each experiment's units' users: those listed, or seen from its pre-period to its end."""
    spans = []
    for name, experiment in experiments.items():
        canary = experiment.stages and experiment.stages.canary
        start, until_us = canary.start if canary else experiment.start, as_of_us
        if experiment.start and experiment.days:
            until_us = to_micros(experiment.start + timedelta(experiment.days))
        if experiment.stopped:
            until_us = min(until_us, to_micros(experiment.stopped))
        before = timedelta(definitions.settings.pre_period_days)
        since_us = to_micros(start - before) if start else 0
        spans.append((name, from_micros(since_us), from_micros(until_us)))
    table = dialect.values({"experiment_id": "text", "since": "time", "ends": "time"}, spans)
    return (
        f"select distinct experiment_id, unit_id, user_id from ({sightings}) as seen "
        f"inner join ({table}) as spans on seen_at is null or (seen_at >= since and seen_at < ends)"
    )


def _for_each_member(
    source: StagedSource, unit: str, members: str, dialect: Dialect
) -> StagedSource:
    """A row without a user is its unit's. One with no users still counts, by a stand-in."""
    column, no_text = f"own.{dialect.quote(unit)}", dialect.cast("null", "text")
    is_units = f"{_user(source) or no_text} is null"
    matches = [is_units, f"{column} = members.unit_id"]
    matches += ["own.experiment_id = members.experiment_id"] * ("experiment_id" in source.columns)
    own_id = "own.user_id" if "user_id" in source.columns else no_text
    user = f"coalesce(members.user_id, {dialect.text(unit + ' ')} || {column})"
    join = f"left join ({members}) as members on {' and '.join(matches)}"
    changes = {"user_id": f"case when {is_units} then {user} else {own_id} end"}
    return _rewritten(source, changes, join, dialect)


def _with_unit(source: StagedSource, unit: str, sightings: str, dialect: Dialect) -> StagedSource:
    """A later move, which treatment may have caused, does not change an assignment's unit."""
    members, matches = _one_each(sightings), [f"{_user(source) or 'null'} = members.user_id"]
    if "assigned_at" in source.columns:
        members, day = _spells(sightings), "cast(own.assigned_at as date)"
        matches.append(
            f"(_since is null or {day} >= _since) and (_until is null or {day} < _until)"
        )
    join = f"left join ({members}) as members on {' and '.join(matches)}"
    return _rewritten(source, {unit: "members.unit_id"}, join, dialect)


def _spells(sightings: str) -> str:
    """Each day has the last unit seen by its end, or else the first. A list's holds always."""
    in_time = "over (partition by user_id order by seen_at, unit_id desc)"
    listed = "min(case when seen_at is null then unit_id end) over (partition by user_id)"
    known = (
        "select distinct user_id, coalesce(listed, unit_id) as unit_id, "
        "case when listed is null then seen_at end as seen_at "
        f"from (select *, {listed} as listed from ({sightings}) as seen) as seen"
    )
    return (
        f"select user_id, unit_id, case when row_number() {in_time} > 1 "
        f"then cast(seen_at as date) end as _since, "
        f"lead(cast(seen_at as date)) {in_time} as _until from ({known}) as known"
    )


def _lent_to_members(
    name: str, source: StagedSource, unit: str, sightings: str, dialect: Dialect
) -> StagedSource:
    """A dimension table of units becomes one of their users."""
    if not sightings:
        raise InputError(f"sources.{name}: no other source says who is in each {unit}.")
    on = f"own.{dialect.quote(unit)} = members.unit_id"
    join = f"inner join ({_one_each(sightings)}) as members on {on}"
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
