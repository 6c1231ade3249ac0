"""Looks for a column within whose values the variant never varies: the unit that was randomised."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC
from pathlib import Path

from twyman.definitions.document import Definitions
from twyman.errors import InputError
from twyman.plan.clock import to_micros
from twyman.plan.mentions import used_metrics, words
from twyman.plan.model import Analysis
from twyman.plan.scope import Scope
from twyman.plan.stager import stager
from twyman.sources.schema import TARGETS, find_column, fold
from twyman.stats.sharing import Groups, is_drawn_together
from twyman.warehouse.base import QueryError

SLOT_TIME = "assigned_at"
# Buckets of a hash hold one variant too, but their users have nothing else in common.
_NO_UNIT = re.compile(r"bucket|hash|seed|shard|salt|random|variation|version|timestamp|_at$")
# Each column costs a scan, so those of other sources are read only if they have such a name.
_LIKELY = re.compile(
    r"(account|org|organi[sz]ation|company|customer|team|tenant|workspace|household|group|school"
    r"|store|merchant|clinic|market)[ _-]?(id|key|name|uuid)?"
)
_GLANCED_ROWS = 2000


def find_likely_units(
    analyses: list[Analysis],
    definitions: Definitions,
    scope: Scope,
    relations: Mapping[str, str],
    base_dir: Path,
) -> None:
    """Sets `likely_unit`. An experiment that states its `unit`, even `user_id`, is believed."""
    unsure = [
        analysis
        for analysis in analyses
        if analysis.is_comparison and "unit" not in analysis.experiment.model_fields_set
    ]
    if not unsure:
        return
    search = _Search(definitions, scope, relations, base_dir, {a.experiment_id for a in unsure})
    found: dict[tuple[str, bool], str] = {}
    for column, rows in search.candidates(any(a.slots for a in unsure)):
        with suppress(QueryError):  # a column that nothing else reads stops nothing
            for experiment, groups in search.groups(rows).items():
                if is_drawn_together(groups):
                    found.setdefault((experiment, column == SLOT_TIME), column)
    for analysis in unsure:
        analysis.likely_unit = found.get((analysis.experiment_id, analysis.slots is not None))


class _Search:
    def __init__(
        self,
        definitions: Definitions,
        scope: Scope,
        relations: Mapping[str, str],
        base_dir: Path,
        experiments: set[str],
    ) -> None:
        self.definitions, self.relations, self.base_dir = definitions, relations, base_dir
        self.staging, self.warehouse, self.dialect = scope.staging, scope.warehouse, scope.dialect
        columns = self.staging.assignments.columns
        only = self.dialect.text(next(iter(definitions.experiments)))
        self.experiment = "experiment_id" if "experiment_id" in columns else only
        self.sought = ", ".join(map(self.dialect.text, sorted(experiments)))
        self.has_ids = bool(columns.keys() & {"user_id", "anonymous_id"})

    def candidates(self, has_slots: bool) -> Iterator[tuple[str, str]]:
        """Each column, with SQL for its `experiment_id`, `user_id`, `variant` and `unit_id`."""
        assigned = self.staging.assignments.sql
        if has_slots:
            yield SLOT_TIME, self._rows(assigned, "user_id", self.dialect.cast(SLOT_TIME, "text"))
        for name in ("assignments", "events", *self.definitions.fact_tables):
            with suppress(InputError, QueryError):
                yield from self._from(name, assigned)

    def _from(self, name: str, assigned: str) -> Iterator[tuple[str, str]]:
        if not (columns := self._unexplained(name)):
            return
        known = self.staging.sources[name]
        stage = stager(self.definitions, self.relations, self.base_dir, self.warehouse, ids=columns)
        opened = known.opened_since
        staged = stage(name, to_micros(opened.replace(tzinfo=UTC)) if opened else None)
        staged = staged.since(known.kept_since) if known.kept_since else staged
        ids = [column for column in ("user_id", "anonymous_id") if column in staged.columns]
        user = f"coalesce({', '.join(ids)})" if ids else None
        head = self.warehouse.read(f"select * from ({staged.sql}) as t limit {_GLANCED_ROWS}")
        for column in (column for column in columns if column in staged.columns):
            quoted, values = self.dialect.quote(column), head[column].drop_null().to_pylist()
            if sum(bool(re.fullmatch(r"-?\d+\.\d+", v)) for v in values) > len(values) / 10:
                continue  # measurements
            if name == "assignments" and not self._is_mixed(head.to_pydict(), column):
                yield column, self._rows(staged.sql, user, quoted)
            elif name != "assignments" and user and self.has_ids:
                own = "coalesce(user_id, anonymous_id)"
                joined = (
                    f"select * from ({assigned}) as own inner join (select distinct {user} as _id, "
                    f"{quoted} as _unit from ({staged.sql}) as t) as lent on {own} = _id"
                )
                yield column, self._rows(joined, own, "_unit")

    def _unexplained(self, name: str) -> list[str]:
        """A source's columns, but for those with a known meaning."""
        if name not in self.definitions.sources:
            return []
        available, source = self.staging.available[name], self.definitions.sources[name]
        metrics = used_metrics(self.definitions).values()
        known = {*TARGETS, *(c for c in source.columns.values() if isinstance(c, str))}
        known = known.union(*(words(getattr(metric, "value", None)) for metric in metrics))
        taken = {find_column(column, available) for column in known}
        columns = [fold(c) for c in available if c not in taken and not _NO_UNIT.search(fold(c))]
        is_plain = name == "assignments" and not (source.preset or source.from_event)
        return [column for column in columns if is_plain or _LIKELY.fullmatch(column)]

    def _is_mixed(self, head: dict[str, list[str]], column: str) -> bool:
        """Whether the first rows rule it out. They may not hold every experiment."""
        if _LIKELY.fullmatch(column) and len(self.definitions.experiments) > 1:
            return False
        variants = defaultdict(set)
        for row, (value, variant) in enumerate(zip(head[column], head["variant"], strict=True)):
            if value and variant and variant != "NA":
                variants[head.get("experiment_id", head[column])[row], value].add(variant)
        mixed = {value for (_, value), own in variants.items() if len(own) > 1}
        return len(mixed) > len({value for _, value in variants}) / 2

    def _rows(self, source: str, user: str | None, unit: str) -> str:
        listed = f"{self.experiment} as experiment_id, variant, {unit} as unit_id"
        return (
            f"select {f'distinct {user} as user_id, ' if user else ''}{listed} "
            f"from ({source}) as t "
            f"where _problem is null and variant <> 'NA' and {unit} is not null "
            f"and {self.experiment} in ({self.sought})"
        )

    def groups(self, rows: str) -> dict[str, list[Groups]]:
        found = defaultdict(list)
        for row in self.warehouse.read(
            "select experiment_id, users, only_variant, count(*) as n from (select "
            "experiment_id, count(*) as users, case when min(variant) = max(variant) then "
            f"min(variant) end as only_variant from ({rows}) as t group by experiment_id, unit_id"
            ") as units group by experiment_id, users, only_variant"
        ).to_pylist():
            found[row["experiment_id"]].append(Groups(row["users"], row["only_variant"], row["n"]))
        return found
