"""What the offline and shadow stages count, and which rows go to reviewers."""

from typing import Any

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.definitions.rollout import Offline, Sample, Shadow
from twyman.errors import InputError, did_you_mean
from twyman.plan.keyed_sources import review_key
from twyman.plan.model import Analysis
from twyman.plan.scope import Scope

_USER_IDS = ("user_id", "anonymous_id")


def plan_evaluations(definitions: Definitions, scope: Scope) -> list[dict[str, Any]]:
    """For each gate, how a row says that control's or treatment's version passed."""
    evaluations: list[dict[str, Any]] = []
    for name, experiment in definitions.experiments.items():
        for stage in ("offline", "shadow"):
            if gate := getattr(experiment.stages, stage, None):
                place = f"experiments.{name}.stages.{stage}"
                if gate.source not in definitions.case_tables:
                    hint = did_you_mean(gate.source, definitions.sources)
                    raise InputError(f"{place}.source: unknown source '{gate.source}'. {hint}")
                rules = (
                    _offline(experiment, gate, place, scope)
                    if stage == "offline"
                    else _shadow(gate, place, scope)
                )
                evaluations.append(
                    {
                        "experiment_id": scope.dialect.text(name),
                        "stage": stage,
                        "relation": scope.relation(gate.source),
                        "case_id": _text(gate.source, "case_id", place, scope),
                        **rules,
                    }
                )
    return evaluations


def plan_samples(
    definitions: Definitions, analyses: list[Analysis], scope: Scope
) -> list[dict[str, Any]]:
    samples = []
    for name, experiment in definitions.experiments.items():
        if review := experiment.review:
            stages = [a for a in analyses if a.experiment_id == name and a.is_comparison]
            samples.append(
                _sample(name, review.of, review, "event_id", f"experiments.{name}.review", scope)
                | {"kind": "weekly", "where": "true", "analysis_keys": [a.key for a in stages]}
                | {"starts_us": stages[0].starts_us, "ends_us": stages[-1].ends_us}
            )
        if shadow := experiment.stages and experiment.stages.shadow:
            place = f"experiments.{name}.stages.shadow"
            case_id = _text(shadow.source, "case_id", place, scope)
            samples.append(
                _sample(name, shadow.source, shadow.sampled, case_id, f"{place}.sample", scope)
                | {"kind": "shadow", "where": _disagrees(shadow, place, scope)}
            )
    return samples


def _text(table: str, column: str, place: str, scope: Scope) -> str:
    return scope.dialect.cast(scope.column(table, column, place)[0], "text")


def _offline(experiment: Experiment, gate: Offline, place: str, scope: Scope) -> dict[str, str]:
    columns, text = scope.columns(gate.source, place), scope.dialect.text
    treatment = next(variant for variant in experiment.variants if variant != experiment.control)
    variant = _text(gate.source, "variant", place, scope)
    scope.column(gate.source, "passed", place)
    passed = scope.number(gate.source, "passed", f"{place}.passed")
    side_effect = "0"
    if "unconfirmed_side_effect" in columns:
        side_effect = scope.number(gate.source, "unconfirmed_side_effect", place)
    # Without groups the gate could never block, so they are required if any is protected.
    group = _text(gate.source, "case_group", place, scope) if gate.protected else "''"
    return {
        "case_group": f"lower(trim({group}))",
        "control_passed": f"case when {variant} = {text(experiment.control)} then {passed} end",
        "treatment_passed": f"case when {variant} = {text(treatment)} then {passed} end",
        "side_effect": f"case when {variant} = {text(treatment)} then {side_effect} end",
    }


def _shadow(gate: Shadow, place: str, scope: Scope) -> dict[str, str]:
    """Control is the standard, so treatment passes by agreeing with it."""
    agrees = f"case when {_disagrees(gate, place, scope)} then 0 else 1 end"
    return {
        "case_group": "''",
        "control_passed": "1",
        "treatment_passed": agrees,
        "side_effect": "0",
    }


def _disagrees(gate: Shadow, place: str, scope: Scope) -> str:
    if gate.disagrees:
        return scope.condition(gate.source, gate.disagrees, f"{place}.disagrees")
    outputs = (
        _text(gate.source, f"{side}_output", place, scope) for side in ("control", "treatment")
    )
    return " is distinct from ".join(outputs)


def _sample(
    experiment_id: str, table: str, sample: Sample, row_id: str, place: str, scope: Scope
) -> dict[str, Any]:
    hidden = {name.lower() for name in (*_USER_IDS, "variant", *sample.names, *sample.ids)}
    if shown := [column for column in sample.columns if column.lower() in hidden]:
        raise InputError(f"{place}.columns: '{shown[0]}' would tell reviewers who or which it was.")
    ids = [*sample.ids, *(name for name in _USER_IDS if name in scope.columns(table, place))]
    return {
        "experiment_id": scope.dialect.text(experiment_id),
        "relation": scope.relation(table),
        "key": review_key(experiment_id, sample, row_id, scope.dialect),
        "size": sample.size,
        "fields": {
            scope.dialect.text(column): _text(table, column, f"{place}.columns", scope)
            for column in sample.columns
        },
        "secrets": [("name", _text(table, c, f"{place}.names", scope)) for c in sample.names]
        + [("id", _text(table, c, f"{place}.ids", scope)) for c in ids],
    }
