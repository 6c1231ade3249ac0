"""Names each piece of SQL once, however many metrics and experiments need it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement
from typing import Any

from twyman.plan.model import Cutoff, Period, RowTable, Term, Total, Window
from twyman.warehouse.dialect import Dialect

# Above this, joining a period's rows apart costs less than summing nulls for the other periods'.
_MOST_TOTALS_IN_A_SHARED_PASS = 8


def _named(names: dict[str, str], prefix: str, sql: str) -> str:
    """The name that `sql` has in a mapping from names to SQL, after adding it if need be."""
    for name, known in names.items():
        if known == sql:
            return name
    name = f"{prefix}_{len(names) + 1}"
    names[name] = sql
    return name


def only_where(condition: str, value: str) -> str:
    return value if condition == "true" else f"case when {condition} then {value} end"


def indicator(condition: str) -> str:
    return f"case when {condition} then 1 else 0 end"


def moment_terms(population: str | None, variables: Sequence[str], cubed: int = 0) -> list[Term]:
    """The count, then sums, products of pairs and products of three of the first `cubed`."""
    factors: list[tuple[str, ...]] = [(), *((variable,) for variable in variables)]
    factors += combinations_with_replacement(variables, 2)
    factors += combinations_with_replacement(variables[:cubed], 3)
    return [Term(population, tuple(sorted(product))) for product in factors]


class Registry:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.attributes: dict[str, str] = {}
        self.categories: list[str] = []
        self.tables: list[RowTable] = []
        self.totals: dict[tuple[int, str, Period, Window], Total] = {}
        self.cutoffs: list[Cutoff] = []
        self.segments: dict[str, str] = {}
        self.populations: dict[str, str] = {}
        self.variables: dict[str, str] = {}
        self.extremes: dict[str, None] = {}
        self.terms: dict[Term, None] = {Term(None, ()): None}

    def attribute(self, sql: str) -> str:
        """A value read from each user's first assignment."""
        return _named(self.attributes, "attribute", sql)

    def table(self, kind: str, **spec: Any) -> RowTable:
        for table in self.tables:
            if (table.kind, table.spec) == (kind, spec):
                return table
        self.tables.append(RowTable(key=len(self.tables) + 1, kind=kind, spec=spec))
        return self.tables[-1]

    def rows(self, table: RowTable, value: str, where: str, window: Window) -> Total:
        """A measure of the table's rows after exposure. `total` has it summed per user."""
        measure = _named(table.measures, "measure", only_where(where, value))
        condition = f"({value}) is not null" if where == "true" else where
        if condition not in table.conditions:
            table.conditions.append(condition)
        return Total(name="", table_key=table.key, measure=measure, period="during", window=window)

    def total(self, rows: Total, period: Period | None = None) -> Total:
        """Each user's sum, which is null for a user without such rows."""
        period = period or rows.period
        window = Window() if period == "before" else rows.window
        key = rows.table_key, rows.measure, period, window
        if key not in self.totals:
            changes = {"name": f"total_{len(self.totals) + 1}", "period": period, "window": window}
            self.totals[key] = rows.model_copy(update=changes)
        return self.totals[key]

    @property
    def passes(self) -> list[list[Total]]:
        """The totals that each join of a table to the exposures gives."""
        spans = [(total.table_key, total.period, total.window) for total in self.totals.values()]
        sizes, passes = Counter(spans), defaultdict(list)
        for span, total in zip(spans, self.totals.values(), strict=True):
            passes[span if sizes[span] > _MOST_TOTALS_IN_A_SHARED_PASS else span[:1]].append(total)
        return list(passes.values())

    def percentiles(self, sql: str, levels: list[float]) -> list[str]:
        known = next((c for c in self.cutoffs if (c.sql, c.levels) == (sql, levels)), None)
        if known is None:
            known = Cutoff(name=f"cutoff_{len(self.cutoffs) + 1}", sql=sql, levels=levels)
            self.cutoffs.append(known)
        return [f"{known.name}_{number}" for number in range(1, len(levels) + 1)]

    def steps(self, sql: str, levels: Sequence[float]) -> list[str]:
        """0/1 variables that place a value among its percentiles. The first says it exists."""
        edges = self.percentiles(sql, list(levels))
        conditions = [f"({sql}) is not null", *(f"({sql}) > {edge}" for edge in edges)]
        return [self.variable(indicator(condition)) for condition in conditions]

    def segment(self, sql: str) -> int:
        return int(_named(self.segments, "segment", sql).removeprefix("segment_"))

    def population(self, condition: str) -> str:
        return _named(self.populations, "population", condition)

    def within(self, population: str | None, sql: str) -> str:
        """The value for users in the population, and null for the rest."""
        return f"case when {self.populations[population]} then {sql} end" if population else sql

    def variable(self, sql: str, *, extremes: bool = False) -> str:
        name = _named(self.variables, "variable", sql)
        if extremes:
            self.extremes[name] = None
        return name

    @property
    def centred(self) -> list[str]:
        """The variables that are summed less their mean. Sums of a 0/1 feature are exact anyway."""
        return [
            name
            for name, sql in self.variables.items()
            if name in self.extremes or not re.fullmatch(indicator(".*"), sql)
        ]

    def need_moments(
        self, population: str | None, variables: Sequence[str], cubed: int = 0
    ) -> None:
        self.terms.update(dict.fromkeys(moment_terms(population, variables, cubed)))

    def need_sums(self, population: str | None, variables: Iterable[str]) -> None:
        sums = [Term(population, (variable,)) for variable in variables]
        self.terms.update(dict.fromkeys([Term(population, ()), *sums]))
