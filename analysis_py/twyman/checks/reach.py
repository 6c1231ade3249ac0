"""Which sources, columns and events an experiment's metrics read, from their definitions."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from twyman.analysis.evidence import Evidence
from twyman.checks.rows import EXPERIMENT, Reading, Readings, Subject
from twyman.definitions.document import ACTIVITY_TABLES, Definitions
from twyman.definitions.metric import FollowedBy, Funnel, RowMetric
from twyman.plan.clock import DAY, HOUR
from twyman.plan.lineage import row_metrics
from twyman.plan.mentions import EXCLUSION, words
from twyman.sources.schema import squeeze
from twyman.sources.sql_text import texts_in

# The setting that names the event behind each column that Twyman computes.
_EVENT_SETTINGS = (
    dict.fromkeys(["is_page_view", "page_views", "seconds_since_page_view"], "page_view_event")
    | dict.fromkeys(["is_click", "clicks", "is_successful_click"], "click_event")
    | dict.fromkeys(["is_successful", "seconds_to_success"], "click_event")
    | dict.fromkeys(["is_purchase", "revenue"], "purchase_event")
    | {"queries": "query_event"}
)
_MADE_FROM = {"revenue": "value", "clicks": "page_view_id"}


class Use(NamedTuple):
    """One reading of a source."""

    source: str
    columns: frozenset[str]
    needed_events: dict[str, str]  # each event's name, and where the definitions give it
    texts: frozenset[str] = frozenset()  # its literals, among which are other events' names
    only_event: str | None = None  # where no other event's rows can matter
    hours: float = 0  # how far past the experiment's end it may read

    def reads(self, event_name: str | None, columns: str | None = None) -> bool:
        """Whether it reads such rows and, if any are given between bars, one of those columns."""
        is_other_event = self.only_event and event_name and event_name != self.only_event
        is_read = columns is None or self.columns & set(map(squeeze, columns.split("|")))
        return bool(is_read and not is_other_event)


class Reach:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, definitions = evidence, evidence.plan.definitions
        self.uses = {
            name: self._with_lenders(_uses(definitions, name)) for name in evidence.analysis.roles
        }
        choosers = [_use(definitions, EXCLUSION, definitions.settings.exclude_users)]
        if trigger := evidence.analysis.experiment.trigger:
            choosers.append(_use(definitions, trigger.of, trigger.where))
        self.choosers = [use for use in self._with_lenders(choosers) if use.source != EXCLUSION]

    def _with_lenders(self, uses: Iterable[Use]) -> list[Use]:
        """With the dimension tables whose columns they borrow."""
        found, borrowed = list(uses), self.evidence.plan.sql.dimensions.borrowed
        for use in found.copy():
            tables = ACTIVITY_TABLES if use.source == "events" else [use.source]
            lent = [pair for table in tables for pair in borrowed.get(table, {}).items()]
            lenders = {lender for column, lender in lent if squeeze(column) in use.columns}
            found += [Use(lender, use.columns, {}) for lender in sorted(lenders)]
        return found

    def readings(self, judge: Callable[[Use], Reading | None], passed: str) -> Readings:
        """The gravest finding for each metric. Triggers and exclusions choose all their users."""
        found: Readings = []
        subjects = {Subject(name): uses for name, uses in self.uses.items()}
        for subject, uses in ({EXPERIMENT: self.choosers} | subjects).items():
            if readings := [reading for use in uses if (reading := judge(use))]:
                found.append((subject, min(readings, key=lambda r: r.status != "alert")))
        if len(found) >= len(self.uses) > 1 and len({reading for _, reading in found}) == 1:
            return [(EXPERIMENT, found[0][1])]
        return found or [(EXPERIMENT, Reading("pass", passed))]

    def rows(self, model: str, use: Use, *, all_days: bool = False) -> list[dict[str, Any]]:
        """A model's rows about this source and analysis, without days that the use never reads."""
        analysis = self.evidence.analysis
        until_us = min(analysis.ends_us + round(use.hours * HOUR), analysis.stopped_us)
        first, last = analysis.starts_us // DAY, (until_us - 1) // DAY

        def is_read(row: Mapping[str, Any]) -> bool:
            day = row.get("day_number")
            is_in_span = day is None or use.source == "assignments" or first <= day <= last
            return all_days or (is_in_span and row.get("first_day_number", first) <= last)

        own = self.evidence.aggregates.rows(
            model, source_name=use.source, analysis_key=analysis.key
        )
        return list(filter(is_read, own))

    @cached_property
    def users(self) -> list[int]:
        """Those assigned to each variant, triggered or not."""
        analysis, users = self.evidence.analysis, [0] * len(self.evidence.analysis.variants)
        for row in self.evidence.aggregates.rows("enrolled_users", analysis_key=analysis.key):
            users[row["variant_key"]] = row["users"]
        return users


def _uses(definitions: Definitions, name: str) -> Iterator[Use]:
    for part in row_metrics(name, definitions.known_metrics):
        yield from _own_uses(definitions, name, part)


def _own_uses(definitions: Definitions, name: str, metric: RowMetric) -> Iterator[Use]:
    hours = getattr(metric, "until_hours", metric.window_hours) or 0
    sql = [getattr(metric, "value", None), getattr(metric, "pair", None)]
    if isinstance(metric, Funnel):
        sql += [step.where for step in metric.steps]
    if isinstance(metric, FollowedBy):
        hours += metric.within_minutes / 60
        then_of = metric.then_of or metric.of
        yield _use(definitions, then_of, metric.then_where, metric.pair)._replace(hours=hours)
    use = _use(definitions, metric.of, metric.where, *sql)._replace(hours=hours)
    if isinstance(metric, Funnel) and metric.of == "observations":
        steps = {step.name: f"metrics.{name}.steps" for step in metric.steps if not step.where}
        use = use._replace(needed_events=use.needed_events | steps)
    yield use


def _use(definitions: Definitions, table: str, where: str | None, *sql: str | None) -> Use:
    names = words(where).union(*map(words, sql))
    if table not in ACTIVITY_TABLES:
        return Use(table, frozenset(map(squeeze, names)), {})
    names |= {_MADE_FROM[name] for name in names & _MADE_FROM.keys()}
    needed = sorted({_EVENT_SETTINGS[name] for name in (names | {table}) & _EVENT_SETTINGS.keys()})
    if definitions.sources["events"].preset and definitions.settings.purchase_event == "purchase":
        needed = [key for key in needed if key != "purchase_event"]  # vendors have other names
    events = {getattr(definitions.settings, key): f"settings.{key}" for key in needed}
    texts = frozenset(text for one in (where, *sql) if one for text in texts_in(one))
    only = None
    if where in ("is_page_view", "is_click", "is_purchase") and _EVENT_SETTINGS[where] in needed:
        only = getattr(definitions.settings, _EVENT_SETTINGS[where])
    return Use("events", frozenset(map(squeeze, names)), events, texts, only)
