"""Counts an alert's rows in the warehouse, by attribute, value, day and variant."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from twyman.checks.causes.attributes import Attribute, each_in_turn
from twyman.checks.causes.people import People
from twyman.checks.causes.timeline import Timeline
from twyman.stats.causes import Cause, Condition, find_cause
from twyman.stats.faults import Fault


@dataclass
class Counter:
    """`rows` have attributes, a `period`, a `variant_key`, and a `part` of a `whole` to add up."""

    people: People
    rows: str
    attributes: Mapping[str, Attribute]
    timeline: Timeline
    variants: int
    # From those sums by period and variant, to the fault's counts by the same.
    to_counts: Callable[[np.ndarray], np.ndarray]
    _found: dict[str, list[np.ndarray]] = field(default_factory=dict)

    def search(self, fault: Fault) -> Cause:
        return find_cause(fault, self.total, self._tally)

    @cached_property
    def total(self) -> np.ndarray:
        return self._count("true")[-1][0, self._with_rows]

    @property
    def days(self) -> range:
        return self.timeline.days[self._with_rows]

    def meets(self, conditions: Sequence[Condition]) -> str:
        dialect = self.people.dialect
        tests = (
            f"{self.attributes[name].code(dialect)} in ({', '.join(map(str, values))})"
            for name, values in conditions
        )
        return " and ".join(tests) or "true"

    @cached_property
    def _with_rows(self) -> slice:
        """From the first day that has any to the last."""
        days = np.flatnonzero(self._count("true")[-1][0].any(axis=(1, 2)))
        return slice(days[0], days[-1] + 1) if len(days) else slice(0)

    def _tally(self, conditions: Sequence[Condition]) -> dict[str, np.ndarray]:
        if len(conditions) == len(self.attributes):
            return {}
        tables = self._count(self.meets(conditions))[:-1]
        return {n: t[:, self._with_rows] for n, t in zip(self.attributes, tables, strict=True)}

    def _count(self, where: str) -> list[np.ndarray]:
        """Each attribute's counts, and lastly everyone's."""
        if where not in self._found:
            found = self.people.read(self._query(where))
            turn, *cell, part, whole = (column.to_numpy() for column in found.columns)
            sizes = [*(len(each.values) for each in self.attributes.values()), 1]
            periods = len(self.timeline.starts_us)
            sums = np.zeros((len(sizes), max(sizes), periods, self.variants, 2))
            sums[turn, *cell] = np.column_stack([part, whole])
            self._found[where] = [
                self.timeline.by_day(self.to_counts(own[:size]))
                for own, size in zip(sums, sizes, strict=True)
            ]
        return self._found[where]

    def _query(self, where: str) -> str:
        dialect = self.people.dialect
        codes = [each.code(dialect) for each in self.attributes.values()]
        names = [f"code_{number}" for number in range(len(codes))]
        turns, code = each_in_turn([*names, "0"], dialect)
        listed = [f"{sql} as {name}" for sql, name in zip(codes, names, strict=True)]
        part, whole = (
            f"{dialect.cast(f'sum({name})', 'number')} as {name}" for name in ("part", "whole")
        )
        keys = ", ".join([*names, "period", "variant_key"])
        return f"""
            select turn, {code} as code, period, variant_key, {part}, {whole}
            from (
                select {keys}, {part}, {whole}
                from (select {", ".join(["*", *listed])} from ({self.rows}) as t where {where}) as t
                group by {keys}
            ) as cells cross join {turns}
            where {code} is not null
            group by 1, 2, 3, 4
        """
