"""SQL for an analysis's users, with the attributes that their sources give them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from twyman.checks.causes.sources import WideSource, wide_sources
from twyman.checks.causes.timeline import Timeline
from twyman.plan.clock import from_micros
from twyman.plan.model import Analysis, Plan
from twyman.plan.shapes import ASSIGNMENTS
from twyman.warehouse.base import Models

_IDS = ("user_id", "anonymous_id")
# As for the models: Postgres misjudges the size of a staged source, and would loop over it.
_PREAMBLES = {"postgres": "set local jit = off; set local enable_nestloop = off;"}


@dataclass
class People:
    plan: Plan
    models: Models
    source_relations: Mapping[str, str]  # of the sources that are dbt models

    def read(self, sql: str) -> pa.Table:
        warehouse = self.models.warehouse
        return warehouse.read(_PREAMBLES.get(warehouse.dialect.name, "") + sql)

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

    def with_attributes(self, rows: str, analysis: Analysis) -> str:
        """Rows that have a `user_key`."""
        joins = [
            f"left join ({self._first_rows(source, analysis)}) as source_{number} "
            f"on users.user_id = source_{number}._user_id"
            for number, source in enumerate(self._sources)
            if source.attributes
        ]
        return f"""
            select {", ".join(["own.*", *self._named("source_{}.")])}
            from ({rows}) as own
            inner join {self.model("users")} as users on own.user_key = users.user_key
            {" ".join(joins)}
        """

    def without_ids(self, analysis: Analysis, timeline: Timeline) -> str:
        """Each row of the assignments is then a user."""
        source, text = self._sources[0], self.models.warehouse.dialect.text
        keys = " ".join(f"when {text(v)} then {key}" for key, v in enumerate(analysis.variants))
        period, is_inside = "0", "true"
        if "assigned_at" in source.columns:
            period = timeline.period_of("assigned_at", self._time)
            is_inside = f"assigned_at < {self._time(timeline.until_us)}"
            is_inside += f" and assigned_at >= {self._time(analysis.starts_us)}" * analysis.is_timed
        return f"""
            select {", ".join([f"{period} as period", *self._named("")])},
                case variant {keys} end as variant_key, 1 as part, 1 as whole
            from ({source.sql}) as t
            where {self._is_used(source, analysis)} and {is_inside}
        """

    @cached_property
    def _sources(self) -> list[WideSource]:
        return wide_sources(self.plan, self.source_relations, self.models.warehouse)

    def _named(self, prefix: str) -> list[str]:
        columns = [
            prefix.format(number) + column
            for number, source in enumerate(self._sources)
            for column in source.attributes.values()
        ]
        return [f"{column} as attribute_{number}" for number, column in enumerate(columns)]

    def _first_rows(self, source: WideSource, analysis: Analysis) -> str:
        """One for each user: of the assignments, the first since the start if there is one."""
        user_id = f"coalesce({', '.join(f't.{c}' for c in _IDS if c in source.columns)})"
        linked = ""
        if self.plan.sql.identities.columns:
            links = f"select * from {self.model('stg_identities')} as t where _reason is null"
            linked = f"left join ({links}) as links on {user_id} = links.anonymous_id"
            user_id = f"coalesce(links.user_id, {user_id})"
        order = columns = list(source.attributes.values())
        if source.name == ASSIGNMENTS and "assigned_at" in source.columns:
            is_early = [f"assigned_at < {self._time(analysis.starts_us)}"] * analysis.is_timed
            order = [*is_early, "assigned_at", *columns]
        return f"""
            select * from (
                select {", ".join(columns)}, {user_id} as _user_id, row_number() over (
                    partition by {user_id} order by {", ".join(f"{c} nulls last" for c in order)}
                ) as repeat_number
                from ({source.sql}) as t {linked}
                where {self._is_used(source, analysis)}
            ) as ranked
            where repeat_number = 1
        """

    def _is_used(self, source: WideSource, analysis: Analysis) -> str:
        text, conditions = self.models.warehouse.dialect.text, ["_problem is null"]
        if source.name == ASSIGNMENTS:
            conditions.append(f"variant in ({', '.join(map(text, analysis.variants))})")
            if "experiment_id" in source.columns:
                conditions.append(f"experiment_id = {text(analysis.experiment_id)}")
        return " and ".join(conditions)

    def _time(self, micros: int) -> str:
        return self.models.warehouse.dialect.time(from_micros(micros))
