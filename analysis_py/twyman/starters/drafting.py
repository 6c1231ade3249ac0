"""Turns the options of `twyman analyze` into definitions, and invents no plan."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from twyman.definitions.loading import parse_definitions, parse_source
from twyman.definitions.settings import MAX_VARIANTS
from twyman.errors import InputError, did_you_mean
from twyman.sources.schema import find_column
from twyman.starters.user_file import UserFile
from twyman.warehouse.base import Warehouse

HEADER = "# Written by `twyman analyze`, which replaces this file unless you delete this line.\n"
_MEASURED = ("number", "boolean")
Pairs = Sequence[str] | Mapping[str, str]


@dataclass(frozen=True)
class Request:
    name: str
    variant: str
    control: str
    user: str | None = None
    unit: str | None = None
    metrics: Sequence[str] = ()
    lower_is_better: Sequence[str] = ()
    covariates: Sequence[str] = ()
    segments: Sequence[str] = ()
    quantiles: Sequence[str] = ()  # COLUMN:LEVEL, or LEVEL for every numeric metric
    weights: Pairs = ()  # VARIANT=WEIGHT
    read: Pairs = ()  # KEY=VALUE, a setting of the source


@dataclass
class Draft:
    document: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was assumed


def draft_definitions(request: Request, location: dict[str, str], warehouse: Warehouse) -> Draft:
    source = location | _pairs("--read", request.read)
    file = UserFile(parse_source(source, "--read"), warehouse)
    columns: dict[str, Any] = {"variant": file.find("--variant", request.variant)}
    if user := request.user or find_column("user_id", file.columns):
        columns["user_id"] = file.find("--user", user)
    attributes = {
        "covariates": [file.find("--covariate", name) for name in request.covariates],
        "segments": [file.find("--segment", name) for name in request.segments],
    }
    unit = request.unit and file.find("--unit", request.unit)
    taken = {*columns.values(), unit or "", *attributes["covariates"], *attributes["segments"]}
    draft = Draft()
    metrics = _metrics(request, file, taken, draft.notes)

    columns |= {"assigned_at": None} if find_column("assigned_at", file.columns) else {}
    staged = file.as_assignments(columns)
    variants = _variants(request, file.variants(staged))
    columns |= {"experiment_id": None} if "experiment_id" in staged.columns else {}
    if staged.columns.keys() & {"user_id", "anonymous_id"}:  # so a user may have several rows
        for metric in metrics.values():
            metric |= {"decide_on": "single"} if metric["type"] == "average" else {}
    else:
        draft.notes.insert(0, "Each row counts as one user. If users repeat, give --user.")

    if not request.metrics:
        draft.notes.append("No metric decides. Name the one that should with --metric.")
    plan = {
        "control": request.control,
        "variants": variants,
        "unit": "user_id" if unit and unit == columns.get("user_id") else unit,
        "primary": next(iter(metrics)) if request.metrics else None,
    } | attributes
    name = re.sub(r"\W+", "_", request.name).strip("_") or "experiment"
    draft.document = {
        "sources": {"assignments": source | {"columns": columns}},
        "metrics": metrics,
        "experiments": {name: {key: value for key, value in plan.items() if value}},
    }
    parse_definitions(draft.document)
    return draft


def save(draft: Draft, path: Path) -> None:
    text = yaml.safe_dump(draft.document, sort_keys=False, allow_unicode=True)
    try:
        if path.exists() and not path.read_bytes().startswith(HEADER.strip().encode()):
            raise InputError(f"{path} is your own, so it stays. Give another --out.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEADER + text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"--out: cannot write {path}: {error.strerror}.") from error


def _pairs(option: str, given: Pairs) -> dict[str, str]:
    if isinstance(given, Mapping):
        return dict(given)
    for pair in given:
        if "=" not in pair:
            raise InputError(f"{option}: write '{pair}' as NAME=VALUE.")
    return {name.strip(): value for name, value in (pair.split("=", 1) for pair in given)}


def _variants(request: Request, found: list[str]) -> list[str] | dict[str, float]:
    if not 2 <= len(found) <= MAX_VARIANTS:
        how_many = f"over {MAX_VARIANTS}" if len(found) > MAX_VARIANTS else len(found)
        raise InputError(
            f"--variant: an experiment has 2 to {MAX_VARIANTS} variants, "
            f"but '{request.variant}' has {how_many}."
        )
    if request.control not in found:
        hint = did_you_mean(request.control, found)
        raise InputError(f"--control: no row has the variant '{request.control}'. {hint}")
    if not request.weights:
        return found
    listed = request.weights
    if not isinstance(listed, Mapping):
        # A comma divides only after a number, so a variant's name may hold one.
        listed = [pair for text in listed for pair in re.findall(r"(.+?=[^,]*|.+),?", text)]
    weights = _pairs("--weights", listed)
    if missing := [variant for variant in found if variant not in weights]:
        raise InputError(f"--weights: the rows also have '{missing[0]}'. Give every variant one.")
    return {variant: _number("--weights", weight) for variant, weight in weights.items()}


def _number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option}: '{text}' is not a number.") from None


def _metrics(
    request: Request, file: UserFile, taken: set[str], notes: list[str]
) -> dict[str, dict[str, Any]]:
    columns = [_measured(file, "--metric", name) for name in request.metrics]
    if not columns:
        columns = [c for c in file.columns if c not in taken and file.type_of(c) in _MEASURED]
        ids = file.id_like(column for column in columns if file.type_of(column) == "number")
        if ids:
            notes.append(f"Skipped as ids or times: {', '.join(ids)}. --metric takes one anyway.")
        columns = [column for column in columns if column not in ids]
        if others := [c for c in file.columns if c not in {*taken, *ids, *columns}]:
            notes.append(f"Skipped as neither numbers nor booleans: {', '.join(others)}.")

    lower = {file.find("--lower-is-better", name) for name in request.lower_is_better}

    def over(column: str) -> dict[str, str]:
        better = {"better": "lower"} if column in lower else {}
        return {"of": "assignments", "value": column} | better

    metrics: dict[str, dict[str, Any]] = {c: {"type": "average"} | over(c) for c in columns}
    for column in (column for column in columns if file.type_of(column) == "boolean"):
        metrics[column]["unit"] = "%"
    numeric = [column for column in columns if file.type_of(column) == "number"]
    for quantile in request.quantiles:
        named, _, level = quantile.rpartition(":")
        p = _level(level)
        for column in [_measured(file, "--quantile", named)] if named else numeric:
            metrics[f"{column}_p{100 * p:g}"] = {"type": "quantile", "p": p} | over(column)
    if not metrics:
        raise InputError(
            "There is no column of numbers or booleans to compare. If the outcomes are events "
            "in another file, describe both in a twyman.yml: `twyman init` writes a starter."
        )
    return metrics


def _measured(file: UserFile, option: str, name: str) -> str:
    column = file.find(option, name)
    if file.type_of(column) not in _MEASURED:
        raise InputError(f"{option}: '{column}' holds neither numbers nor booleans.")
    return column


def _level(text: str) -> float:
    is_percentile = text.lower().startswith("p")
    level = _number("--quantile", text[is_percentile:]) / (100 if is_percentile else 1)
    if not 0 < level < 1:
        raise InputError(f"--quantile: write a level such as 0.9 or p90, not '{text}'.")
    return round(level, 12)
