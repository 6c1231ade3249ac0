"""Stages a source again, with every column as text. A run itself reads only those it needs."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from twyman.definitions.document import Definitions
from twyman.definitions.metric import RowMetric
from twyman.plan.members import id_columns
from twyman.plan.mentions import mentions, used_metrics, words
from twyman.plan.model import Plan
from twyman.plan.shapes import ASSIGNMENTS
from twyman.sources import resolve_sources, stage_source
from twyman.sources.presets import load_preset
from twyman.sources.schema import TARGETS, find_column
from twyman.warehouse.base import Warehouse


class WideSource(NamedTuple):
    name: str
    sql: str
    columns: list[str]
    attributes: dict[str, str]  # each one's column, by its name for users


def wide_sources(
    plan: Plan, relations: Mapping[str, str], warehouse: Warehouse
) -> list[WideSource]:
    """The assignments, then the dimension tables. Raises InputError."""
    names = [ASSIGNMENTS, *plan.sql.dimensions.tables]
    return [_widened(name, plan, relations.get(name), warehouse) for name in names]


def _widened(name: str, plan: Plan, relation: str | None, warehouse: Warehouse) -> WideSource:
    source = resolve_sources(plan.definitions.sources)[name]
    vendors = sorted(load_preset(source.preset).columns.keys() - TARGETS.keys())
    stage = partial(
        stage_source,
        name,
        kind="assignments" if name == ASSIGNMENTS else "dimensions",
        relation=relation,
        base_dir=plan.base_dir,
        mentioned={*mentions(plan.definitions)[name], *vendors},
        warehouse=warehouse,
        ids=id_columns(plan.definitions),
    )
    narrow = stage(source)
    attributes = {c: c for c in vendors if c in narrow.columns and c not in source.columns}
    renamed = [theirs for theirs in source.columns.values() if isinstance(theirs, str)]
    spoken_for = [*source.columns, *renamed, *attributes]
    picks = {c: c for c in narrow.available if not find_column(c, spoken_for)} | source.columns
    left_out = [*TARGETS, *_outcomes(name, plan.definitions)]
    labels = [label for label, pick in picks.items() if pick and not find_column(label, left_out)]
    aliases = {label: f"attribute_{number}_as_text" for number, label in enumerate(labels)}
    changes = {
        "columns": source.columns | {aliases[label]: picks[label] for label in labels},
        "types": source.types | dict.fromkeys([*attributes, *aliases.values()], "text"),
    }
    wide = stage(source.model_copy(update=changes))
    return WideSource(name, wide.sql, list(wide.columns), attributes | aliases)


def _outcomes(table: str, definitions: Definitions) -> set[str]:
    """What a metric measures. Treatment is meant to move it, which would pass for a cause."""
    metrics = [m for m in used_metrics(definitions).values() if isinstance(m, RowMetric)]
    measured = [getattr(m, "value", None) or m.where for m in metrics if m.of == table]
    return set().union(*map(words, measured))
