"""Words a failed validation for the person who wrote the definitions: the place, then the fix."""

from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from twyman.errors import did_you_mean

Node = dict[str, Any]  # of a JSON Schema
Path = tuple[Any, ...]

_MOST_SHOWN = 5
# What other tools call our keys and metric types.
_OUR_WORD = {
    **{"file": "path", "from": "of", "table": "of", "column": "value", "filter": "where"},
    **{"end": "days", "duration": "days", "weights": "variants", "baseline": "control"},
    **{"mean": "average", "avg": "average", "median": "quantile", "percentile": "quantile"},
    **{"binomial": "proportion", "conversion": "proportion"},
}
_SHAPES = {
    **dict.fromkeys(["model_type", "dict_type", "model_attributes_type"], "like {key: value}"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "a number"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    "list_type": "a list like [a, b]",
    "string_type": "one piece of text",
}


def explain(error: ValidationError, model: type[BaseModel], document: Any) -> str:
    schema, details = model.model_json_schema(), error.errors()
    # A misspelt key also shows as a missing one.
    details = [detail for detail in details if detail["type"] == "extra_forbidden"] or details
    placed = [(_path(detail, document), detail) for detail in details]
    # A union fails once per branch. The branch of the right shape gets further, and says more.
    placed.sort(key=lambda pair: pair[1]["type"].endswith("_type"))
    parents = {path[:length] for path, _ in placed for length in range(len(path))}
    problems: dict[Path, str] = {}
    for path, detail in placed:
        if path not in parents and path not in problems and len(problems) < _MOST_SHOWN:
            problems[path] = _problem(detail, path, _keys(schema, document, path[:-1]))
    return "\n".join(
        f"{'.'.join(map(str, path)) or 'definitions'}: {problem}".strip()
        for path, problem in problems.items()
    )


def _path(detail: ErrorDetails, document: Any) -> Path:
    """The place in the user's document, without the names that pydantic gives union branches."""
    path = []
    for step in detail["loc"]:
        in_list = isinstance(document, list) and isinstance(step, int)
        if in_list or (isinstance(document, dict) and step in document):
            path.append(step)
            document = document[step]
    if detail["type"] == "missing":
        path.append(detail["loc"][-1])
    return tuple(path[:-1] if detail["loc"][-1:] == ("[key]",) else path)


def _problem(detail: ErrorDetails, path: Path, keys: dict[str, Node]) -> str:
    context, given, kind = detail.get("ctx", {}), detail["input"], detail["type"]
    purpose = keys.get(path[-1], {}).get("description", "") if path else ""
    match kind:
        case "extra_forbidden":
            return f"unknown key '{path[-1]}'. {_nearest(path[-1], list(keys))}"
        case "missing":
            return f"is required. {purpose}"
        case "union_tag_invalid":
            known = context["expected_tags"].replace("'", "").split(", ")
            return f"unknown type '{context['tag']}'. {_nearest(context['tag'], known)}"
        case "union_tag_not_found":
            return "needs a type, such as `type: sum`, average or quantile."
        case "too_long":
            return f"has {len(given):,}, past the limit of {context['max_length']:,}."
        case "too_short":
            return f"needs at least {context['min_length']}, but has {len(given)}."
        case "value_error":
            message = str(context["error"])
            return message if message.endswith(("?", ".")) else f"{message}."
        case "string_type" if isinstance(given, bool):
            words = "yes, on or true" if given else "no, off or false"
            return f"YAML reads a bare {words} as a boolean. Put the name in quotes."
    if given is None:
        return f"is empty. {purpose}"
    if isinstance(given, str) and given.endswith("%") and kind in _SHAPES:
        return f"should be a number, not '{given}'. Write 5% as 0.05."
    wanted = f"should be {_SHAPES[kind]}" if kind in _SHAPES else detail["msg"]
    return f"{wanted.removeprefix('Input ')}, not {given!r:.60}. {purpose}"


def _nearest(word: str, known: list[str]) -> str:
    ours = _OUR_WORD.get(word.lower(), word)
    return did_you_mean(ours if ours in known else word.lower(), known)


def _keys(schema: Node, document: Any, path: Path) -> dict[str, Node]:
    """The keys allowed at a place in the document."""

    def branches(node: Node) -> list[Node]:
        if "$ref" in node:
            return [schema["$defs"][node["$ref"].rsplit("/", 1)[1]]]
        options = node.get("anyOf") or node.get("oneOf")
        return [leaf for option in options for leaf in branches(option)] if options else [node]

    nodes = [schema]
    for step in path:
        document = document[step]
        children = [
            n.get("properties", {}).get(step) or n.get("additionalProperties") or n.get("items")
            for n in nodes
        ]
        nodes = [leaf for child in children if isinstance(child, dict) for leaf in branches(child)]
        if isinstance(document, dict) and "type" in document:
            tags = [n.get("properties", {}).get("type", {}).get("const") for n in nodes]
            nodes = [nodes[tags.index(document["type"])]] if document["type"] in tags else nodes
    return {key: child for node in nodes for key, child in node.get("properties", {}).items()}
