"""Runs the Python models between dbt invocations, on engines where dbt cannot run them."""

from collections.abc import Callable, Iterator, Mapping
from graphlib import TopologicalSorter
from typing import Any

import pyarrow as pa

from twyman.errors import InputError
from twyman.steps.contract import contract_step
from twyman.steps.findings import findings_step
from twyman.steps.planning import plan_step
from twyman.steps.reviews import reviews_step
from twyman.steps.trials import trials_step
from twyman.warehouse.adapted import AdapterWarehouse
from twyman.warehouse.base import Models

_STEPS: dict[str, Callable[[Models], pa.Table]] = {
    "twyman_plan": plan_step,
    "twyman_input_contract": contract_step,
    "twyman_trials": trials_step,
    "twyman_findings": findings_step,
    "twyman_masked_samples": reviews_step,
}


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
    """Calls what the model calls, and stores its table. Raises InputError for a returned error."""
    relations = {nodes[key].name: nodes[key].relation_name for key in step.depends_on_nodes}
    table = _STEPS[step.name](Models(warehouse, relations))
    if "error" in table.column_names and (errors := table["error"].drop_null().to_pylist()):
        raise InputError(errors[0])
    warehouse.write(step.relation_name, table)
