"""The rows of the result tables, by experiment."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from twyman.checks.wording import quotation
from twyman.report.metrics import Metric
from twyman.report.wording import STATES, pause

Row = Any  # a named tuple with the columns of its table
Key = TypeVar("Key")
Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups keep the order in which they first appear."""
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass
class Experiment:
    overview: Row
    results: list[Row]  # over all users
    segments: list[Row]  # the deciding aggregation only
    definitions: list[Row]
    decisions: list[Row]
    checks: list[Row]
    causes: list[Row]
    guardrails: list[Row]
    daily: list[Row]
    days_since_exposure: list[Row]
    quantiles: list[Row]
    rollouts: list[Row]
    programme: list[Row]
    timezone: str

    @property
    def name(self) -> str:
        return self.overview.experiment_id

    @cached_property
    def file_stem(self) -> str:
        """Safe on every file system, and the same from run to run, so that links last."""
        is_device = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", self.name)
        if re.fullmatch(r"[a-z0-9][a-z0-9_]{0,59}", self.name) and not is_device:
            return self.name
        readable = "_".join(re.findall(r"[a-z0-9]+", self.name.lower()))[:40] or "experiment"
        return f"{readable}-{hashlib.sha256(self.name.encode()).hexdigest()[:12]}"

    def day(self, moment: datetime) -> date:
        """The tables hold times in UTC, but the definitions and the charts go by local days."""
        return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(self.timezone)).date()

    @property
    def tags(self) -> list[str]:
        return [tag.strip() for tag in (self.overview.tags or "").split(",") if tag.strip()]

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return {row.metric: Metric.of(row) for row in self.definitions}

    def metric(self, name: str) -> Metric:
        return self.metrics.get(name) or Metric(name, name)

    @property
    def is_sequential(self) -> bool:
        return bool(self.overview.is_sequential) or not self.overview.is_complete

    @property
    def is_open_ended(self) -> bool:
        """And not stopped yet."""
        overview = self.overview
        return bool(overview.started_at and not (overview.planned_days or overview.is_complete))

    @property
    def phases(self) -> list[str]:
        """Each split, and from when."""
        return self.overview.phases.split(", ") if self.overview.phases else []

    @cached_property
    def looks(self) -> list[Row]:
        """The days on which it could have stopped early."""
        return [row for row in self.daily if row.information_share is not None]

    @property
    def level(self) -> str:
        """Such as "95% ", or nothing for results that were stored without it."""
        return f"{100 - 100 * self.overview.alpha:.6g}% " if self.overview.alpha else ""

    @property
    def interval_name(self) -> str:
        return f"{self.level}{'sequential' if self.is_sequential else 'confidence'} interval"

    @cached_property
    def deciding(self) -> list[Row]:
        """The primary metric, then breached guardrails, then the rest."""
        breached = {row.metric for row in self.guardrails if row.verdict == "fail"}
        rows = (row for row in self.results if row.is_deciding)
        return sorted(rows, key=lambda row: (row.role != "primary", row.metric not in breached))

    def deciding_result(self, metric: str | None, variant: str | None) -> Row | None:
        return self._by_subject.get((metric, variant))

    @cached_property
    def _by_subject(self) -> dict[tuple[str | None, str | None], Row]:
        return {(row.metric, row.variant): row for row in self.deciding}

    @cached_property
    def key_results(self) -> list[Row]:
        """The primary metric and the guardrails."""
        return [row for row in self.deciding if row.role != "secondary"]

    def is_breached(self, result: Row) -> bool:
        subject = result.metric, result.variant, "fail"
        is_failed = any(
            (row.metric, row.variant, row.verdict) == subject for row in self.guardrails
        )
        return is_failed and result.segment == "all"

    @cached_property
    def has_many_variants(self) -> bool:
        return len({row.variant for row in (*self.results, *self.decisions)}) > 1

    @cached_property
    def alerts(self) -> list[Row]:
        return [check for check in self.checks if check.status == "alert"]

    @cached_property
    def notes(self) -> list[Row]:
        return [check for check in self.checks if check.status == "note"]

    @cached_property
    def bearing(self) -> list[Row]:
        """Alerts, then notes, on the whole experiment or a metric that decides.

        Those that a reason quotes come first. Notes on rows set aside have a place of their own.
        """
        watched = {None, *(row.metric for row in self.key_results)}
        notes = [note for note in self.notes if note.check_name != "input_contract"]
        found = [c for c in (*self.alerts, *notes) if c.metric in watched or self._is_quoted(c)]
        return sorted(found, key=lambda c: (c.status != "alert", not self._is_quoted(c)))

    @cached_property
    def other_alerts(self) -> list[Row]:
        return [alert for alert in self.alerts if alert not in self.bearing]

    def _is_quoted(self, check: Row) -> bool:
        return any(quotation(check) in row.reason for row in self.decisions)

    def state(self, decision: Row) -> str:
        """Its decision, but `keep_running` only while it runs."""
        if decision.decision != "keep_running":
            return decision.decision
        return pause(self.overview) or decision.decision

    @property
    def stage(self) -> Row | None:
        return next((stage for stage in self.rollouts if stage.is_current), None)

    @property
    def urgency(self) -> int:
        """Lowest first: what to roll back or repair comes before what can wait."""
        called = set(map(self.state, self.decisions))
        return next((rank for rank, state in enumerate(STATES) if state in called), len(STATES))


@dataclass
class Results:
    experiments: list[Experiment]  # the most urgent first
    inputs: list[Row]
    plans: list[Row]
    run: Row | None

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return {name: metric for each in self.experiments for name, metric in each.metrics.items()}

    @property
    def set_aside(self) -> list[Row]:
        return [row for row in self.inputs if not row.outcome.startswith("used")]

    @property
    def tally(self) -> dict[str, int]:
        """How many variants are in each state."""
        called = Counter(each.state(row) for each in self.experiments for row in each.decisions)
        return {state: called[state] for state in STATES if state in called}
