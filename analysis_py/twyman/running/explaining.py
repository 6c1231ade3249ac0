"""One metric's SQL: the models that compute it, compiled for that metric alone, as one query."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import wrap

from twyman.definitions.in_words import in_words
from twyman.definitions.metric import Average, Quantile
from twyman.errors import InputError, did_you_mean
from twyman.plan.lineage import with_parts
from twyman.plan.model import Plan
from twyman.plan.switchbacks import suits_slots
from twyman.running.inspecting import inspect
from twyman.running.invocation import start_dbt
from twyman.running.options import RunOptions

_PARTS = (
    "twyman_measured_rows",
    "twyman_user_attributes",
    "twyman_span_totals",
    "twyman_user_totals",
)
_ALONE: dict = {"primary": None, "guardrails": {}, "segments": [], "covariates": [], "mde": None}


def explain(name: str, options: RunOptions) -> str:
    """A query that opens with the definition as a comment. Raises InputError."""
    with inspect(options) as found:
        definitions, known = found.definitions, found.definitions.known_metrics
        if name not in known:
            raise InputError(f"'{name}' is not a metric. {did_you_mean(name, known)}")
        metric, shown = known[name], name
        if isinstance(metric, Quantile) and metric.value is None:
            shown = metric.of
        parts = with_parts([shown], definitions.known_metrics)
        if isinstance(metric, Quantile) and metric.value:
            own = metric.model_dump(include={"of", "where", "value", "window_hours", "scale"})
            parts[shown] = Average(type="average", **own)
        of_slots = [shown] if suits_slots(shown, known) else []
        alone = {
            key: experiment.model_copy(
                update=_ALONE | {"metrics": of_slots if experiment.switchback else [shown]}
            )
            for key, experiment in definitions.experiments.items()
        }
        changes = {"metrics": definitions.metrics | parts, "experiments": alone, "plans": {}}
        plan = found.plan(definitions.model_copy(update=changes), is_glance=False)

    notes = [
        f"{metric.label or name}: {metric.description or ''}".removesuffix(": "),
        in_words(metric, known),
        f"{metric.better.capitalize()} is better.",
        "After `twyman run`, this query gives each user's value, before any cap, in the warehouse. "
        "It covers the experiments that the run computed.",
    ]
    if isinstance(metric, Quantile) and metric.value:
        notes.append("A quantile of rows has no value for one user, so this gives their mean.")
    comment = "\n".join(f"-- {line}" for note in notes for line in wrap(" ".join(note.split()), 96))
    return f"{comment}\n\n{_query(plan, options)}"


def _query(plan: Plan, options: RunOptions) -> str:
    plan.sql.constants["is_explained"] = True
    with (
        TemporaryDirectory(prefix="twyman-") as scratch,
        start_dbt(replace(options, out=Path(scratch))) as dbt,
    ):
        os.environ["TWYMAN_EXPLAINED_PLAN"] = plan.sql.model_dump_json()
        nodes = dbt.compile([*_PARTS, "twyman_user_metrics"])
    needed = [name for name in _PARTS if plan.sql.attributes or "attributes" not in name]
    parts = ",\n\n".join(f"{name} as (\n{nodes[name].compiled_code}\n)" for name in needed)
    query = f"with\n\n{parts}\n\n{nodes['twyman_user_metrics'].compiled_code}"
    for name in needed:
        query = query.replace(nodes[name].relation_name, name)
    return query
