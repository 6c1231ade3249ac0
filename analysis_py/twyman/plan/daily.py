"""Picks what the primary metrics and guardrails need in order to be drawn day by day."""

from twyman.plan.mentions import words
from twyman.plan.model import Analysis, Daily, MetricPlan, Term
from twyman.plan.registry import moment_terms
from twyman.plan.series import SeriesPlanner


def plan_daily(
    analyses: list[Analysis], metrics: dict[str, MetricPlan], planner: SeriesPlanner
) -> Daily:
    registry, drawn = planner.registry, [a for a in analyses if a.is_timed and a.watched]
    watched = [metrics[name] for name in dict.fromkeys(n for a in drawn for n in a.watched)]
    terms = [Term(None, ())]
    user_series = {}
    for metric in watched:
        for estimand in metric.estimands:
            if estimand.outcomes:
                terms += moment_terms(metric.population, estimand.outcomes, len(estimand.outcomes))
        if metric.series_key and metric.deciding.level:
            series = planner.series[metric.series_key - 1]
            if series.user_value:
                user_series[series.key] = series
    names = [factor for term in terms for factor in term.factors]
    names += [series.user_value for series in user_series.values() if series.user_value]
    variables = {name: registry.variables[name] for name in names}
    inputs = set().union(*map(words, variables.values()))
    populations = {metric.population for metric in watched}
    return Daily(
        analysis_keys=[analysis.key for analysis in drawn],
        totals=[total for total in registry.totals.values() if total.name in inputs],
        attributes=[name for name in registry.attributes if name in inputs],
        variables=variables,
        populations={n: sql for n, sql in registry.populations.items() if n in populations},
        terms=list(dict.fromkeys(terms)),
        user_series=list(user_series.values()),
    )
