"""SQL for an analysis's users, with the attributes that their sources give them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from twyman.checks.causes.sources import WideSource, wide_sources
from twyman.checks.causes.timeline import Timeline
from twyman.definitions.design import DEVICE, USER
from twyman.plan.clock import from_micros
from twyman.plan.model import Analysis, Plan
from twyman.plan.shapes import ASSIGNMENTS
from twyman.sources.schema import fold
from twyman.warehouse.base import Models
from twyman.warehouse.dialect import Dialect

_IDS = (USER, DEVICE)


@dataclass
class People:
    plan: Plan
    models: Models
    source_relations: Mapping[str, str]  # of the sources that are dbt models

    @property
    def dialect(self) -> Dialect:
        return self.models.warehouse.dialect

    def read(self, sql: str) -> pa.Table:
        return self.models.warehouse.read(self.dialect.header + sql)

    def model(self, name: str) -> str:
        return self.models.relations[f"twyman_{name}"]

    @property
    def have_ids(self) -> bool:
        return any(column in self.plan.sql.assignments.columns for column in _IDS)

    @cached_property
    def labels(self) -> list[str]:
        """The attributes' names. Their columns are `attribute_0` and so on."""
        labels: list[str] = []
        for source in self._sources:
            labels += [f"{source.name}.{a}" if a in labels else a for a in source.attributes]
        return labels

    def one_for_each_unit(self, model: str, analysis: Analysis) -> str:
        """The `user_key`s in a model of an analysis's users. The first stands for a cluster."""
        is_own = f"analysis_key = {analysis.key}"
        users = f"select user_key from {self.model(model)} as t where {is_own}"
        if not analysis.experiment.cluster:
            return users
        members = f"{self.model('units')} as t where {is_own}"
        units = f"select unit_id from {members} and user_key in ({users})"
        return f"select user_key from {members} and is_first_in_unit and unit_id in ({units})"

    def with_attributes(self, rows: str, analysis: Analysis, is_of_units: bool = False) -> str:
        """Rows that have a `user_key`. A source lends by user or by unit, as it is able to."""
        unit, joins, columns = fold(analysis.experiment.cluster or ""), [], []
        if unit:
            units = f"select * from {self.model('units')} as t where analysis_key = {analysis.key}"
            joins.append(f"inner join ({units}) as units on own.user_key = units.user_key")
        for number, source in enumerate(self._sources):
            has_ids = any(column in source.columns for column in _IDS)
            by_unit = unit in source.columns and (is_of_units or not has_ids)
            if source.attributes and (has_ids or by_unit):
                first_rows = self._first_rows(source, analysis, unit if by_unit else None)
                key = "units.unit_id" if by_unit else "users.user_id"
                joins.append(f"left join ({first_rows}) as s{number} on {key} = s{number}._key")
                columns += [f"s{number}.{column}" for column in source.attributes.values()]
            else:
                columns += [self.dialect.cast("null", "text")] * len(source.attributes)
        return f"""
            select {", ".join(["own.*", *_numbered(columns)])}
            from ({rows}) as own
            inner join {self.model("users")} as users on own.user_key = users.user_key
            {" ".join(joins)}
        """

    def without_ids(self, analysis: Analysis, timeline: Timeline) -> str:
        """Each row of the assignments is then a user."""
        source, text = self._sources[0], self.dialect.text
        keys = " ".join(f"when {text(v)} then {key}" for key, v in enumerate(analysis.variants))
        period, is_inside = "0", "true"
        if "assigned_at" in source.columns:
            period = timeline.period_of("assigned_at", self._time)
            is_inside = f"assigned_at < {self._time(timeline.until_us)}"
            is_inside += f" and assigned_at >= {self._time(analysis.starts_us)}" * analysis.is_timed
        return f"""
            select {", ".join([f"{period} as period", *_numbered(source.attributes.values())])},
                case variant {keys} end as variant_key, 1 as part, 1 as whole
            from ({source.sql}) as t
            where {self._is_used(source, analysis)} and {is_inside}
        """

    @cached_property
    def _sources(self) -> list[WideSource]:
        return wide_sources(self.plan, self.source_relations, self.models.warehouse)

    def _first_rows(self, source: WideSource, analysis: Analysis, unit: str | None) -> str:
        """One for each `_key`: of the assignments, the first since the start if there is one."""
        key, linked = f"coalesce({', '.join(f't.{c}' for c in _IDS if c in source.columns)})", ""
        if unit or analysis.experiment.unit == DEVICE:
            key = self.dialect.quote(unit or DEVICE)
        elif self.plan.sql.identities.columns:
            links = f"select * from {self.model('stg_identities')} as t where _reason is null"
            linked = f"left join ({links}) as links on {key} = links.anonymous_id"
            key = f"coalesce(links.user_id, {key})"
        order = columns = list(source.attributes.values())
        if source.name == ASSIGNMENTS and "assigned_at" in source.columns:
            is_early = [f"assigned_at < {self._time(analysis.starts_us)}"] * analysis.is_timed
            order = [*is_early, "assigned_at", *columns]
        return f"""
            select * from (
                select {", ".join(columns)}, {key} as _key, row_number() over (
                    partition by {key} order by {", ".join(f"{c} nulls last" for c in order)}
                ) as repeat_number
                from ({source.sql}) as t {linked}
                where {self._is_used(source, analysis)}
            ) as ranked
            where repeat_number = 1
        """

    def _is_used(self, source: WideSource, analysis: Analysis) -> str:
        text, conditions = self.dialect.text, ["_problem is null"]
        if source.name == ASSIGNMENTS:
            conditions.append(f"variant in ({', '.join(map(text, analysis.variants))})")
            if "experiment_id" in source.columns:
                conditions.append(f"experiment_id = {text(analysis.experiment_id)}")
        return " and ".join(conditions)

    def _time(self, micros: int) -> str:
        return self.dialect.time(from_micros(micros))


def _numbered(columns: Iterable[str]) -> list[str]:
    return [f"{column} as attribute_{number}" for number, column in enumerate(columns)]
