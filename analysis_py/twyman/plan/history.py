"""Rehearses experiments of one week, two weeks and so on, on the sources' latest history."""

from datetime import UTC

from twyman.definitions.document import Definitions
from twyman.definitions.sizing import Sizing
from twyman.errors import InputError, did_you_mean
from twyman.plan.analyses import analysis_of, observation
from twyman.plan.clock import DAY, from_micros, to_micros
from twyman.plan.model import Analysis
from twyman.plan.scope import Scope

WEEK = 7 * DAY
MOST_WEEKS_REHEARSED = 8


def list_sizings(
    definitions: Definitions, analyses: list[Analysis], as_of_us: int
) -> dict[str, Sizing]:
    """The document's plans, and one for each experiment with an `mde` that has yet to start."""
    known = definitions.known_metrics
    named = [(f"plans.{name}.metric", sizing.metric) for name, sizing in definitions.plans.items()]
    for name, experiment in definitions.experiments.items():
        if full := experiment.stages and experiment.stages.full:
            named += [(f"experiments.{name}.stages.full.limits", metric) for metric in full.limits]
    for place, metric in named:
        if metric not in known:
            raise InputError(f"{place}: unknown metric '{metric}'. {did_you_mean(metric, known)}")

    upcoming = {
        analysis.experiment_id: Sizing(metric=primary, mde=mde, weights=analysis.weights)
        for analysis in analyses
        if analysis.starts_us >= as_of_us and analysis.weights and not analysis.experiment.trigger
        if (primary := analysis.experiment.primary) and (mde := analysis.experiment.mde) and mde < 1
    }
    return upcoming | definitions.plans


def history_analyses(
    sizings: dict[str, Sizing],
    definitions: Definitions,
    first_key: int,
    as_of_us: int,
    scope: Scope,
) -> list[Analysis]:
    """Each ends at the newest row, so the longer ones have the slowing arrival of new users."""
    span = _span(as_of_us, scope) if sizings else None
    if span is None:
        return []
    oldest_us, ends_us = span
    metrics = list(dict.fromkeys(sizing.metric for sizing in sizings.values()))
    # The first and last rows fall a little inside the days that a source covers.
    weeks_of_history = (ends_us - oldest_us + DAY // 4) // WEEK
    return [
        analysis_of(
            first_key + weeks - 1,
            "",
            "history",
            observation(ends_us - weeks * WEEK, ends_us, metrics),
            definitions,
            as_of_us,
        )
        for weeks in range(1, min(weeks_of_history, MOST_WEEKS_REHEARSED) + 1)
    ]


def _span(as_of_us: int, scope: Scope) -> tuple[int, int] | None:
    staging, dialect = scope.staging, scope.dialect
    source = staging.events if staging.events.columns else staging.facts
    as_of = dialect.time(from_micros(as_of_us))
    found = scope.warehouse.read(
        "select min(occurred_at) as oldest, max(occurred_at) as newest "
        f"from ({source.sql}) as t where _problem is null and occurred_at < {as_of}"
    ).to_pylist()[0]
    if found["oldest"] is None:
        return None
    oldest_us, newest_us = (to_micros(moment.replace(tzinfo=UTC)) for moment in found.values())
    return oldest_us, newest_us + 1
