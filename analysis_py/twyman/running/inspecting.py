"""Compiles the definitions against their sources, and builds nothing."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb

from twyman.definitions.document import Definitions
from twyman.definitions.loading import load_definitions
from twyman.plan.clock import to_micros
from twyman.plan.compiler import compile_plan
from twyman.plan.model import Plan
from twyman.running.options import RunOptions
from twyman.steps.planning import find_definitions, read_as_of, read_request
from twyman.warehouse.base import Warehouse
from twyman.warehouse.duck import DuckWarehouse


class Inspection(NamedTuple):
    options: RunOptions
    definitions: Definitions
    base_dir: Path
    relations: Mapping[str, str]
    warehouse: Warehouse

    def plan(self, definitions: Definitions, *, is_glance: bool) -> Plan:
        as_of_us = to_micros(read_as_of(self.options.as_of or ""))
        sources = self.relations, self.base_dir, self.warehouse
        return compile_plan(definitions, as_of_us, *sources, is_glance=is_glance)


@contextmanager
def inspect(options: RunOptions) -> Iterator[Inspection]:
    """Files need no dbt. Whatever dbt writes goes to a folder that is then removed."""
    with TemporaryDirectory(prefix="twyman-") as scratch:
        options = replace(options, out=Path(scratch))
        if options.has_own_warehouse and options.config:
            definitions, folder = load_definitions(options.config), options.config.resolve().parent
            settings: dict = {"autoinstall_known_extensions": False, "temp_directory": scratch}
            with duckdb.connect(config=settings) as connection:
                connection.execute("set enable_progress_bar = false")
                yield Inspection(options, definitions, folder, {}, DuckWarehouse(connection))
            return

        from twyman.running.building import connect, engine_of
        from twyman.running.invocation import start_dbt

        with start_dbt(options) as dbt:
            engine, compiled = engine_of(dbt), dbt.compile(["twyman_request"])["twyman_request"]
            request = read_request(re.findall("'([0-9a-f]+)'", compiled.compiled_code)[-1])
            definitions, folder = find_definitions(request)
            options = replace(options, as_of=request["as_of"])  # a project's vars may set it
            with connect(engine) as warehouse:
                yield Inspection(options, definitions, folder, request["relations"], warehouse)


def validate(options: RunOptions) -> Definitions:
    """Raises InputError."""
    with inspect(options) as found:
        plan = found.plan(found.definitions, is_glance=True)
    if plan.definitions.settings.expectations:
        from twyman.checks.own_suites import own_suites

        own_suites(plan)
    return plan.definitions
