"""One analysis's users in a block: their variables, their cohorts and their rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from twyman.plan.clock import DAY, HOUR
from twyman.plan.model import CUT, PHASE, UNIT, Analysis
from twyman.plan.reductions import reduction_of
from twyman.plan.variables import (
    Column,
    Commonest,
    Percentile,
    Population,
    Total,
    Variable,
    or_zero,
)
from twyman.stats.moments import Moments
from twyman.stats.phases import Cell, Cells
from twyman.stats.runs import Members, Runs
from twyman.stats.units import Units
from twyman.summaries.blocks import Block, TimedRows, split
from twyman.summaries.reducing import Rows

CohortKey = tuple[str, str]  # a segmentation, and its value
EVERYONE = ("all", "all")


class Users:
    """In the order of variant and exposure. `users[variable]` has a value for each."""

    def __init__(
        self, block: Block, analysis: Analysis, pre_period_us: int, known: Mapping[Any, Any]
    ) -> None:
        """`known` has what earlier passes found: percentiles, the commonest values and weights."""
        self.block, self.analysis, self.known = block, analysis, known
        self._pre_period_us = pre_period_us
        self._members: Members = block.slices[analysis.key]
        self._values: dict[Any, Any] = {}
        self._runs: dict[Any, Runs] = {}
        self._rows: dict[Total, Rows] = {}
        self.count = len(block.members[analysis.key])
        self.exposed_us: np.ndarray = self[Column("exposed_us")]
        self.variants: np.ndarray = self[Column("variant_key")]

    def __getitem__(self, wanted: Any) -> Any:
        if isinstance(wanted, Percentile | Commonest):
            return self.known[wanted]
        if not isinstance(wanted, Variable | Total | Column):
            return wanted
        values = self._values.get(wanted)
        if values is None:
            values = self._values[wanted] = self._compute(wanted)
        return values

    def with_totals(
        self, totals: Mapping[Total, np.ndarray], among: np.ndarray | None = None
    ) -> Users:
        """The same users, as if these were their totals. Some `among` them have only variables."""
        other = copy(self)
        other._values = dict(totals)
        if among is not None:
            other._members = among + self.block.slices[self.analysis.key].start
            other.count = len(among)
        return other

    @property
    def in_block(self) -> np.ndarray:
        """Each one's position among the block's keys."""
        return self.block.user_keys[1][self._members]

    @cached_property
    def cohorts(self) -> dict[CohortKey, dict[int, Members]]:
        """Each one's members, by variant."""
        arms = len(self.analysis.variants)
        ends = pairwise(self.variants.searchsorted(np.arange(arms + 1)).tolist())
        cohorts: dict[CohortKey, dict[int, Members]] = {
            EVERYONE: {key: slice(*pair) for key, pair in enumerate(ends) if pair[0] < pair[1]}
        }
        for segment, grouping in self.analysis.segments.items():
            codes, names = self[grouping.labels]
            for cell, members in split(codes * arms + self.variants).items():
                cohorts.setdefault((segment, names[cell // arms]), {})[cell % arms] = members
        return cohorts

    def arms(self, cohort: CohortKey, population: Population) -> dict[int, Members]:
        arms = self.cohorts.get(cohort, {})
        if population is None:
            return arms
        kept = {key: int(self.exposed_us[m].searchsorted(population)) for key, m in arms.items()}
        return {
            key: slice(m.start, m.start + kept[key]) if isinstance(m, slice) else m[: kept[key]]
            for key, m in arms.items()
            if kept[key]
        }

    def moments(
        self, columns: Sequence[np.ndarray], members: Members, third: int = 0
    ) -> Moments | Cells:
        """Of those members' values. With phases or units, they keep what the design needs."""
        if not self.analysis.design_columns:
            return Moments.from_arrays(*columns, third=third)
        cells = Cells()
        codes = self[UNIT].codes if self.analysis.experiment.cluster else np.arange(self.count)
        for phase, within in self._by_phase(members).items():
            own = [column[within] for column in columns]
            units = Units.of(own, codes[members][within], third)
            cells[phase] = Cell(Moments.from_arrays(*own, third=third), units)
        return cells

    def weighted(
        self, cohort: CohortKey, population: Population, exposed_by_us: Population = None
    ) -> Iterator[tuple[int, Members, float]]:
        """Variants' members in parts, with weights that give all variants one mix of phases."""
        for variant, members in self.arms(cohort, exposed_by_us or population).items():
            if not self.analysis.phases:
                yield variant, members, 1.0
                continue
            positions = np.arange(self.count)[members]
            for phase, within in self._by_phase(members).items():
                if weight := self.known.get(("weight", cohort, population, variant, phase)):
                    yield variant, positions[within], weight

    def _by_phase(self, members: Members) -> Mapping[int, Members]:
        """Any user of a variant that a phase does not offer is a stray, so it compares nothing."""
        if not (phases := self.analysis.phases):
            return {0: slice(None)}
        found = split(self[PHASE][members])
        return {phase: own for phase, own in found.items() if all(phases[phase][1] or [1])}

    def runs(self, values: Total | Variable) -> Runs:
        """The values of the rows behind a total, or else each user's one value."""
        if isinstance(values, Total):
            return self.row_column(values, values.measure)
        if values not in self._runs:
            self._runs[values] = Runs.one_each(self[values])
        return self._runs[values]

    def rows(self, total: Total) -> Rows:
        if total not in self._rows:
            runs, reduction = self.runs(total), reduction_of(total.measure)
            values, times_us = runs.values, self.row_column(total, "until_us").values
            if reduction == "wait":
                values = np.maximum(values - runs.spread(self.exposed_us), 0) / HOUR
            self._rows[total] = Rows(reduction, runs.owners, values, times_us)
        return self._rows[total]

    def row_column(self, total: Total, name: str) -> Runs:
        """A column of the rows that a total adds up."""
        rows = self.block.rows(total.table or "")
        placed, has_gaps = self._placed(total, rows), rows.has_gaps(total.measure)
        # Measures that every row has share their other columns.
        key = total.table, total.window, total.period, has_gaps and total.measure, name
        if key not in self._runs:
            if has_gaps:
                placed = placed.where(~np.isnan(rows[total.measure].take(placed.values)))
            self._runs[key] = placed._replace(values=rows[name].take(placed.values))
        return self._runs[key]

    def _placed(self, total: Total, rows: TimedRows) -> Runs:
        """The positions of the rows in a total's period, by the rule of the macro `in_period`."""
        key = _, window, period = total.table, total.window, total.period
        if key not in self._runs:
            if period == "before":
                last_us = self[Column("first_assigned_us")]
                first_us = last_us - self._pre_period_us
            else:
                first_us = self.exposed_us + window.after_us
                last_us = np.full(self.count, self.analysis.ends_us - 1)
                last_us = self.exposed_us + window.until_us if window.until_us else last_us
                stopped_us = self[CUT] if self.analysis.phases else self.analysis.stopped_us
                last_us = np.minimum(last_us, stopped_us - window.follow_up_us - 1)
            closing = "settled_us" if period == "before" else "until_us"
            placed = rows.within(self.in_block, first_us, last_us, closing)
            if "only_analysis_key" in rows.names:
                placed = placed.where(rows["only_analysis_key"][placed.values] == self.analysis.key)
            self._runs[key] = placed
        return self._runs[key]

    @np.errstate(all="ignore")  # values that are not finite are reported as `invalid_input`
    def _compute(self, wanted: Variable | Total | Column) -> Any:
        if isinstance(wanted, Variable):
            return wanted.function(*(self[argument] for argument in wanted.arguments))
        if isinstance(wanted, Total) and wanted.period != "during" and not wanted.table:
            return np.full(self.count, np.nan)
        if isinstance(wanted, Total) and wanted.period in ("early", "late"):
            return self._half(wanted)
        if self.block.totals.is_text(wanted.name):
            return self.block.totals.labels(wanted.name, self._members)
        return self.block.totals[wanted.name][self._members]

    def _half(self, total: Total) -> np.ndarray:
        """A total over the first half of the days that the novelty check reads, or the second."""
        rows, days = self.rows(total.at("during")), self.analysis.novelty_days
        waits_us = rows.times_us - self.exposed_us.take(rows.owners)
        is_early = waits_us < days // 2 * DAY
        rows = rows.take(
            is_early if total.period == "early" else ~is_early & (waits_us < days * DAY)
        )
        return or_zero(rows.totals(self.count))
