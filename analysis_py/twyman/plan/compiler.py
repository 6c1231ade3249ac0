"""Builds the plan: stages the sources, then asks for what each analysis needs."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import segment_name
from twyman.errors import InputError, did_you_mean
from twyman.plan import marts
from twyman.plan.amounts import Amounts
from twyman.plan.analyses import list_analyses
from twyman.plan.attributes import AttributePlanner
from twyman.plan.clock import DAY, Calendar, to_micros
from twyman.plan.designs import plan_designs
from twyman.plan.evaluations import plan_evaluations, plan_samples
from twyman.plan.history import history_analyses, list_sizings
from twyman.plan.likely_units import find_likely_units
from twyman.plan.literals import constants, literal_tables
from twyman.plan.mentions import used_metrics
from twyman.plan.metrics import MetricPlanner
from twyman.plan.model import Analysis, Plan, PlanSql
from twyman.plan.reading import Reading, read_sources
from twyman.plan.registry import Registry
from twyman.plan.reuse import add_reuse
from twyman.plan.risks import risky_columns
from twyman.plan.scope import Scope
from twyman.plan.signatures import activity_signature
from twyman.plan.stopping import require_stoppable
from twyman.plan.switchbacks import plan_slots
from twyman.plan.telemetry import plan_loss
from twyman.warehouse.base import Warehouse


def compile_plan(
    definitions: Definitions,
    as_of_us: int,
    relations: Mapping[str, str],
    base_dir: Path,
    warehouse: Warehouse,
    *,
    only: Collection[str] = (),
    is_glance: bool = False,
    reading: Reading | None = None,
) -> Plan:
    """`relations` gives the SQL name of each source that is a dbt model. Raises InputError.

    `only` names the experiments to compute. A glance reads a few rows, and is not for running.
    """
    started_us, dialect = to_micros(datetime.now(UTC)), warehouse.dialect
    left_alone = _left_alone(definitions, only)
    reading = reading or read_sources(
        definitions, as_of_us, relations, base_dir, warehouse, is_glance=is_glance
    )
    staging, horizons = reading.staging, reading.horizons
    scope = Scope(staging, warehouse)
    registry = Registry(has_long_history=definitions.settings.long_history_days > 0)
    analyses = list_analyses(definitions, horizons)
    sizings = list_sizings(definitions, analyses, as_of_us, staging.memberships)
    rehearsals = history_analyses(sizings, definitions, len(analyses) + 1, horizons)
    is_untimed = not any(analysis.is_timed for analysis in analyses + rehearsals)
    if only:
        sizings = {name: sizing for name, sizing in sizings.items() if name in only}
        rehearsals = history_analyses(sizings, definitions, len(analyses) + 1, horizons)
    analyses += rehearsals
    analyses = [a for a in analyses if a.is_comparison or a.experiment_id not in left_alone]
    for analysis in analyses:
        if analysis.experiment_id in left_alone:
            analysis.roles = {}  # its exposures still serve the check for interactions
    computed = [analysis for analysis in analyses if analysis.experiment_id not in left_alone]

    def planner_for(registry: Registry) -> MetricPlanner:
        amounts = Amounts(registry, scope, horizons, every_assignment=is_untimed)
        return MetricPlanner(definitions.known_metrics, amounts)

    planner, spare = planner_for(registry), planner_for(Registry())
    names = dict.fromkeys(name for analysis in analyses for name in analysis.roles)
    metrics = {name: planner.plan(name) for name in names}
    for name in () if only else (*used_metrics(definitions), *(s.metric for s in sizings.values())):
        if name not in metrics:  # a mistake in a metric that nothing uses yet should show now too
            spare.shape(name)
    attributes = AttributePlanner(planner)
    for analysis in computed:
        _add_attributes(analysis, attributes)
    plan_slots(computed, metrics, definitions.known_metrics, scope, registry)
    if not is_glance:
        due = [a for a in computed if a.experiment_id not in reading.span.left_behind]
        find_likely_units(due, definitions, scope, relations, base_dir)
    designs = plan_designs(analyses, scope, registry)
    require_stoppable(computed, metrics)
    loss = plan_loss(definitions.settings, scope, registry)
    calendar = _calendar(definitions, analyses, as_of_us)

    sql = PlanSql(
        constants=constants(definitions, as_of_us, calendar, dialect)
        | {"observes_activity": not all(analysis.is_comparison for analysis in analyses)}
        | {"activity_signature": f"'{activity_signature(definitions, staging, dialect)}'"},
        events=staging.events,
        assignments=staging.assignments,
        identities=staging.identities,
        facts=staging.facts,
        dimensions=scope.dimensions(definitions.settings.exclude_users),
        literal_tables=literal_tables(analyses, as_of_us, dialect),
        designs=designs,
        triggers=_triggers(analyses, scope),
        attributes=registry.attributes,
        tables=registry.tables,
        passes=registry.passes,
        kept_measures=marts.kept_measures(analyses, metrics),
        user_metrics=marts.user_columns(metrics, dialect),
        page_metrics=marts.page_columns(metrics, dialect),
        evaluations=plan_evaluations(definitions, scope),
        samples=plan_samples(definitions, analyses, scope),
    )
    plan = Plan(
        definitions=definitions,
        base_dir=base_dir,
        started_us=started_us,
        as_of_us=as_of_us,
        calendar=calendar,
        horizons=horizons,
        analyses=analyses,
        metrics=metrics,
        sizings=sizings,
        loss=loss,
        sql=sql,
    )
    sql.constants["left_alone"] = left_alone
    sql.constants["risky_columns"] = risky_columns(plan, staging, dialect)
    add_reuse(plan, reading.span.left_behind, dialect)
    return plan


def _left_alone(definitions: Definitions, only: Collection[str]) -> list[str]:
    for name in only:
        if name not in definitions.experiments:
            hint = did_you_mean(name, definitions.experiments)
            raise InputError(f"--experiment: '{name}' is not an experiment. {hint}")
    return [name for name in definitions.experiments if only and name not in only]


def _calendar(definitions: Definitions, analyses: list[Analysis], as_of_us: int) -> Calendar:
    timed = [analysis for analysis in analyses if analysis.is_timed]
    since_us = min([as_of_us, *(analysis.starts_us for analysis in timed)])
    since_us -= round((definitions.settings.pre_period_days + 1) * DAY)
    until_us = max([as_of_us, *(analysis.complete_us for analysis in timed)]) + DAY
    return Calendar.of(definitions.settings.timezone, since_us, until_us)


def _add_attributes(analysis: Analysis, attributes: AttributePlanner) -> None:
    place, experiment = f"experiments.{analysis.experiment_id}", analysis.experiment
    analysis.segments = {
        segment_name(segment): attributes.segment(segment, f"{place}.segments")
        for segment in experiment.segments
    }
    analysis.covariates = [
        attributes.covariate(name, f"{place}.covariates")
        for name in dict.fromkeys(experiment.covariates)
    ]


def _triggers(analyses: list[Analysis], scope: Scope) -> list[dict[str, Any]]:
    """Each distinct trigger, with the analyses that use it."""
    triggers: dict[tuple[str, str], list[int]] = {}
    for analysis in analyses:
        if trigger := analysis.experiment.trigger:
            place = f"experiments.{analysis.experiment_id}.trigger"
            named = trigger.event and f"event_name = {scope.dialect.text(trigger.event)}"
            conditions = [scope.condition(trigger.of, sql, place) for sql in (named, trigger.where)]
            triggers.setdefault((trigger.of, " and ".join(conditions)), []).append(analysis.key)
    return [
        {"relation": scope.relation(table, where), "where": where, "analysis_keys": keys}
        for (table, where), keys in triggers.items()
    ]
