"""Reads definitions from YAML, and checks them."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from twyman.definitions.document import Definitions
from twyman.definitions.references import check_references
from twyman.definitions.source import Source
from twyman.definitions.wording import explain
from twyman.definitions.zones import in_project_zone
from twyman.errors import InputError

_SYNTAX_HINT = "Check the indentation, and put quotes around text that holds any of , : { } [ ] #"


class _TextLoader(yaml.CSafeLoader):
    """Leaves scalars as typed, so that variants `no`, `007` and `1.10` keep their spelling."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp"):
    _TextLoader.add_constructor(  # type: ignore[type-var]  # the stubs leave out the C loaders
        f"tag:yaml.org,2002:{_tag}", _TextLoader.construct_scalar
    )


def read_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "" if type(error) is yaml.MarkedYAMLError else f" {_SYNTAX_HINT}"
        raise InputError(f"{origin}, line {line}: {error.problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{origin}: save it as UTF-8. {error}") from error


def load_definitions(path: Path) -> Definitions:
    if not path.is_file():
        raise InputError(f"{path} does not exist. `twyman init` writes a starter.")
    return parse_definitions(read_yaml(path.read_bytes(), path.name))


def parse_source(entry: Any, place: str) -> Source:
    try:
        return Source.model_validate(entry)
    except ValidationError as error:
        raise InputError(f"{place} {explain(error, Source, entry)}") from error


def parse_definitions(document: Any) -> Definitions:
    if isinstance(document, dict):  # a section whose lines are all commented out is null
        document = {key: section for key, section in document.items() if section is not None}
    try:
        definitions = Definitions.model_validate(in_project_zone(document))
    except ValidationError as error:
        raise InputError(explain(error, Definitions, document)) from error
    check_references(definitions)
    return definitions
