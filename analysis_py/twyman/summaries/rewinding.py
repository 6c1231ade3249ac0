"""A block's users as earlier nights had them. Its rows are sorted and placed once for all."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from twyman.plan.copying import changed
from twyman.plan.model import Analysis
from twyman.plan.variables import Column, Total, Variable
from twyman.stats.runs import Members, Runs
from twyman.summaries.blocks import Block
from twyman.summaries.looks import Hindsight
from twyman.summaries.requests import Request
from twyman.summaries.users import EVERYONE, CohortKey, Users


class Rewinder:
    """A request's key is the position of its look: an analysis, and the time to go back to."""

    def __init__(self, looks: Sequence[tuple[Analysis, int]], block: Block) -> None:
        self._looks, self._block = looks, block
        self._now: Users | None = None  # only the latest, since an analysis's looks come together

    def __call__(self, request: Request, hindsight: Hindsight) -> Users | None:
        source, at_us = self._looks[request.analysis.key]
        if source.key not in self._block.members:
            return None
        if not (self._now and self._now.analysis is source):
            self._now = Users(self._block, source, request.pre_period_us, {})
        then = _Then(self._now, request, at_us, hindsight.known)
        return then if then.cohorts[EVERYONE] else None


class _Then(Users):
    """Those who were exposed later still have values, but are in no cohort."""

    def __init__(self, now: Users, request: Request, at_us: int, known: Mapping[Any, Any]) -> None:
        self._now, self._at_us = now, at_us
        self._earlier: dict[tuple[Total, str], Runs] = {}
        analysis = changed(request.analysis, key=now.analysis.key)
        super().__init__(now.block, analysis, request.pre_period_us, known)

    @cached_property
    def cohorts(self) -> dict[CohortKey, dict[int, Members]]:
        return {EVERYONE: self._now.arms(EVERYONE, self._at_us)}

    def row_column(self, total: Total, name: str) -> Runs:
        if total.period == "before":
            return self._now.row_column(total, name)
        if (total, name) not in self._earlier:
            is_known = self._now.row_column(total, "until_us").values < self._at_us
            self._earlier[total, name] = self._now.row_column(total, name).where(is_known)
        return self._earlier[total, name]

    def _compute(self, wanted: Variable | Total | Column) -> Any:
        if isinstance(wanted, Total) and wanted.table and wanted.period == "during":
            return self.rows(wanted).totals(self.count)
        return super()._compute(wanted)
