"""Rehearses experiments of one week, two weeks and so on, on the sources' latest history."""

from collections.abc import Collection
from itertools import product

from twyman.definitions.design import USER
from twyman.definitions.document import Definitions
from twyman.definitions.sizing import Sizing
from twyman.errors import InputError, did_you_mean
from twyman.plan.analyses import analysis_of, observation
from twyman.plan.clock import DAY
from twyman.plan.horizons import Horizons
from twyman.plan.lineage import row_metrics, sources_of
from twyman.plan.model import Analysis
from twyman.sources.schema import fold

WEEK = 7 * DAY
MOST_WEEKS_REHEARSED = 8


def require_known_metrics(definitions: Definitions) -> None:
    known = definitions.known_metrics
    named = [(f"plans.{name}.metric", sizing.metric) for name, sizing in definitions.plans.items()]
    for name, experiment in definitions.experiments.items():
        if full := experiment.stages and experiment.stages.full:
            named += [(f"experiments.{name}.stages.full.limits", metric) for metric in full.limits]
    for place, metric in named:
        if metric not in known:
            raise InputError(f"{place}: unknown metric '{metric}'. {did_you_mean(metric, known)}")


def list_sizings(
    definitions: Definitions, analyses: list[Analysis], as_of_us: int, units: Collection[str]
) -> dict[str, Sizing]:
    """The document's plans, and one for each experiment with an `mde` that has yet to start.

    History can be grouped only by the `units` whose users a source lists.
    """
    upcoming = {
        analysis.experiment_id: Sizing(
            metric=primary,
            mde=mde,
            weights=analysis.weights,
            unit=analysis.experiment.unit,
            early_stopping=analysis.experiment.early_stopping,
        )
        for analysis in analyses
        if analysis.starts_us >= as_of_us and analysis.weights and not analysis.experiment.trigger
        if not analysis.experiment.switchback
        if (unit := analysis.experiment.cluster) is None or fold(unit) in units
        if (primary := analysis.experiment.primary) and (mde := analysis.experiment.mde) and mde < 1
    }
    return upcoming | definitions.plans


def history_span(
    sizings: dict[str, Sizing], definitions: Definitions, horizons: Horizons
) -> tuple[int, int]:
    """The time in which all the sources of the plans' metrics have rows."""
    known = definitions.known_metrics
    parts = (part for sizing in sizings.values() for part in row_metrics(sizing.metric, known))
    return horizons.span([source for part in parts for source in sources_of(part)])


def history_analyses(
    sizings: dict[str, Sizing],
    definitions: Definitions,
    first_key: int,
    horizons: Horizons,
) -> list[Analysis]:
    """Each ends where the rows do, so the longer ones have the slowing arrival of new users."""
    metrics = list(dict.fromkeys(sizing.metric for sizing in sizings.values()))
    oldest_us, ends_us = history_span(sizings, definitions, horizons)
    # The first and last rows fall a little inside the days that a source covers.
    weeks_of_history = (ends_us - oldest_us + DAY // 4) // WEEK if sizings else 0
    units = dict.fromkeys(sizing.cluster or USER for sizing in sizings.values())
    runs = (
        observation(ends_us - weeks * WEEK, ends_us, metrics).model_copy(update={"unit": unit})
        for unit, weeks in product(units, range(1, min(weeks_of_history, MOST_WEEKS_REHEARSED) + 1))
    )
    return [
        analysis_of(key, "", "history", run, definitions, horizons.as_of_us)
        for key, run in enumerate(runs, first_key)
    ]
