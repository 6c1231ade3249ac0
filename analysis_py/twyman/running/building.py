"""Builds every model, and gives back the result tables."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import pyarrow as pa
from dbt.adapters.factory import get_adapter_by_type

from twyman.errors import InputError
from twyman.running.invocation import Dbt, start_dbt
from twyman.running.options import RunFailed, RunOptions
from twyman.running.progress import OnProgress
from twyman.running.stepping import phases, run_step
from twyman.warehouse.base import QueryError, Warehouse
from twyman.warehouse.duck import DuckWarehouse
from twyman.warehouse.sessions import ADAPTED

_BUILD = ["build", "--fail-fast"]
# The models that Twyman reads, but none of the team's others, nor tests that need those.
_WITH_INPUTS = ["--select", "+package:twyman", "--indirect-selection", "cautious"]


def build(options: RunOptions, on_progress: OnProgress) -> dict[str, pa.Table]:
    """Raises InputError or RunFailed."""
    with start_dbt(options) as dbt:
        engine = engine_of(dbt)
        build_all = _build_at_once if engine == "duckdb" else _build_in_phases
        nodes = build_all(dbt, options, on_progress)
        with connect(engine) as warehouse:
            return {
                node.name: warehouse.read(f"select * from {node.relation_name}")
                for node in _our_models(nodes)
                if node.name.startswith("experiment_")
            }


def engine_of(dbt: Dbt) -> str:
    engine = "duckdb" if dbt.is_default_target else dbt.parse().metadata.adapter_type
    if engine not in ("duckdb", *ADAPTED):
        raise InputError(f"Twyman runs on duckdb, {' and '.join(ADAPTED)}, not on {engine}.")
    return engine


def _build_at_once(dbt: Dbt, options: RunOptions, on_progress: OnProgress) -> list[Any]:
    selection = _WITH_INPUTS if options.project_dir else []
    if options.full_refresh:
        _build_inputs(dbt, options)
        selection = ["--select", "package:twyman", *_WITH_INPUTS[2:], "--full-refresh"]
    return [result.node for result in dbt.invoke([*_BUILD, *selection], on_progress).results]


def _build_in_phases(dbt: Dbt, options: RunOptions, on_progress: OnProgress) -> list[Any]:
    manifest = dbt.parse()
    nodes = {key: node for key, node in manifest.nodes.items() if node.package_name == "twyman"}
    done, total = count(1), len(_our_models(nodes.values()))
    refresh = ["--full-refresh"] if options.full_refresh else []

    def report(model: str, *_: int) -> None:
        on_progress(model, next(done), total)

    _build_inputs(dbt, options)
    for sql_nodes, step in phases(nodes):
        if names := [f"fqn:{'.'.join(node.fqn)}" for node in sql_nodes]:
            selection = ["--indirect-selection", "empty", "--select", *names]
            dbt.invoke([*_BUILD, *refresh, *selection], report)
        if step:
            with connect(manifest.metadata.adapter_type) as warehouse:
                run_step(step, manifest.nodes, warehouse)
            report(step.name)
    return list(nodes.values())


def _build_inputs(dbt: Dbt, options: RunOptions) -> None:
    """On their own, since our --full-refresh must not wipe the history in a team's tables."""
    if options.project_dir:
        dbt.invoke([*_BUILD, *_WITH_INPUTS, "--exclude", "package:twyman"])


def _our_models(nodes: Iterable[Any]) -> list[Any]:
    return [n for n in nodes if n.resource_type == "model" and n.package_name == "twyman"]


@contextmanager
def connect(engine: str) -> Iterator[Any]:
    """The warehouse of the last invocation, wherever its profile put it."""
    adapter: Any = get_adapter_by_type(engine)
    warehouse: Warehouse
    try:
        with adapter.connection_named("twyman"):
            if engine == "duckdb":
                warehouse = DuckWarehouse(
                    adapter.connections.get_thread_connection().handle.cursor()
                )
            else:
                warehouse = ADAPTED[engine](adapter)
            yield warehouse
    except QueryError as error:
        raise RunFailed(str(error)) from error
