"""Builds the plan: stages the sources, then asks for what each analysis needs."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import segment_name
from twyman.plan.amounts import Amounts
from twyman.plan.analyses import list_analyses
from twyman.plan.attributes import AttributePlanner
from twyman.plan.clock import DAY, to_micros
from twyman.plan.daily import plan_daily
from twyman.plan.diagnostics import plan_diagnostics
from twyman.plan.evaluations import plan_evaluations, plan_samples
from twyman.plan.history import history_analyses, list_sizings
from twyman.plan.literals import constants, literal_tables
from twyman.plan.mentions import used_metrics
from twyman.plan.metrics import MetricPlanner
from twyman.plan.model import Analysis, MetricPlan, Plan, PlanSql
from twyman.plan.registry import Registry
from twyman.plan.reuse import add_reuse
from twyman.plan.scope import Scope
from twyman.plan.series import SeriesPlanner
from twyman.plan.signatures import activity_signature
from twyman.plan.staging import stage
from twyman.plan.telemetry import plan_loss
from twyman.warehouse.base import Warehouse


def compile_plan(
    definitions: Definitions,
    as_of_us: int,
    relations: Mapping[str, str],
    base_dir: Path,
    warehouse: Warehouse,
) -> Plan:
    """`relations` gives the SQL name of each source that is a dbt model. Raises InputError."""
    started_us = to_micros(datetime.now(UTC))
    staging = stage(definitions, as_of_us, relations, base_dir, warehouse)
    scope, registry = Scope(staging, warehouse), Registry(warehouse.dialect)
    series = SeriesPlanner(registry)
    planner = MetricPlanner(definitions.known_metrics, Amounts(registry, scope), series, as_of_us)
    attributes = AttributePlanner(scope, planner)
    analyses = list_analyses(definitions, as_of_us)
    sizings = list_sizings(definitions, analyses, as_of_us)
    analyses += history_analyses(sizings, definitions, len(analyses) + 1, as_of_us, scope)

    for name in used_metrics(definitions):
        # A mistake in a metric that no experiment uses yet should show now too.
        spare = Registry(warehouse.dialect)
        MetricPlanner(planner.metrics, Amounts(spare, scope), series, as_of_us).shape(name)
    watched = {name for analysis in analyses for name in analysis.watched}
    guardrails = {name for analysis in analyses for name in analysis.experiment.guardrails}
    metrics = {
        name: planner.plan(name, is_watched=name in watched, is_guardrail=name in guardrails)
        for name in dict.fromkeys(name for analysis in analyses for name in analysis.roles)
    }
    for analysis in analyses:
        _add_attributes(analysis, metrics, attributes)
        _request_aggregates(analysis, metrics, series)

    observed_until = f"least(ends_us, {as_of_us})"
    days_observed = registry.variable(f"ceil(({observed_until} - exposed_us) / {DAY}e0)")
    registry.need_sums(None, [days_observed])
    loss = plan_loss(definitions.settings, scope, registry)
    diagnostics = plan_diagnostics([a for a in analyses if a.is_comparison], metrics, registry)
    sql = PlanSql(
        diagnostics=diagnostics,
        constants=constants(definitions, as_of_us, warehouse.dialect)
        | {"observes_activity": not all(analysis.is_comparison for analysis in analyses)}
        | {"activity_signature": f"'{activity_signature(definitions.settings, staging)}'"},
        events=staging.events,
        assignments=staging.assignments,
        identities=staging.identities,
        facts=staging.facts,
        literal_tables=literal_tables(analyses, series.series, as_of_us, warehouse.dialect),
        triggers=_triggers(analyses, scope),
        attributes=registry.attributes,
        categories=registry.categories,
        tables=registry.tables,
        passes=registry.passes,
        cutoffs=registry.cutoffs,
        segments=registry.segments,
        populations=registry.populations,
        variables=registry.variables,
        centred=registry.centred,
        extremes=list(registry.extremes),
        terms=list(registry.terms),
        series=series.series,
        series_features=list(series.features),
        series_terms=list(series.terms),
        daily=plan_daily(analyses, metrics, series),
        evaluations=plan_evaluations(definitions, scope),
        samples=plan_samples(definitions, analyses, scope),
        user_metrics=_user_metrics(metrics, scope),
    )
    plan = Plan(
        definitions=definitions,
        base_dir=base_dir,
        as_of_us=as_of_us,
        analyses=analyses,
        metrics=metrics,
        sizings=sizings,
        started_us=started_us,
        days_observed=days_observed,
        loss=loss,
        sql=sql,
    )
    add_reuse(plan, warehouse.dialect)
    return plan


def _add_attributes(
    analysis: Analysis, metrics: dict[str, MetricPlan], attributes: AttributePlanner
) -> None:
    place, experiment = f"experiments.{analysis.experiment_id}", analysis.experiment
    analysis.segments = {0: "all"} | {
        attributes.segment(segment, f"{place}.segments"): segment_name(segment)
        for segment in experiment.segments
    }
    has_quantiles = any(metrics[name].deciding.level for name in analysis.roles)
    for name in dict.fromkeys(experiment.covariates):
        at = f"{place}.covariates"
        analysis.mean_features += attributes.covariate(name, at, as_steps=False)
        if has_quantiles:
            analysis.quantile_features += attributes.covariate(name, at, as_steps=True)


def _request_aggregates(
    analysis: Analysis, metrics: dict[str, MetricPlan], series: SeriesPlanner
) -> None:
    for name in analysis.roles:
        metric = metrics[name]
        uncapped = [estimand.uncapped for estimand in metric.estimands if estimand.uncapped]
        for estimand in [*metric.estimands, *uncapped]:
            if estimand.outcomes:
                variables = [*estimand.outcomes, *estimand.features, *analysis.mean_features]
                series.registry.need_moments(metric.population, variables, len(estimand.outcomes))
        if metric.series_key and (metric.deciding.level or name in analysis.experiment.guardrails):
            values = series.series[metric.series_key - 1]
            if analysis.key not in values.analysis_keys:
                values.analysis_keys.append(analysis.key)
            series.need_counts(values, analysis.quantile_features)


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


def _user_metrics(metrics: dict[str, MetricPlan], scope: Scope) -> dict[str, str]:
    """The columns of `user_metrics`. SQL ignores letter case, so names may need a suffix."""
    columns, taken = {}, {"experiment_id", "user_id", "variant", "exposed_at"}
    for name, metric in metrics.items():
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        if metric.deciding.level is None:
            columns[scope.dialect.quote(name)] = metric.user_value
    return columns
