"""SQL for who is in which unit, from wherever the two are seen together."""

from collections.abc import Mapping
from datetime import timedelta

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.plan.clock import from_micros, to_micros
from twyman.sources import StagedSource
from twyman.warehouse.dialect import Dialect


def user_of(source: StagedSource, alias: str = "own") -> str | None:
    ids = [f"{alias}.{name}" for name in ("user_id", "anonymous_id") if name in source.columns]
    return f"coalesce({', '.join(ids)})" if ids else None


def sightings_in(sources: list[StagedSource], unit: str, as_of_us: int, dialect: Dialect) -> str:
    """A row for each user, unit and day on which they are seen together. A list has no day."""
    column, selects = dialect.quote(unit), []
    for source in sources:
        if unit in source.columns and (user := user_of(source)):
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


def latest_units(sightings: str) -> str:
    """A user who has moved is in the latest unit, and one who is listed in the list's."""
    return (
        "select user_id, unit_id from (select user_id, unit_id, row_number() over (partition by "
        f"user_id order by seen_at desc nulls first, unit_id) as place from ({sightings}) as seen"
        ") as ranked where place = 1"
    )


def members_during(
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


def units_by_day(sightings: str) -> str:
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
