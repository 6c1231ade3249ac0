"""The comparisons that the definitions ask for, and when each runs."""

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.definitions.metric import FollowedBy, Metric, Quantile, Ratio
from twyman.plan.amounts import window_of
from twyman.plan.clock import DAY, MINUTE, NEVER, to_micros
from twyman.plan.model import Analysis

SHORTEST_NOVELTY_DAYS = 4
LONGEST_NOVELTY_DAYS = 14


def list_analyses(definitions: Definitions, as_of_us: int) -> list[Analysis]:
    return [
        _analysis(key, name, experiment, definitions, as_of_us)
        for key, (name, experiment) in enumerate(definitions.experiments.items(), 1)
    ]


def overrun_us(metric: Metric, known: dict[str, Metric]) -> int:
    """How long after an experiment's end this metric can still change."""
    if isinstance(metric, Ratio):
        return max(
            overrun_us(known[part], known) for part in (metric.numerator, metric.denominator)
        )
    if isinstance(metric, Quantile) and metric.value is None:
        return overrun_us(known[metric.of], known)
    wait_us = round(metric.within_minutes * MINUTE) if isinstance(metric, FollowedBy) else 0
    return (window_of(metric).until_us or 0) + wait_us


def _analysis(
    key: int, name: str, experiment: Experiment, definitions: Definitions, as_of_us: int
) -> Analysis:
    starts_us, ends_us = 0, NEVER
    if experiment.start and experiment.days:
        starts_us = to_micros(experiment.start)
        ends_us = starts_us + round(experiment.days * DAY)
    variants = [experiment.control, *(v for v in experiment.variants if v != experiment.control)]
    weights = None
    if isinstance(experiment.variants, dict):
        weights = [experiment.variants[v] / sum(experiment.variants.values()) for v in variants]
    roles, known = definitions.roles(experiment), definitions.known_metrics
    overruns = [overrun_us(known[m], known) for m, role in roles.items() if role != "secondary"]
    half_elapsed = (min(as_of_us, ends_us) - starts_us) // DAY // 2
    return Analysis(
        key=key,
        experiment_id=name,
        experiment=experiment,
        starts_us=starts_us,
        ends_us=ends_us,
        complete_us=ends_us + max(overruns, default=0),
        variants=variants,
        weights=weights,
        roles=roles,
        novelty_days=min(max(half_elapsed, SHORTEST_NOVELTY_DAYS), LONGEST_NOVELTY_DAYS),
    )
