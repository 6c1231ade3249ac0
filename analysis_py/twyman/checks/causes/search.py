"""Adds its cause to each alert that has one to look for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from twyman.analysis.evidence import Evidence
from twyman.checks.causes.losses import explain_loss
from twyman.checks.causes.people import People
from twyman.checks.causes.rows import CauseRow, Explanation
from twyman.checks.causes.splits import explain_split
from twyman.checks.rows import CheckRow
from twyman.errors import InputError
from twyman.warehouse.base import QueryError

_SEARCHES = {"sample_ratio": explain_split, "telemetry_loss": explain_loss}
_UNREADABLE = Explanation("No cause was sought: a source could not be read in full.", False, [])


class Causes:
    def __init__(self, people: People) -> None:
        self._people = people
        self._days: list[tuple[CheckRow, list[CauseRow]]] = []

    def explain(self, evidence: Evidence, checks: Sequence[CheckRow]) -> list[CheckRow]:
        return [self._explained(evidence, check) for check in checks]

    def by_day(self, shown: Sequence[Any]) -> Iterator[CauseRow]:
        """For the alerts among these rows, since only one stage of an experiment is shown."""
        return (day for check, days in self._days if check in shown for day in days)

    def _explained(self, evidence: Evidence, check: CheckRow) -> CheckRow:
        if check.status != "alert" or check.check_name not in _SEARCHES:
            return check
        if evidence.analysis.slots:  # a switchback has no users to tell apart
            return check
        try:
            found = _SEARCHES[check.check_name](check, evidence, self._people)
        except (InputError, QueryError):  # a column that no result needs must not stop the run
            found = _UNREADABLE
        if found is None:
            return check
        own = found.alert or check.message
        parts = [found.sentences, own] if found.leads else [own, found.sentences]
        check = replace(check, message=" ".join(parts))
        self._days.append((check, found.days))
        return check
