"""Dimension tables: a row for each user and no time. Other tables borrow their columns."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from twyman.definitions.document import Definitions
from twyman.definitions.metric import FollowedBy, RowMetric
from twyman.definitions.references import needs_times
from twyman.errors import InputError
from twyman.plan.lineage import row_metrics
from twyman.plan.mentions import EXCLUSION, used_metrics
from twyman.plan.registry import column_name
from twyman.plan.shapes import ASSIGNMENTS
from twyman.sources import StagedSource
from twyman.sources.schema import find_column, fold
from twyman.warehouse.dialect import Dialect

# A table of this name lists people, so its dates are facts about them and not its rows' times.
_ROSTERS = ("users", "customers", "accounts", "members", "people", "profiles", "user_attributes")


class Dimensions(BaseModel):
    tables: dict[str, str] = {}  # each with the column that says whether it lists a user
    borrowed: dict[str, dict[str, str]] = {}  # by table, each column with the table that lends it
    joins: dict[str, list[dict[str, Any]]] = {}  # by table, for the macro `with_attributes`
    exclusion: str | None = None  # SQL over the columns that EXCLUSION borrows


def find_dimensions(definitions: Definitions, sources: Mapping[str, StagedSource]) -> list[str]:
    """Those that have no times, unless the definitions use one as if it should."""
    names = [name for name in definitions.fact_tables if "occurred_at" not in sources[name].columns]
    for place, table, is_timed in _readers(definitions):
        if table not in names:
            continue
        column = sources[table].likely_time
        missing = f"sources.{table}.columns.occurred_at: the source has no column 'occurred_at'"
        advice = f"Name yours with `columns: {{occurred_at: {column or '...'}}}`."
        if is_timed:
            raise InputError(f"{missing}, and {place} needs times. {advice}")
        is_declared = "occurred_at" in map(fold, definitions.sources[table].columns)
        if column and not (is_declared or table in _ROSTERS or table.startswith("dim_")):
            raise InputError(
                f"{missing}, so {place} would count rows from any time. {advice} If it is a "
                "dimension table, with a row for each user, write `columns: {occurred_at: null}`."
            )
    if "events" in sources or len(names) < len(definitions.fact_tables):
        for name, experiment in definitions.experiments.items():
            if experiment.start is None:
                raise InputError(f"experiments.{name}.start: is required when there are events.")
    return names


def _readers(definitions: Definitions) -> Iterator[tuple[str, str | None, bool]]:
    """Each place that names a table, that table, and whether it needs rows with times."""
    for name, metric in used_metrics(definitions).items():
        if isinstance(metric, RowMetric):
            yield f"metrics.{name}", metric.of, needs_times(metric)
        if isinstance(metric, FollowedBy):
            yield f"metrics.{name}", metric.then_of, True
    # These watch whoever is active, and so have no assignments to read the table with.
    watchers = [(f"plans.{name}", sizing.metric) for name, sizing in definitions.plans.items()]
    for name, experiment in definitions.experiments.items():
        if full := experiment.stages and experiment.stages.full:
            watchers += [(f"experiments.{name}.stages.full", metric) for metric in full.limits]
        for key, reader in (("trigger", experiment.trigger), ("review", experiment.review)):
            yield f"experiments.{name}.{key}", reader.of if reader else None, True
    for place, name in watchers:
        for part in row_metrics(name, definitions.known_metrics):
            yield place, part.of, True


def borrow(
    lenders: Mapping[str, Mapping[str, str]],
    own: Mapping[str, Collection[str]],
    mentioned: Mapping[str, set[str]],
    dialect: Dialect,
) -> Dimensions:
    """`lenders` gives each column's name among the stacked facts. A table's `own` columns win."""
    found = Dimensions()
    for name in lenders:
        found.tables[name] = column_name(name, "listed", found.tables.values())
    for table in (*own.keys() - lenders.keys(), EXCLUSION):
        found.borrowed[table] = {}
        for word in sorted(map(fold, mentioned[table])):
            owners = [name for name in lenders if word in lenders[name]]
            if owners and not find_column(word, own.get(table, ["user_id"])):
                if owners[1:]:
                    raise _ambiguous(word, *owners[:2])
                found.borrowed[table][word] = owners[0]
    # A metric of a dimension table is read along with each user's assignment.
    for name, columns in lenders.items():
        for word in sorted(columns.keys() & set(map(fold, mentioned[name]))):
            is_taken = find_column(word, own[ASSIGNMENTS])
            other = ASSIGNMENTS if is_taken else found.borrowed[ASSIGNMENTS].setdefault(word, name)
            if other != name:
                raise _ambiguous(word, name, other)
    for table, borrowed in found.borrowed.items():
        found.joins[table] = [
            {
                "source": dialect.text(name),
                "columns": {found.tables[name]: "true"}
                | {dialect.quote(c): slots[c] for c in borrowed if borrowed[c] == name},
            }
            for name, slots in lenders.items()
            if table == ASSIGNMENTS or name in borrowed.values()
        ]
    return found


def _ambiguous(column: str, one: str, other: str) -> InputError:
    return InputError(
        f"sources.{one}.columns.{column}: {other} has a column of that name too. Read one under "
        f"another: `columns: {{{column}: null, {one}_{column}: {column}}}`."
    )
