"""Names each measure, total and attribute once, after the first metric that needs it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import chain, product
from string import ascii_lowercase
from typing import Any

from pydantic import BaseModel

from twyman.plan.reductions import reduction_of
from twyman.plan.variables import Total, Window

# Above this, joining a period's rows apart costs less than summing nulls for the other periods'.
_MOST_TOTALS_IN_A_SHARED_PASS = 8
_LONGEST_STEM = 36  # with its suffixes, within Postgres's 63 bytes


class RowTable(BaseModel):
    """Rows with a user and times. `kind` names the macro that selects them, given `spec`."""

    name: str
    kind: str
    spec: dict[str, Any]
    measures: dict[str, str] = {}
    conditions: list[str] = []  # a row that meets none has no measure
    slotted: list[
        dict[str, Any]
    ] = []  # specs of its rows as each switchback's time slots have them

    @property
    def borrows(self) -> bool:
        """Whether it reads a dimension table."""
        return any("joins" in self.spec.get(key, {}) for key in ("relation", "later_relation"))


def column_name(owner: str, role: str, taken: Collection[str]) -> str:
    """Such as `revenue__total`: plain enough for any engine, whatever the user called it."""
    plain = unicodedata.normalize("NFKD", owner).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "_", plain).strip("_")[:_LONGEST_STEM]
    stem = stem if stem[:1].isalpha() else f"metric_{stem}".rstrip("_")
    letters = map("".join, chain(ascii_lowercase[1:], product(ascii_lowercase, repeat=3)))
    names = chain([f"{stem}__{role}"], (f"{stem}_{letter}__{role}" for letter in letters))
    return next(name for name in names if name not in taken)


def only_where(condition: str, value: str) -> str:
    return value if condition == "true" else f"case when {condition} then {value} end"


class Registry:
    def __init__(self, has_long_history: bool = False) -> None:
        self._has_long_history = has_long_history
        self.attributes: dict[str, str] = {}
        self.tables: list[RowTable] = []
        self.totals: dict[Total, None] = {}
        self._taken: set[str] = set()

    def attribute(self, owner: str, role: str, sql: str) -> str:
        """A value read from each user's first assignment."""
        return self._named(self.attributes, owner, role, sql)

    def table(self, owner: str, kind: str, **spec: Any) -> RowTable:
        for table in self.tables:
            if (table.kind, table.spec) == (kind, spec):
                return table
        taken = [table.name for table in self.tables]
        name = owner if kind == "assignments" else column_name(owner, "rows", taken)
        self.tables.append(RowTable(name=name, kind=kind, spec=spec))
        return self.tables[-1]

    def total(
        self, owner: str, role: str, table: RowTable, value: str, where: str, window: Window
    ) -> Total:
        """A measure of the table's rows, totalled for each user after exposure as `role` says."""
        measure = self._named(table.measures, owner, role, only_where(where, value))
        condition = f"({value}) is not null" if where == "true" else where
        if condition not in table.conditions:
            table.conditions.append(condition)
        alike = [total for total in self.totals if total.measure == measure]
        total = next((t for t in alike if (t.window, t.period) == (window, "during")), None)
        if total is None:
            name = self._new_name(owner, role) if alike else measure
            total = Total(name, table.name, measure, window)
            self.totals[total] = None
        return total

    def add_history(self, total: Total) -> None:
        self.totals[total.at("before")] = None
        if self._has_long_history:
            self.totals[total.at("long")] = None

    @property
    def passes(self) -> list[dict[str, Any]]:
        """Each join of a table to the exposures, with its periods and each one's totals."""
        spans = [(total.table, total.period, total.window) for total in self.totals]
        sizes = Counter(spans)
        joins: dict[Any, dict[Any, list[Total]]] = defaultdict(lambda: defaultdict(list))
        for span, total in zip(spans, self.totals, strict=True):
            is_wide = sizes[span] > _MOST_TOTALS_IN_A_SHARED_PASS
            joins[span if is_wide else span[:1]][span].append(total)
        names: list[str] = []
        for table, *_ in joins:
            names.append(column_name(table.removesuffix("__rows"), "totals", names))
        return [
            {"name": name, "table": table, "periods": list(map(_period, periods.values()))}
            for name, ((table, *_), periods) in zip(names, joins.items(), strict=True)
        ]

    def _named(self, names: dict[str, str], owner: str, role: str, sql: str) -> str:
        alike = (n for n in names if (names[n], reduction_of(n)) == (sql, reduction_of(role)))
        name = next(alike, None) or self._new_name(owner, role)
        names[name] = sql
        return name

    def _new_name(self, owner: str, role: str) -> str:
        name = column_name(owner, role, self._taken)
        self._taken.add(name)
        return name


def _period(totals: list[Total]) -> dict[str, Any]:
    first = totals[0]
    flag = f"{first.name}__window" if first.window.until_us else f"is_{first.period}"
    measures = {total.name: total.measure for total in totals}
    reductions = {measure: reduction_of(measure) for measure in measures.values()}
    period = {"flag": flag, "kind": first.period, "totals": measures, "reductions": reductions}
    return period | first.window._asdict()
