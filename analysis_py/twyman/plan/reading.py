"""Stages the sources, and finds how far their rows reach."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from twyman.definitions.document import Definitions
from twyman.plan.history import require_known_metrics
from twyman.plan.horizons import Horizons, find_horizons
from twyman.plan.staging import Staging, stage
from twyman.plan.survey import Survey
from twyman.sources import StagedSource
from twyman.warehouse.base import Warehouse

_ROWS_TO_GLANCE_AT = 1000


class Reading(NamedTuple):
    staging: Staging
    horizons: Horizons
    surveys: dict[str, Survey]


def read_sources(
    definitions: Definitions,
    as_of_us: int,
    relations: Mapping[str, str],
    base_dir: Path,
    warehouse: Warehouse,
    *,
    is_glance: bool = False,
) -> Reading:
    """A glance reads a few rows, and is not for running. Raises InputError."""
    require_known_metrics(definitions)
    # Every metric's columns are staged, or the activity tables would be rebuilt for the change.
    staging = stage(definitions, as_of_us, relations, base_dir, warehouse, is_glance=is_glance)
    surveys = {
        name: Survey(
            name,
            _first_rows(source) if is_glance else source,
            as_of_us,
            warehouse,
            is_dimension=name in staging.dimensions.tables,
        )
        for name, source in staging.sources.items()
    }
    hours = {
        name: survey.hours
        for name, survey in surveys.items()
        # Grades lag by design, so they have no horizon.
        if survey.source.time == "occurred_at" and name not in definitions.grade_tables
    }
    return Reading(staging, find_horizons(hours, as_of_us), surveys)


def _first_rows(source: StagedSource) -> StagedSource:
    return replace(source, sql=f"select * from ({source.sql}) as t limit {_ROWS_TO_GLANCE_AT}")
