"""The definitions as values: constants for the models, and small tables that they join to."""

import time
from typing import Any

from twyman.definitions.document import Definitions
from twyman.plan.clock import DAY, MINUTE, SECOND, from_micros
from twyman.plan.model import Analysis, Series
from twyman.warehouse.dialect import Dialect

# Histogram bins narrow toward each level: to (its standard error / fineness) at the level, and to
# (the distance from it / grading) elsewhere, up to `reach` standard errors away. These errors are
# of independent rows. A metric's level needs more than the curve's.
METRIC_MESH = (40, 20, 12)
CURVE_MESH = (5, 5, 3)


def constants(definitions: Definitions, as_of_us: int, dialect: Dialect) -> dict[str, Any]:
    settings = definitions.settings
    only_experiment = next(iter(definitions.experiments), "")
    return {
        "as_of_us": as_of_us,
        "as_of": dialect.time(from_micros(as_of_us)),
        "first_new_key": time.time_ns(),
        "day_us": DAY,
        "session_gap_us": max(round(settings.session_gap_minutes * MINUTE), 1),
        "successful_click_us": max(round(settings.successful_click_seconds * SECOND), 2),
        "time_to_success_cap_us": round(settings.time_to_success_cap_seconds * SECOND),
        "pre_period_us": round(settings.pre_period_days * DAY),
        "page_view_event": dialect.text(settings.page_view_event),
        "click_event": dialect.text(settings.click_event),
        "purchase_event": dialect.text(settings.purchase_event),
        "query_event": dialect.text(settings.query_event),
        "only_experiment": dialect.text(only_experiment),
    }


def literal_tables(
    analyses: list[Analysis], series: list[Series], as_of_us: int, dialect: Dialect
) -> dict[str, str]:
    experiments = {a.experiment_id: a for a in reversed(analyses) if a.is_comparison}
    # `user_metrics` shows an experiment's latest stage that has begun.
    begun = {a.experiment_id: a.key for a in analyses if a.is_comparison and a.starts_us < as_of_us}
    return {
        "analyses": dialect.values(
            {"analysis_key": "int", "experiment_key": "int", "experiment_id": "text"}
            | dict.fromkeys(["starts_us", "ends_us", "novelty_days"], "integer")
            | dict.fromkeys(["has_trigger", "carries_over", "is_latest"], "boolean"),
            [
                (a.key, experiments[a.experiment_id].key if a.is_comparison else None)
                + (a.experiment_id, a.starts_us, a.ends_us, a.novelty_days)
                + (a.experiment.trigger is not None, _carries_over(a, experiments))
                + (a.key in begun.values(),)
                for a in analyses
            ],
        ),
        "variants": dialect.values(
            {"experiment_key": "int", "experiment_id": "text", "starts_us": "integer"}
            | {"variant_key": "int", "variant": "text"},
            [
                (first.key, name, first.starts_us, key, variant)
                for name, first in experiments.items()
                for key, variant in enumerate(first.variants)
            ],
        ),
        "segments": dialect.values(
            {"analysis_key": "int", "segment_key": "int"},
            [(a.key, key) for a in analyses for key in a.segments],
        ),
        "series": dialect.values(
            {"analysis_key": "int", "series_key": "int"},
            [(key, s.key) for s in series for key in s.analysis_keys],
        ),
        "levels": dialect.values(
            {"series_key": "int", "slot": "int", "quantile_level": "number"}
            | {"fineness": "int", "grading": "int", "reach": "int"},
            [
                (s.key, slot, level, *(METRIC_MESH if level in s.metric_levels else CURVE_MESH))
                for s in series
                for slot, level in enumerate(s.levels, 1)
            ],
        ),
    }


def _carries_over(analysis: Analysis, first_stages: dict[str, Analysis]) -> bool:
    """Whether users assigned only before the start take part. An earlier stage's split differs."""
    stages = analysis.experiment.stages
    if stages is None or analysis is first_stages[analysis.experiment_id]:
        return True
    return stages.assignments_logged == "on_change"
