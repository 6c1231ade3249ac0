"""The comparisons that the definitions ask for, and when each runs."""

from collections.abc import Iterator
from datetime import UTC

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.definitions.metric import FollowedBy, Metric
from twyman.definitions.zones import days_after
from twyman.plan.amounts import window_of
from twyman.plan.clock import DAY, MINUTE, NEVER, from_micros, to_micros
from twyman.plan.horizons import Horizons
from twyman.plan.lineage import row_metrics, sources_of
from twyman.plan.model import Analysis, Stage

_ONLY_VARIANT = "everyone"
SHORTEST_NOVELTY_DAYS = 4
LONGEST_NOVELTY_DAYS = 14


def list_analyses(definitions: Definitions, horizons: Horizons) -> list[Analysis]:
    analyses: list[Analysis] = []
    as_of_us = horizons.as_of_us
    for name, experiment in definitions.experiments.items():
        for stage, planned in _stages(experiment, definitions, horizons):
            analyses.append(
                analysis_of(len(analyses) + 1, name, stage, planned, definitions, as_of_us)
            )
    return analyses


def observation(starts_us: int, ends_us: int, metrics: list[str]) -> Experiment:
    """Watches every user who is active in a span, as a single variant."""
    return Experiment.model_construct(
        start=from_micros(starts_us).replace(tzinfo=UTC),
        days=(ends_us - starts_us) / DAY,
        control=_ONLY_VARIANT,
        variants=[_ONLY_VARIANT, "no one"],
        metrics=metrics,
    )


def full_rollout_starts_us(experiment: Experiment, zone: str) -> int:
    stages = experiment.stages
    assert stages and stages.full
    before = experiment if experiment.has_ab else stages.canary
    assert before and before.start and before.days
    return to_micros(stages.full.start or days_after(before.start, before.days, zone))


def _stages(
    experiment: Experiment, definitions: Definitions, horizons: Horizons
) -> Iterator[tuple[Stage, Experiment]]:
    """Stages have different splits, so each is an experiment of its own."""
    stages = experiment.stages
    if stages and stages.canary:
        cleared = dict.fromkeys(["primary", "mde", "planned_users", "stages"])
        changes = dict(stages.canary) | cleared | {"metrics": [], "segments": []}
        yield "canary", experiment.model_copy(update=changes)
    if experiment.has_ab:
        yield "ab", experiment
    if stages and stages.full:
        limits, known = list(stages.full.limits), definitions.known_metrics
        parts = (part for name in limits for part in row_metrics(name, known))
        ends_us = horizons.reach_us([source for part in parts for source in sources_of(part)])
        starts_us = full_rollout_starts_us(experiment, definitions.settings.timezone)
        if starts_us < ends_us:
            starts_us = max(starts_us, ends_us - round(stages.full.window_days * DAY))
            yield "full", observation(starts_us, ends_us, limits)


def overrun_us(name: str, known: dict[str, Metric]) -> int:
    """How long after an experiment's end this metric can still change."""
    return max(
        (window_of(part).until_us or 0)
        + (round(part.within_minutes * MINUTE) if isinstance(part, FollowedBy) else 0)
        for part in row_metrics(name, known)
    )


def analysis_of(
    key: int,
    name: str,
    stage: Stage,
    experiment: Experiment,
    definitions: Definitions,
    as_of_us: int,
) -> Analysis:
    starts_us, ends_us = 0, NEVER
    if experiment.start and experiment.days:
        starts_us = to_micros(experiment.start)
        zone = definitions.settings.timezone if stage in ("ab", "canary") else "UTC"
        ends_us = to_micros(days_after(experiment.start, experiment.days, zone))
    variants = [experiment.control, *(v for v in experiment.variants if v != experiment.control)]
    weights = None
    if isinstance(experiment.variants, dict):
        weights = [experiment.variants[v] / sum(experiment.variants.values()) for v in variants]
    roles, known = definitions.roles(experiment), definitions.known_metrics
    overruns = [overrun_us(m, known) for m, role in roles.items() if role != "secondary"]
    half_elapsed = (min(as_of_us, ends_us) - starts_us) // DAY // 2
    return Analysis(
        key=key,
        experiment_id=name,
        experiment=experiment,
        stage=stage,
        starts_us=starts_us,
        ends_us=ends_us,
        complete_us=ends_us + max(overruns, default=0),
        variants=variants,
        weights=weights,
        roles=roles,
        novelty_days=min(max(half_elapsed, SHORTEST_NOVELTY_DAYS), LONGEST_NOVELTY_DAYS),
    )
