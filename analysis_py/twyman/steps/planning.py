"""The step behind `twyman_plan`: finds the definitions, checks them and compiles them."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml
from pydantic import TypeAdapter

from twyman.checks.inputs import surveyed_error
from twyman.definitions.document import Definitions
from twyman.definitions.fields import Instant
from twyman.definitions.loading import load_definitions, parse_definitions, read_yaml
from twyman.errors import InputError
from twyman.plan.clock import to_micros
from twyman.plan.compiler import compile_plan
from twyman.plan.guards import guard_conditions
from twyman.plan.model import Plan
from twyman.plan.reading import read_sources
from twyman.plan.reuse import accept_loss
from twyman.plan.span import Record
from twyman.project import PACKAGE_DIR
from twyman.rollout.recogniser import require_recogniser
from twyman.sources.parsed import discard_parsed_copies
from twyman.warehouse.base import Models

_SCHEMA = pa.schema(dict.fromkeys(["for_models", "for_analysis", "error"], pa.string()))


def plan_step(models: Models) -> pa.Table:
    request = read_request(models("twyman_request")["request"][0].as_py())
    warehouse, started_us = models.warehouse, to_micros(datetime.now(UTC))
    try:
        definitions, base_dir = find_definitions(request)
        require_recogniser(definitions, base_dir)
        as_of_us, relations = to_micros(read_as_of(request["as_of"])), request["relations"]
        sources = definitions, as_of_us, relations, base_dir, warehouse
        records = [Record(**row) for row in models("twyman_last_records").to_pylist()]
        own = [record for record in records if record.is_demo == _is_demo(request)]
        if request["is_full_refresh"]:
            discard_parsed_copies(warehouse)
        reading = read_sources(*sources, records=own)
        plan = compile_plan(*sources, only=_names(request["experiments"]), reading=reading)
        accept_loss(plan, _names(request["accepted_losses"]), warehouse.dialect)
        guard_conditions(plan, reading.staging, warehouse)
        if not request["is_dry_run"] and (fault := surveyed_error(plan, reading.surveys.values())):
            raise InputError(fault)
    except InputError as error:
        return pa.Table.from_pylist([{"error": str(error)}], _SCHEMA)
    plan.started_us = started_us
    plan.sql.constants["is_demo"] = _is_demo(request)
    plan.sql.constants["is_dry_run"] = request["is_dry_run"]  # as in `dbt build --empty`
    row = {
        "for_models": plan.sql.model_dump_json(),
        "for_analysis": plan.model_dump_json(exclude={"sql"}),
    }
    discard_parsed_copies(warehouse, unless_in=row["for_models"])
    return pa.Table.from_pylist([row], _SCHEMA)


def read_request(hexadecimal: str) -> dict[str, Any]:
    return yaml.safe_load(bytes.fromhex(hexadecimal))


def read_plan(table: pa.Table) -> Plan:
    row = table.to_pylist()[0]
    return Plan.model_validate(
        json.loads(row["for_analysis"]) | {"sql": json.loads(row["for_models"])}
    )


def read_as_of(text: str) -> datetime:
    if not text:
        return datetime.now(UTC)
    try:
        return TypeAdapter(Instant).validate_python(text)
    except ValueError as error:
        raise InputError(f"as_of: '{text}' is not a time such as 2026-03-16T00:00Z.") from error


def _names(given: Any) -> list[str]:
    return [str(name) for name in (given if isinstance(given, list) else [given])]


def _is_demo(request: dict[str, Any]) -> bool:
    has_definitions = request["config_path"] or request["definitions"] is not None
    return request["is_own_project"] and not has_definitions


def find_definitions(request: dict[str, Any]) -> tuple[Definitions, Path]:
    """The definitions, and the folder that their paths are relative to."""
    project_dir = Path(request["project_dir"]).resolve()
    if request["config_path"]:
        path = Path(request["config_path"])
        return load_definitions(path), path.parent
    if request["definitions"] is not None:
        document = _as_written(request["definitions"], project_dir)
        return parse_definitions(document, project_dir / "dbt_project.yml"), project_dir
    if not _is_demo(request):
        raise InputError("No definitions: put them under `vars: twyman:` in dbt_project.yml.")
    from twyman.simulate.demo import write_demo

    folder = project_dir / "target" / "demo"
    write_demo(folder)
    return load_definitions(PACKAGE_DIR / "starters" / "demo.yml"), folder


def _as_written(parsed: Any, project_dir: Path) -> Any:
    """dbt reads the variants `no` and `007` as False and 7, so go back to the file's own text."""
    text = (project_dir / "dbt_project.yml").read_bytes()
    if (yaml.safe_load(text).get("vars") or {}).get("twyman") == parsed:
        return read_yaml(text, "dbt_project.yml")["vars"]["twyman"]
    return parsed
