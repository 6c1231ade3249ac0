"""Vendors' export formats, one YAML file each.

A column lists its candidates in order, and the first that the source can supply is taken. An
empty list keeps out a column that has our name and another meaning.
"""

from importlib.resources import files

import yaml

from twyman.definitions.base import Strict
from twyman.definitions.source import Expression


class Candidate(Expression):
    if_has: str | None = None


class Preset(Strict):
    columns: dict[str, list[str | Candidate]] = {}
    # Rows that are not exposures although they stand among the assignments.
    assignments_where: list[Candidate] = []
    headerless_fields: str = ""


def load_preset(name: str | None) -> Preset:
    if name is None:
        return Preset()
    return Preset(**yaml.safe_load((files(__name__) / f"{name}.yml").read_text("utf-8")))
