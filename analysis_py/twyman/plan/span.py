"""How far back a run must read: as far as its unsealed experiments and its plans look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from twyman.definitions.document import Definitions
from twyman.plan.analyses import list_analyses
from twyman.plan.clock import DAY, to_micros
from twyman.plan.devices import by_device
from twyman.plan.history import MOST_WEEKS_REHEARSED, WEEK, history_span, list_sizings
from twyman.plan.horizons import Horizons
from twyman.plan.members import unit_columns
from twyman.plan.model import Analysis
from twyman.plan.reuse import entry_signatures

# A horizon is judged by the weeks before it.
HORIZON_US = 4 * WEEK
# Even with no pre-period, a row can belong to an earlier session or page view, or repeat a row.
_LEAST_LOOK_BACK_DAYS = 30


class Record(NamedTuple):
    """A row of `twyman_last_records`."""

    experiment_id: str
    is_demo: bool
    as_of_us: int
    entry_signature: str | None
    is_sealed: bool
    needs_every_row: bool


class Span(NamedTuple):
    since_us: int | None = None  # None for all rows
    left_behind: frozenset[str] = frozenset()  # sealed experiments with rows from before it


@dataclass(frozen=True)
class Needs:
    definitions: Definitions
    records: Sequence[Record]
    first_assigned: Mapping[str, datetime]

    def span(self, horizons: Horizons, lag_us: int = 0) -> Span:
        """`lag_us` allows for sources that end sooner than `horizons` says."""
        definitions, as_of_us = self.definitions, horizons.as_of_us
        analyses = list_analyses(definitions, horizons)
        comparisons = [analysis for analysis in analyses if analysis.is_comparison]
        needs = dict.fromkeys(definitions.experiments, as_of_us)
        for analysis in comparisons:
            name = analysis.experiment_id
            needs[name] = min(needs[name], self._entered_us(analysis) - self._look_back_us)
        signatures, sealed = entry_signatures(definitions), set()
        for record in (r for r in self.records if r.experiment_id in needs):
            name, is_backfill = record.experiment_id, record.as_of_us > as_of_us
            if record.needs_every_row or is_backfill:
                needs[name] = 0
            if record.is_sealed and record.entry_signature == signatures[name] and not is_backfill:
                sealed.add(name)

        watched_us = [analysis.starts_us for analysis in analyses if not analysis.is_comparison]
        if sizings := list_sizings(definitions, analyses, as_of_us, unit_columns(definitions)):
            ends_us = history_span(sizings, definitions, horizons)[1]
            watched_us.append(ends_us - MOST_WEEKS_REHEARSED * WEEK)
        due = [analysis for analysis in comparisons if analysis.experiment_id not in sealed]
        since_us = min(
            as_of_us - max(round(definitions.settings.activity_days * DAY), HORIZON_US + WEEK),
            *(needs[name] for name in needs.keys() - sealed),
            *(starts_us - lag_us - self._look_back_us for starts_us in watched_us),
            *(self._entered_us(a) - DAY for a in comparisons if self._is_exposed(a, due)),
        )
        # Users with rows that leave the span are rebuilt, so it moves by whole weeks.
        since_us -= since_us % WEEK
        # An account's rows can belong to the first device that it ever had.
        if since_us <= 0 or by_device(definitions):
            return Span()
        return Span(since_us, frozenset(name for name in sealed if needs[name] < since_us))

    @property
    def _look_back_us(self) -> int:
        """With a day more, for a session that was under way."""
        settings = self.definitions.settings
        days = max(settings.pre_period_days, settings.long_history_days, _LEAST_LOOK_BACK_DAYS)
        return round((days + 1) * DAY)

    def _entered_us(self, analysis: Analysis) -> int:
        """A user's history ends at their first assignment, which may precede the start."""
        first = self.first_assigned.get(analysis.experiment_id)
        return (
            min(analysis.starts_us, to_micros(first.replace(tzinfo=UTC)))
            if first
            else analysis.starts_us
        )

    def _is_exposed(self, analysis: Analysis, due: list[Analysis]) -> bool:
        """A sealed experiment's exposures still draw its review samples, and show interactions."""
        is_reviewed = self.definitions.experiments[analysis.experiment_id].review is not None
        return is_reviewed or any(
            other.starts_us < analysis.ends_us and analysis.starts_us < other.ends_us
            for other in due
        )
