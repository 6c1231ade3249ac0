"""Stages the sources over the span that the run needs, and finds how far their rows reach."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from twyman.definitions.document import Definitions
from twyman.errors import InputError
from twyman.plan.history import WEEK, require_known_metrics
from twyman.plan.horizons import Horizons, find_horizons
from twyman.plan.lineage import EVENTS
from twyman.plan.span import HORIZON_US, Needs, Record, Span
from twyman.plan.stager import Stager, stager
from twyman.plan.staging import Staging, is_lasting, stage
from twyman.plan.survey import Survey
from twyman.sources import StagedSource
from twyman.sources.parsed import from_parsed_copy
from twyman.warehouse.base import Warehouse

_ROWS_TO_GLANCE_AT = 1000


class Reading(NamedTuple):
    staging: Staging
    horizons: Horizons
    surveys: dict[str, Survey]
    span: Span = Span()


def read_sources(
    definitions: Definitions,
    as_of_us: int,
    relations: Mapping[str, str],
    base_dir: Path,
    warehouse: Warehouse,
    *,
    is_glance: bool = False,
    records: Sequence[Record] | None = None,
) -> Reading:
    """Only with the history's `records` is there a span, and a copy of text files.

    A glance reads a few rows, and is not for running. Raises InputError.
    """
    require_known_metrics(definitions)
    stage_source = stager(definitions, relations, base_dir, warehouse, is_glance=is_glance)
    reader = _Reader(definitions, as_of_us, warehouse, stage_source, is_glance)
    if records is None:
        return reader.reading([], Span())

    reader = replace(reader, stage_source=lambda *which: from_parsed_copy(stage_source(*which)))
    assignments = reader.survey("assignments")
    first_assigned = assignments.first_times(next(iter(definitions.experiments), ""))
    needs = Needs(definitions, records, first_assigned)
    span = needs.span(Horizons(as_of_us=as_of_us), lag_us=WEEK)
    while True:
        reading = reader.reading([assignments], span)
        # Plans and full rollouts look back from where the rows end, which is only known now.
        further = needs.span(reading.horizons)
        if (further.since_us or 0) >= (span.since_us or 0):
            return reading
        span = further


@dataclass(frozen=True)
class _Reader:
    definitions: Definitions
    as_of_us: int
    warehouse: Warehouse
    stage_source: Stager
    is_glance: bool

    def survey(self, name: str, since_us: int | None = None) -> Survey:
        return Survey(name, self.stage_source(name, since_us), self.as_of_us, self.warehouse)

    def reading(self, surveyed: Iterable[Survey], span: Span) -> Reading:
        definitions, given = self.definitions, {survey.name: survey for survey in surveyed}
        # Grades lag by design, so they have no horizon.
        timed = {EVENTS, *definitions.fact_tables} - definitions.grade_tables.keys()
        reviewed = {e.review.of for e in definitions.experiments.values() if e.review}
        recent, lasting = {}, {}
        for name in definitions.sources:
            if span.since_us and name in timed - reviewed:
                opened, recent[name] = self._activity(name, span.since_us)
                if opened is not recent[name] and is_lasting(definitions, name, opened.source):
                    lasting[name] = opened.source
            else:
                recent[name] = given.get(name) or self.survey(name)
        if span.since_us:
            recent["assignments"] = self._assignments(recent["assignments"], span.since_us)

        sources = {name: survey.source for name, survey in recent.items()}
        staging = stage(definitions, self.as_of_us, sources, lasting, self.warehouse)
        for name, source in staging.sources.items():  # some have other columns by now
            source = _first_rows(source) if self.is_glance else source
            is_dimension = name in staging.dimensions.tables
            recent[name] = replace(recent[name], source=source, is_dimension=is_dimension)
        hours = {name: s.hours for name, s in recent.items() if name in timed and s.source.time}
        return Reading(staging, find_horizons(hours, self.as_of_us), recent, span)

    def _activity(self, name: str, since_us: int) -> tuple[Survey, Survey]:
        """Of the files that are opened, and of the rows to keep."""
        opened = None
        with suppress(InputError):  # older rows may tell how to read the rest
            opened = self._without_old_files(name, since_us)
            recent = opened.since(since_us) if opened.source.time else opened
            if recent is opened and not _skips_files(opened.source):
                return opened, opened
            if self._speaks_for_all(recent, since_us):
                return opened, recent
        whole = opened if opened and not _skips_files(opened.source) else self.survey(name)
        return whole, whole

    def _without_old_files(self, name: str, since_us: int) -> Survey:
        survey = self.survey(name, since_us)
        if not (files := survey.source.files):
            return survey
        if is_lasting(self.definitions, name, survey.source):
            files.remember({})
            return self.survey(name) if files.skipped else survey
        return self.survey(name, since_us) if files.remember(survey.file_ends) else survey

    def _speaks_for_all(self, recent: Survey, since_us: int) -> bool:
        """Not so for a sparse source, nor for one that has stopped."""
        edges = find_horizons({recent.name: recent.hours}, self.as_of_us).edges.values()
        is_judged = any(last.is_busy and last.at_us >= since_us + HORIZON_US for _, last in edges)
        return is_judged and self._is_readable(recent)

    def _assignments(self, whole: Survey, since_us: int) -> Survey:
        recent = whole.since(since_us) if whole.source.time else whole
        return (
            recent if recent is whole or recent.rows_read and self._is_readable(recent) else whole
        )

    def _is_readable(self, recent: Survey) -> bool:
        """Rows without a time are from all days, so they are too large a share of the span's."""
        return recent.unreadable_share <= self.definitions.settings.max_unreadable_share


def _skips_files(source: StagedSource) -> bool:
    return bool(source.files and source.files.skipped)


def _first_rows(source: StagedSource) -> StagedSource:
    head = f"select * from ({source.sql}) as t limit {_ROWS_TO_GLANCE_AT}"
    return replace(source, sql=head, files=None)
