"""What the checks' own aggregates need."""

from collections import defaultdict
from typing import Any

from twyman.definitions.metric import Funnel, Proportion, Retention
from twyman.plan.model import Analysis, MetricPlan, Term
from twyman.plan.registry import Registry, indicator, moment_terms

# The sums in the interaction and outlier models: of an outcome y and its denominator d.
OUTCOME_VARIABLES = ("y", "d")
INTERACTION_TERMS = moment_terms(None, OUTCOME_VARIABLES)
CAPPED_TERMS = moment_terms(None, OUTCOME_VARIABLES, cubed=2)

# Outlier tests need an arm this large. In one, SQL computes capped moments when a single user
# holds the larger share of the sum of squares, or the smaller one from that many deviations out.
OUTLIERS = {"least_users": 100, "large_share": 0.25, "small_share": 0.02, "deviations": 5}
CAP_LEVEL = 0.99
# Each experiment is tested against those with which it shares the most users.
MOST_NEIGHBOURS = 20


def plan_diagnostics(
    analyses: list[Analysis], metrics: dict[str, MetricPlan], registry: Registry
) -> dict[str, Any]:
    """Call once the metrics' own moments are requested."""
    return {
        "nonzero": _count_nonzero(metrics, registry),
        "interaction": _interaction(analyses, metrics),
        "outliers": _outliers(analyses, metrics, registry),
    }


def can_have_outliers(metric: MetricPlan) -> bool:
    """Quantiles, 0/1 values and capped values are robust already."""
    is_flag = isinstance(metric.definition, Proportion | Retention | Funnel)
    return bool(metric.deciding.outcomes) and not is_flag and metric.deciding.uncapped is None


def capped_variables(metric: MetricPlan) -> list[str]:
    """A pooled ratio's denominator weighs its users, so it can be extreme too."""
    estimand = metric.deciding
    return estimand.outcomes if estimand.aggregation == "single" else estimand.outcomes[:1]


def _count_nonzero(metrics: dict[str, MetricPlan], registry: Registry) -> dict[str, str]:
    """For each variable that a check tests, a 0/1 variable: whether it is other than zero."""
    flags: dict[str, str] = {}
    for metric in metrics.values():
        if metric.denominator and metric.deciding.contributors:
            flags[metric.denominator] = metric.deciding.contributors
        wanted = [(metric.population, v) for v in metric.deciding.outcomes[:1]]
        wanted += [(metric.population, metric.denominator)] if metric.denominator else []
        halves = metric.early_and_late[:: len(metric.early_and_late) // 2 or 1]
        for population, variable in [*wanted, *((metric.novelty_population, v) for v in halves)]:
            if variable not in flags:
                flags[variable] = registry.variable(
                    indicator(f"({registry.variables[variable]}) <> 0")
                )
            registry.need_sums(population, [flags[variable]])
    return flags


def _interaction(analyses: list[Analysis], metrics: dict[str, MetricPlan]) -> dict[str, Any]:
    keys: dict[tuple[str, ...], list[int]] = defaultdict(list)
    cuts: set[int] = set()
    for analysis in analyses:
        primary = analysis.experiment.primary
        outcomes = metrics[primary].deciding.outcomes if primary in analysis.roles else []
        others = [other for other in analyses if _overlap(analysis, other)]
        if outcomes and others:
            keys[tuple(outcomes)].append(analysis.key)
            if any(other.ends_us > analysis.ends_us for other in others):
                cuts.add(analysis.ends_us)
    return {
        "primaries": [{"outcomes": list(o), "analysis_keys": k} for o, k in keys.items()],
        "earlier_ends_us": sorted(cuts),
        "terms": INTERACTION_TERMS,
        "most_neighbours": MOST_NEIGHBOURS,
    }


def _overlap(one: Analysis, other: Analysis) -> bool:
    in_time = one.starts_us < other.ends_us and other.starts_us < one.ends_us
    return in_time and one.experiment_id != other.experiment_id


def _outliers(
    analyses: list[Analysis], metrics: dict[str, MetricPlan], registry: Registry
) -> dict[str, Any]:
    positions = {term: position for position, term in enumerate(registry.terms, 1)}
    candidates = [
        {
            "metric": name,
            "analysis_keys": [analysis.key for analysis in analyses if name in analysis.roles],
            "outcomes": metric.deciding.outcomes,
            "users_position": positions[Term(metric.population, ())],
            "squares_positions": {
                variable: positions[Term(metric.population, (variable, variable))]
                for variable in capped_variables(metric)
            },
        }
        for name, metric in metrics.items()
        if can_have_outliers(metric) and any(name in analysis.roles for analysis in analyses)
    ]
    return OUTLIERS | {"candidates": candidates, "cap_level": CAP_LEVEL, "terms": CAPPED_TERMS}
