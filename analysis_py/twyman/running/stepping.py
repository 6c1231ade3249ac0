"""Runs the Python models between dbt invocations, on engines where dbt cannot run them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

import pyarrow as pa

from twyman.errors import InputError
from twyman.warehouse.adapted import AdapterWarehouse


def phases(nodes: Mapping[str, Any]) -> Iterator[tuple[list[Any], Any | None]]:
    """Each Python model after the SQL nodes that it still needs, and lastly all other nodes."""
    parents = {key: nodes.keys() & node.depends_on_nodes for key, node in nodes.items()}
    order = list(TopologicalSorter(parents).static_order())
    ancestors: dict[str, set[str]] = {}
    for key in order:
        ancestors[key] = parents[key].union(*(ancestors[parent] for parent in parents[key]))

    done: set[str] = set()
    for step in (key for key in order if getattr(nodes[key], "language", None) == "python"):
        built = done | ancestors[step]
        # A test that fails must stop the run before anything is published.
        tests = {k for k in order if nodes[k].resource_type == "test" and parents[k] <= built}
        yield [nodes[key] for key in sorted((built | tests) - done)], nodes[step]
        done = built | tests | {step}
    yield [nodes[key] for key in order if key not in done], None


def run_step(step: Any, nodes: Mapping[str, Any], warehouse: AdapterWarehouse) -> None:
    """Calls the model's own code, and stores its table. Raises InputError for a returned error."""
    relations = {nodes[key].name: nodes[key].relation_name for key in step.depends_on_nodes}
    module: dict[str, Any] = {}
    exec(compile(step.raw_code, step.original_file_path, "exec"), module)
    table = module["model"](_Dbt(step.relation_name, relations, warehouse), warehouse)
    if "error" in table.column_names and (errors := table["error"].drop_null().to_pylist()):
        raise InputError(errors[0])
    warehouse.write(step.relation_name, table)


@dataclass(frozen=True)
class _Relation:
    name: str
    warehouse: AdapterWarehouse

    def to_arrow_table(self) -> pa.Table:
        return self.warehouse.read(f"select * from {self.name}")


@dataclass(frozen=True)
class _Dbt:
    """As much of a Python model's `dbt` argument as Twyman's models use."""

    this: str
    relations: Mapping[str, str]
    warehouse: AdapterWarehouse

    def config(self, **settings: Any) -> None:
        """dbt read these when it parsed the model."""

    def ref(self, name: str) -> _Relation:
        return _Relation(self.relations[name], self.warehouse)
