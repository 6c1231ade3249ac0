"""What the dbt models would make of drafted definitions: one untimed experiment, one source."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from twyman.notebook.counts import ALONE, COUNTS, FILTERED, TALLIES, UNITS
from twyman.plan.model import Plan
from twyman.plan.shapes import ASSIGNMENTS
from twyman.sources import explain_read_error
from twyman.sources.locating import with_line
from twyman.summaries.blocks import TOTALS
from twyman.summaries.fold import Task
from twyman.warehouse.base import Models, QueryError
from twyman.warehouse.duck import DuckWarehouse
from twyman.warehouse.ranges import in_threads

_USERS_PER_BLOCK = 2**16  # few enough for a column to stay in the processor's cache

_STAGED = """
select
    {values},
    user_id,
    assigned_at,
    _problem_detail,
    _unreadable,
    cast(list_position([{variants}], variant) - 1 as tinyint) as variant_key,
    case
        when assigned_at >= {as_of} then 'after_as_of'
        when _problem is not null then _problem
        when {has_ids} and user_id is null then 'unattributed'
        when variant is null or variant = 'NA' then 'unassigned'
    end as _reason
from (select * replace (coalesce(user_id, anonymous_id) as user_id) from ({source}))
"""
_USERS = """
select
    {values},
    user_id,
    min(used.user_key) as user_key,
    arg_min(variant_key, (assigned_at, md5(user_id || ':' || [{variants}][variant_key + 1])))
        as variant_key,
    count(*) > 1 as has_repeats,
    min(variant_key) <> max(variant_key) as is_in_two_variants
from used
group by user_id
order by min(used.user_key)
"""
_ROWS_BY_USER = """
select {values}, users.user_key from used inner join users using (user_id) order by users.user_key
"""
_KEYED = """
select
    * replace ({user_id} as user_id),
    {unit} as unit_id,
    row_number() over (order by unit_id, user_key) as new_key,
    row_number() over (partition by unit_id order by user_key) = 1 as is_first
from ungrouped
"""
_USERS_BY_KEY = "select * replace (new_key as user_key) from keyed order by new_key"
_ROWS_BY_KEY = """
select own.* replace (new_key as user_key)
from own inner join keyed using (user_key)
order by new_key
"""


class Marts:
    """Reads the source once. `users` stands for `twyman_user_totals`, and `rows` for its rows."""

    def __init__(self, plan: Plan, warehouse: DuckWarehouse) -> None:
        self._plan, self._warehouse = plan, warehouse
        self._counted = cache(warehouse.read)  # several models have one query
        source, dialect = plan.sql.assignments, warehouse.dialect
        self._variants = ", ".join(map(dialect.text, plan.analyses[0].variants))
        measures, attributes = plan.sql.tables[0].measures, plan.sql.attributes
        has_ids = bool({"user_id", "anonymous_id"} & source.columns.keys())
        try:
            staged = self._keep(
                "staged",
                _STAGED,
                (f"{sql} as {name}" for name, sql in (measures | attributes).items()),
                source=source.sql,
                as_of=plan.sql.constants["as_of"],
                has_ids=has_ids,
            )
        except QueryError as error:
            raise explain_read_error(ASSIGNMENTS, error) from error
        self._id = "user_id" if has_ids else "cast(user_key + 1 as text)"
        used = staged = staged.append_column("user_key", pa.array(np.arange(len(staged))))
        if staged["_reason"].null_count < len(staged):
            used = staged.filter(staged["_reason"].is_null())
        warehouse.connection.register("staged", staged).register("used", used)
        warehouse.connection.execute(TALLIES.format(user_id=self._id))
        if source.filtered_sql:
            warehouse.connection.execute(FILTERED.format(filtered=source.filtered_sql))

        if has_ids and self._may_repeat():
            sums = [f"sum(cast({name} as double)) as {name}" for name in measures]
            firsts = [f"arg_min_null({n}, (assigned_at, used.user_key)) as {n}" for n in attributes]
            self.users = self._keep("users", _USERS, sums + firsts)
            self.rows = self._keep("user_rows", _ROWS_BY_USER, (f"used.{m}" for m in measures))
        else:
            self.users = self.rows = with_constants(
                used, has_repeats=False, is_in_two_variants=False
            )
            warehouse.connection.register("users", self.users)
        self._starts = list(range(0, len(self.users), _USERS_PER_BLOCK))
        for unit in plan.sql.designs.get("units", ()):
            self._group_by(f"coalesce({unit['attribute']}, 'user ' || {self._id})")

    @property
    def models(self) -> Models:
        enrolments = "(select *, 1 as analysis_key from users)"
        return Models(self._warehouse, {"twyman_users": "users", "twyman_enrolments": enrolments})

    def read(self, model: str) -> pa.Table:
        units = UNITS if self._plan.sql.designs else ALONE
        table = self._counted(COUNTS[model].format(user_id=self._id, units=units))
        if model != "twyman_row_counts":
            return table
        rows, source = table.to_pylist(), self._plan.sql.assignments.sql
        for row in rows:
            row["example"] = row["example"] and with_line(row["example"], source, self._warehouse)
        return pa.Table.from_pylist(rows, table.schema)

    def feed(self, task: Task, columns: Mapping[str, Sequence[str]]) -> Iterable[Any]:
        row_keys = self.rows["user_key"].to_numpy() if ASSIGNMENTS in columns else None

        def fold(span: tuple[int, int]) -> Any:
            users = self.users[slice(*span)]
            block = {TOTALS: with_constants(users, analysis_key=1, exposed_us=0)}
            if row_keys is not None:
                keys = users["user_key"]
                first, past = row_keys.searchsorted([keys[0].as_py(), keys[-1].as_py() + 1])
                rows = self.rows[first:past]
                block[ASSIGNMENTS] = with_constants(
                    rows, only_analysis_key=1, since_us=0, until_us=0
                )
            return task(block)

        return in_threads(fold, pairwise([*self._starts, len(self.users)]))

    def user_metrics(self) -> pa.Table:
        experiment = self._plan.sql.constants["only_experiment"]
        values = [f"cast({sql} as double) as {n}" for n, sql in self._plan.sql.user_metrics.items()]
        return self._warehouse.read(
            f"select {experiment} as experiment_id, "
            f"{self._id} as user_id, "
            f"[{self._variants}][variant_key + 1] as variant, "
            f"{'unit_id, 1 as phase, ' if self._plan.sql.designs else ''}"
            f"{', '.join([*values, 'make_timestamp(0) as exposed_at'])} from users"
        )

    def _group_by(self, unit: str) -> None:
        """Numbers the users again, so that a range of keys holds whole units."""
        self._warehouse.connection.register("ungrouped", self.users).register("own", self.rows)
        self._keep("keyed", _KEYED, [], unit=unit, user_id=self._id)
        self.rows = self._keep("unit_rows", _ROWS_BY_KEY, [])
        self.users = self._keep("users", _USERS_BY_KEY, [])
        self._id, firsts = "user_id", np.flatnonzero(self.users["is_first"])
        self._starts = sorted(set(firsts[firsts.searchsorted(self._starts, "right") - 1].tolist()))

    def _may_repeat(self) -> bool:
        """Sorting hashes is several times as fast as counting distinct texts."""
        hashes = np.sort(self._warehouse.read("select hash(user_id) from used")[0].to_numpy())
        return bool((hashes[1:] == hashes[:-1]).any())

    def _keep(self, name: str, query: str, values: Iterable[str], **parts: Any) -> pa.Table:
        sql = query.format(values=", ".join(values), variants=self._variants, **parts)
        table = self._warehouse.read(sql)
        self._warehouse.connection.register(name, table)
        return table


def with_constants(table: pa.Table, **constants: Any) -> pa.Table:
    for name, value in constants.items():
        is_number = isinstance(value, int)  # which NumPy repeats far faster
        column = np.full(len(table), value) if is_number else pa.repeat(value, len(table))
        table = table.append_column(name, pa.array(column))
    return table
