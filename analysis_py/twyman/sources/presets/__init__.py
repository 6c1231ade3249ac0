"""Vendors' export formats, one YAML file each.

A column lists its candidates in order, and the first that the source can supply is taken. An
empty list keeps out a column that has our name and another meaning.

One export spells a thing in several ways, so `fields` lists each one's places. In SQL, `@name` is
the text in the first of those places that a row fills, and `number(@name)` is that as a number.
"""

from functools import cache
from importlib.resources import files

import yaml

from twyman.definitions.base import Strict
from twyman.definitions.source import Expression


class Candidate(Expression):
    if_has: str | None = None  # a column, or a @field


class Preset(Strict):
    fields: dict[str, list[str | Candidate]] = {}
    columns: dict[str, list[str | Candidate]] = {}
    # Rows that are not exposures although they stand among the assignments.
    assignments_where: list[Candidate] = []
    headerless_fields: str = ""
    # The names that one event goes by.
    synonyms: list[str] = []
    slugs_event_names: bool = False
    # Beside `purchase`: the events that are purchases, and whether revenue alone makes one.
    purchase_events: list[str] = []
    revenue_is_purchase: bool = False
    repeats_of_purchases: list[str] = []
    epochs_are_local: bool = False


@cache
def load_preset(name: str | None) -> Preset:
    if name is None:
        return Preset()
    return Preset(**yaml.safe_load((files(__name__) / f"{name}.yml").read_text("utf-8")))
