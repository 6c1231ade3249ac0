"""The definitions as values: constants for the models, and small tables that they join to."""

import time
from typing import Any

from twyman.definitions.document import Definitions
from twyman.plan.clock import DAY, MINUTE, SECOND, Calendar, from_micros
from twyman.plan.devices import by_device
from twyman.plan.model import Analysis
from twyman.sources.event_names import is_purchase
from twyman.warehouse.dialect import Dialect


def constants(
    definitions: Definitions, as_of_us: int, calendar: Calendar, dialect: Dialect
) -> dict[str, Any]:
    settings = definitions.settings
    only_experiment = next(iter(definitions.experiments), "")
    return {
        "as_of_us": as_of_us,
        "as_of": dialect.time(from_micros(as_of_us)),
        "first_new_key": time.time_ns(),
        "day_us": DAY,
        "by_device": by_device(definitions),
        "calendar": calendar._asdict(),
        "exposure_lag_us": round(settings.exposure_lag_seconds * SECOND),
        "session_gap_us": max(round(settings.session_gap_minutes * MINUTE), 1),
        "successful_click_us": max(round(settings.successful_click_seconds * SECOND), 2),
        "time_to_success_cap_us": round(settings.time_to_success_cap_seconds * SECOND),
        "pre_period_us": round(settings.pre_period_days * DAY),
        "history_us": round(settings.long_history_days * DAY),
        "page_view_event": dialect.text(settings.page_view_event),
        "click_event": dialect.text(settings.click_event),
        "is_purchase": is_purchase(definitions, dialect),
        "query_event": dialect.text(settings.query_event),
        "only_experiment": dialect.text(only_experiment),
    }


def literal_tables(analyses: list[Analysis], as_of_us: int, dialect: Dialect) -> dict[str, str]:
    experiments = {a.experiment_id: a for a in reversed(analyses) if a.is_comparison}
    # `user_metrics` shows an experiment's latest stage that has begun.
    begun = {a.experiment_id: a.key for a in analyses if a.is_comparison and a.starts_us < as_of_us}
    return {
        "analyses": dialect.values(
            {"analysis_key": "int", "experiment_key": "int", "experiment_id": "text"}
            | dict.fromkeys(["starts_us", "ends_us", "stopped_us"], "integer")
            | dict.fromkeys(
                ["has_trigger", "logs_only_changes", "is_first", "is_latest"], "boolean"
            ),
            [
                (a.key, experiments[a.experiment_id].key if a.is_comparison else None)
                + (a.experiment_id, a.starts_us, a.ends_us, a.stopped_us)
                + (a.experiment.trigger is not None, a.experiment.logs_only_changes)
                + (a is experiments.get(a.experiment_id), a.key == begun.get(a.experiment_id))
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
    }
