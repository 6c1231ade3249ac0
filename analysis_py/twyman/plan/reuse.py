"""What a finished experiment's results depend on, so that a run can tell when they still hold."""

import json
from collections.abc import Iterable
from itertools import chain

from twyman.definitions.document import Definitions
from twyman.plan.analyses import overrun_us
from twyman.plan.clock import DAY, MINUTE
from twyman.plan.mentions import words
from twyman.plan.model import Analysis, Plan
from twyman.plan.signatures import code_signature, digest
from twyman.warehouse.dialect import Dialect

# Raise this, and migrate `twyman_history`, if stored rows ever change their meaning.
HISTORY_FORMAT = 1


def commitments(analysis: Analysis) -> str:
    """What a team must not change once an experiment has started."""
    weights = analysis.weights or [0.0] * len(analysis.variants)
    split = ", ".join(
        f"{v} {100 * w:.4g}%" for v, w in sorted(zip(analysis.variants, weights, strict=True))
    )
    fixed = {"primary metric": analysis.experiment.primary, "split": split}
    return json.dumps(fixed | {"length": f"{analysis.planned_days:g} days"})


def add_reuse(plan: Plan, dialect: Dialect) -> None:
    """Adds literal tables: each experiment's signature, and the columns and users that it reads."""
    stages: dict[str, list[Analysis]] = {}
    for analysis in plan.analyses:
        if analysis.is_comparison:
            stages.setdefault(analysis.experiment_id, []).append(analysis)
    suites = _suites(plan)
    experiments, inputs = [], []
    for name, own in stages.items():
        read = _inputs(plan, own)
        starts_us, ends_us = own[0].starts_us, own[-1].ends_us
        settles_us = ends_us + max(_overrun_us(plan.definitions, a) for a in own)
        is_final = own[-1].is_timed and settles_us <= plan.as_of_us
        signature = digest(
            code_signature(), suites, sorted(read.values()), *_definitions(plan, own)
        )
        as_neighbour = digest(name, [(a.variants, a.starts_us, a.ends_us) for a in own])
        is_expired = is_final and _is_expired(plan, own[0])
        experiments.append(
            (is_final, is_expired, name, signature, as_neighbour, starts_us, ends_us, settles_us)
        )
        inputs += [(name, *slot, label) for slot, label in read.items()]
    plan.sql.constants["history_format"] = HISTORY_FORMAT
    plan.sql.constants["has_final_experiments"] = any(is_final for is_final, *_ in experiments)
    plan.sql.literal_tables |= {
        "experiments": dialect.values(
            dict.fromkeys(["is_final", "is_expired"], "boolean")
            | dict.fromkeys(["experiment_id", "definitions_signature", "label"], "text")
            | dict.fromkeys(["starts_us", "ends_us", "settles_us"], "integer"),
            experiments,
        ),
        "experiment_inputs": dialect.values(
            {"experiment_id": "text", "table_key": "int", "column_name": "text", "label": "text"},
            inputs,
        ),
        "no_history": dialect.values(
            dict.fromkeys(["experiment_id", "signature", "commitments", "conclusions"], "text")
            | dict.fromkeys(["run_id", "computed_in_run"], "integer")
            | {"is_final": "boolean", "as_of": "time"},
            [],
        ),
    }


def _is_expired(plan: Plan, analysis: Analysis) -> bool:
    """Whether its data reach back past what the sources still keep."""
    settings = plan.definitions.settings
    if settings.retention_days is None:
        return False
    reaches_us = analysis.starts_us - settings.pre_period_days * DAY
    return reaches_us < plan.as_of_us - settings.retention_days * DAY


def _overrun_us(definitions: Definitions, analysis: Analysis) -> int:
    known = definitions.known_metrics
    lateness = [
        round(pair.lateness_minutes * MINUTE) for pair in definitions.settings.paired_events
    ]
    return max([overrun_us(known[name], known) for name in analysis.roles] + lateness)


def _suites(plan: Plan) -> list[bytes]:
    folder = plan.definitions.settings.expectations
    paths = sorted((plan.base_dir / folder).rglob("*")) if folder else []
    return [path.read_bytes() for path in paths if path.is_file()]


def _definitions(plan: Plan, own: list[Analysis]) -> Iterable[object]:
    known = plan.definitions.known_metrics
    yield plan.definitions.settings.model_dump(exclude={"retention_days", "max_unreadable_share"})
    yield plan.definitions.experiments[own[0].experiment_id].model_dump(), list(plan.loss)
    names = [name for analysis in own for name in analysis.roles]
    names += [s.metric for s in own[-1].experiment.segments if hasattr(s, "metric")]
    for name in names:  # grows as it goes, by the metrics that others are built from
        definition = known[name].model_dump()
        yield name, definition
        parts = [definition.get("numerator"), definition.get("denominator")]
        parts += (
            [definition["of"]]
            if definition["type"] == "quantile" and not definition["value"]
            else []
        )
        names += [part for part in parts if part]
    # Other experiments' levels of the same values refine its histograms.
    keys = [plan.metrics[name].series_key for analysis in own for name in analysis.roles]
    yield [plan.sql.series[key - 1].metric_levels for key in keys if key]


def _inputs(plan: Plan, own: list[Analysis]) -> dict[tuple[int, str], str]:
    """By (table, column), a label that is the same whatever else the document defines."""
    sql, segments = plan.sql, list(plan.sql.segments.values())
    names = {variable for variables in plan.loss.values() for variable in variables}
    for analysis in own:
        names.update(analysis.mean_features, analysis.quantile_features)
        names.update(*(words(segments[key - 1]) for key in analysis.segments if key))
        for metric in (plan.metrics[name] for name in analysis.roles):
            names.update([metric.numerator or "", metric.denominator or ""])
            names.update(*(estimand.outcomes for estimand in metric.estimands))
    names.update(*(words(sql.variables[name]) for name in names & sql.variables.keys()))
    labels = {(0, name): digest(sql.attributes[name]) for name in names & sql.attributes.keys()}
    for total in chain(*sql.passes):
        if total.name in names:
            table = sql.tables[total.table_key - 1]
            labels[table.key, total.measure] = digest(table.kind, table.measures[total.measure])
    return labels
