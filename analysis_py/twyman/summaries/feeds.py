"""How blocks reach the fold."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from twyman.plan.model import UNIT
from twyman.plan.shapes import ASSIGNMENTS
from twyman.summaries.blocks import EXPOSURES, TOTALS
from twyman.summaries.fold import Feed, Task
from twyman.warehouse.base import Models

_KEYS = {
    TOTALS: ["analysis_key", "variant_key", "first_assigned_us", "exposed_us"],
    EXPOSURES: ["analysis_key", "variant_key", "exposed_us"],
    ASSIGNMENTS: ["only_analysis_key", "since_us", "until_us"],
}
_ROW_KEYS = ["since_us", "until_us", "settled_us"]


def from_warehouse(models: Models, pre_period_us: int) -> Feed:
    exposures, analyses = (
        models.relations[f"twyman_{n}"] for n in (EXPOSURES, "computed_analyses")
    )
    roster = (
        f"select * from {exposures} as t "
        f"where analysis_key in (select analysis_key from {analyses} as computed)"
    )

    @cache
    def earliest_us() -> int:
        """The long history is read from the totals, so no row before any pre-period is needed."""
        first = f"select min(least(first_assigned_us, exposed_us)) from ({roster}) as t"
        return (models.warehouse.read(first)[0][0].as_py() or 0) - pre_period_us

    def feed(task: Task, columns: Mapping[str, Sequence[str]]) -> Iterable[Any]:
        queries = {table: _query(models, table, names) for table, names in columns.items()}
        for table in queries.keys() - {TOTALS, EXPOSURES}:
            queries[table] += f" and since_us >= {earliest_us()}"
        if UNIT.name in columns[TOTALS]:
            has_unit = f"{UNIT.name} is not null"
            queries[TOTALS] += f" where {has_unit}"
            return models.warehouse.map_blocks(task, queries, f"{roster} and {has_unit}", UNIT.name)
        return models.warehouse.map_blocks(task, queries, roster)

    return feed


def _query(models: Models, table: str, columns: Sequence[str]) -> str:
    listed = ", ".join(dict.fromkeys(["user_key", *_KEYS.get(table, _ROW_KEYS), *columns]))
    if table in (TOTALS, EXPOSURES):
        model = "twyman_user_totals" if table == TOTALS else "twyman_exposures"
        return f"select {listed} from {models.relations[model]} as t"
    has_value = " or ".join(f"{measure} is not null" for measure in columns)
    rows = models.relations["twyman_row_values"]
    return f"select {listed} from {rows} as t where table_name = '{table}' and ({has_value})"
