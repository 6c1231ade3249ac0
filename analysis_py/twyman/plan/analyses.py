"""The comparisons that the definitions ask for, and when each runs."""

import math
from collections.abc import Iterator
from datetime import UTC

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.definitions.metric import Metric
from twyman.definitions.settings import MAX_DAYS
from twyman.definitions.zones import days_after
from twyman.errors import InputError
from twyman.plan.amounts import window_of
from twyman.plan.clock import DAY, NEVER, from_micros, to_micros
from twyman.plan.horizons import Horizons
from twyman.plan.lineage import row_metrics, sources_of
from twyman.plan.model import Analysis, Stage
from twyman.stats.sequential import OPEN_DAYS

_ONLY_VARIANT = "everyone"
SHORTEST_NOVELTY_DAYS = 4
LONGEST_NOVELTY_DAYS = 14


def list_analyses(definitions: Definitions, horizons: Horizons) -> list[Analysis]:
    analyses: list[Analysis] = []
    as_of_us = horizons.as_of_us
    for name, experiment in definitions.experiments.items():
        if experiment.stopped and experiment.stages:
            raise InputError(
                f"experiments.{name}: stopped cannot go with stages, which keep to their dates. "
                "Shorten the stage's `days` instead."
            )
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
    windows = map(window_of, row_metrics(name, known))
    return max((window.until_us or 0) + window.follow_up_us for window in windows)


def analysis_of(
    key: int,
    name: str,
    stage: Stage,
    experiment: Experiment,
    definitions: Definitions,
    as_of_us: int,
) -> Analysis:
    starts_us, ends_us = 0, NEVER
    stopped_us = to_micros(experiment.stopped) if experiment.stopped else NEVER
    if experiment.start:
        starts_us = to_micros(experiment.start)
        zone = definitions.settings.timezone if stage in ("ab", "canary") else "UTC"
        known_until_us = stopped_us if experiment.stopped else as_of_us
        days = experiment.days or _open_days(known_until_us - starts_us)
        ends_us = to_micros(days_after(experiment.start, days, zone))
    variants = [experiment.control, *(v for v in experiment.variants if v != experiment.control)]
    weights = None
    if isinstance(experiment.variants, dict):
        weights = [experiment.variants[v] / sum(experiment.variants.values()) for v in variants]
    roles, known = definitions.roles(experiment), definitions.known_metrics
    overruns = [overrun_us(m, known) for m, role in roles.items() if role != "secondary"]
    complete_us = ends_us + max(overruns, default=0)
    has_fixed_end = not experiment.start or (bool(experiment.days) and complete_us <= stopped_us)
    if experiment.stopped:
        ends_us, complete_us = min(ends_us, stopped_us), min(complete_us, stopped_us)
    half_elapsed = (min(as_of_us, ends_us) - starts_us) // DAY // 2
    return Analysis(
        key=key,
        experiment_id=name,
        experiment=experiment,
        stage=stage,
        starts_us=starts_us,
        ends_us=ends_us,
        complete_us=complete_us,
        stopped_us=stopped_us,
        has_fixed_end=has_fixed_end,
        variants=variants,
        weights=weights,
        roles=roles,
        novelty_days=min(max(half_elapsed, SHORTEST_NOVELTY_DAYS), LONGEST_NOVELTY_DAYS),
    )


def _open_days(elapsed_us: int) -> int:
    """An open end stays over a day ahead of the run, so every span is finite and none complete."""
    return min(max(math.ceil(elapsed_us / DAY) + 2, OPEN_DAYS), MAX_DAYS)
