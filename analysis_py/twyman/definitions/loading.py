"""Reads definitions from YAML, and words what is wrong with them."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from twyman.definitions.document import Definitions
from twyman.definitions.references import check_references
from twyman.errors import InputError, did_you_mean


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
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _TextLoader.construct_scalar)


def read_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{origin}, line {line}: {error.problem}.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{origin}: save it as UTF-8. {error}") from error


def load_definitions(path: Path) -> Definitions:
    if not path.is_file():
        raise InputError(f"{path} does not exist. `twyman init` writes a starter.")
    return parse_definitions(read_yaml(path.read_bytes(), path.name))


def parse_definitions(document: Any) -> Definitions:
    try:
        definitions = Definitions.model_validate(document)
    except ValidationError as error:
        raise InputError(_explain(error, document)) from error
    check_references(definitions)
    return definitions


def _explain(error: ValidationError, document: Any) -> str:
    # A misspelt key also shows as a missing one, and a union fails once per branch.
    unknown = [detail for detail in error.errors() if detail["type"] == "extra_forbidden"]
    specific = [detail for detail in error.errors() if not detail["type"].endswith("_type")]
    lines: dict[str, str] = {}
    for detail in unknown or specific or error.errors():
        lines.setdefault(_place(detail, document), _problem(detail))
    return "\n".join([f"{place}: {problem}" for place, problem in lines.items()][:5])


def _place(detail: ErrorDetails, document: Any) -> str:
    """The path in the user's document, without the names that pydantic gives union branches."""
    path = []
    for step in detail["loc"]:
        in_list = isinstance(document, list) and isinstance(step, int)
        if in_list or (isinstance(document, dict) and step in document):
            path.append(str(step))
            document = document[step]
    if detail["type"] == "missing":
        path.append(str(detail["loc"][-1]))
    return ".".join(path) or "definitions"


def _problem(detail: ErrorDetails) -> str:
    context = detail.get("ctx", {})
    match detail["type"]:
        case "extra_forbidden":
            key = str(detail["loc"][-1])
            return f"unknown key '{key}'. {did_you_mean(key, _keys_beside(detail))}"
        case "missing":
            return "is required."
        case "union_tag_invalid":
            known = context["expected_tags"].replace("'", "").split(", ")
            return f"unknown type '{context['tag']}'. {did_you_mean(context['tag'], known)}"
        case "union_tag_not_found":
            return "needs a type, such as sum, average or quantile."
        case "too_long":
            return f"has {context['actual_length']}, past the limit of {context['max_length']}."
        case "model_type" | "dict_type" | "model_attributes_type":
            return "should be a mapping of keys to values."
        case "value_error":
            return str(context["error"]).rstrip(".") + ("" if "?" in detail["msg"] else ".")
    return f"{detail['msg'].removeprefix('Input ')}, not {detail['input']!r:.60}."


def _keys_beside(detail: ErrorDetails) -> list[str]:
    """The keys allowed where an unknown one stands, found by walking the JSON Schema."""
    schema = Definitions.model_json_schema()

    def branches(node: dict[str, Any]) -> list[dict[str, Any]]:
        if "$ref" in node:
            return [schema["$defs"][node["$ref"].rsplit("/", 1)[1]]]
        options = node.get("anyOf") or node.get("oneOf")
        return [leaf for option in options for leaf in branches(option)] if options else [node]

    nodes = [schema]
    for step in detail["loc"][:-1]:
        tagged = [n for n in nodes if n.get("properties", {}).get("type", {}).get("const") == step]
        children = [
            n.get("properties", {}).get(step) or n.get("additionalProperties") or n.get("items")
            for n in nodes
        ]
        deeper = [leaf for child in children if isinstance(child, dict) for leaf in branches(child)]
        nodes = tagged or deeper or nodes
    return list(dict.fromkeys(key for node in nodes for key in node.get("properties", {})))
