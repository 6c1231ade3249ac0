"""Reads definitions from YAML, and checks them."""

import math
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from twyman.definitions.document import Definitions
from twyman.definitions.including import merge_included, with_files
from twyman.definitions.references import check_references
from twyman.definitions.source import Source
from twyman.definitions.wording import explain
from twyman.definitions.zones import in_project_zone
from twyman.errors import InputError

_SYNTAX_HINT = "Check the indentation, and put quotes around text that holds any of , : { } [ ] #"
_MOST_NESTED = 50
_MOST_REPEATED = 2_000_000  # characters that aliases may add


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


def _require_modest_size(text: str | bytes) -> None:
    """A few lines of aliases to aliases can stand for billions of values, so count them first."""
    sizes: dict[str | None, float] = {}
    opened: list[tuple[str | None, float]] = []
    size = 0.0
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            sizes[event.anchor] = math.inf  # for an alias inside its own anchor
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        if len(opened) > _MOST_NESTED or size > 2 * len(text) + _MOST_REPEATED:
            problem = "this is nested too deeply, or its aliases (*name) repeat too much"
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def read_yaml(text: str | bytes, origin: str) -> Any:
    try:
        _require_modest_size(text)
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
    return parse_definitions(read_yaml(path.read_bytes(), path.name), path)


def parse_source(entry: Any, place: str) -> Source:
    try:
        return Source.model_validate(entry)
    except ValidationError as error:
        raise InputError(f"{place} {explain(error, Source, entry)}") from error


def parse_definitions(document: Any, path: Path = Path("twyman.yml")) -> Definitions:
    """`path` is the file that holds the document: `include` is relative to it."""
    origins: dict[str, str] = {}
    if isinstance(document, dict):  # a section whose lines are all commented out is null
        document = {key: section for key, section in document.items() if section is not None}
        if "include" in document:
            document, origins = merge_included(document, path, read_yaml)
    try:
        definitions = Definitions.model_validate(in_project_zone(document))
        check_references(definitions)
    except ValidationError as error:
        raise InputError(with_files(explain(error, Definitions, document), origins)) from error
    except InputError as error:
        raise InputError(with_files(str(error), origins)) from error
    for name, source in definitions.sources.items():
        if source.model and (file := origins.get(f"sources.{name}")):
            raise InputError(
                f"{file}: sources.{name}.model: dbt cannot see this file when it orders models. "
                "Define this source in dbt_project.yml."
            )
    return definitions
