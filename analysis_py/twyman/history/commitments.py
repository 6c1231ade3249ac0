"""What a team must not change once it has seen data, and whether it has."""

import json
from collections.abc import Mapping

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import Experiment
from twyman.definitions.metric import Metric
from twyman.plan.lineage import with_parts
from twyman.plan.model import Analysis
from twyman.plan.signatures import digest
from twyman.stats.sequential import Tuning

_PRIMARY, _DEFINITION, _SPLIT = "primary metric", "definition", "split"
_STOPPING, _WITH_MDE = "early stopping", " with an mde of "
_WORDING = {"description", "label", "unit"}


def signature_of(metric: Metric) -> str:
    given = metric.model_dump(mode="json", exclude_defaults=True, exclude=_WORDING)
    return digest(json.dumps(given, sort_keys=True))[:12]


def commitments(definitions: Definitions, analysis: Analysis) -> dict[str, str | None]:
    experiment, weights = analysis.experiment, analysis.weights or [0.0] * len(analysis.variants)
    shares = sorted(zip(analysis.variants, weights, strict=True))
    primary = with_parts(filter(None, [experiment.primary]), definitions.known_metrics)
    return {
        _PRIMARY: experiment.primary,
        _DEFINITION: digest(*map(signature_of, primary.values()))[:12],
        _SPLIT: ", ".join(f"{variant} {100 * weight:.4g}%" for variant, weight in shares),
        "length": _length(experiment),
        _STOPPING: _stopping_rule(experiment),
    }


def _length(experiment: Experiment) -> str:
    """`stopped` is no part of it: a stop is judged on the sequence, which allows for any."""
    return f"{experiment.days:g} days" if experiment.days else f"open-ended{_mde(experiment)}"


def _mde(experiment: Experiment) -> str:
    return f"{_WITH_MDE}{100 * experiment.mde:g}%" if experiment.mde else ""


def _stopping_rule(experiment: Experiment) -> str | None:
    if experiment.early_stopping is None:
        return None
    return f"day {experiment.early_stopping.min_days:g} on{_mde(experiment)}"


def committed_tuning(committed: Mapping[str, str]) -> Tuning:
    number, _, unit = committed["length"].partition(" ")
    mde = committed["length"].partition(_WITH_MDE)[2].removesuffix("%")
    return Tuning.of(float(number) if unit == "days" else None, float(mde) / 100 if mde else None)


def changes(first: Mapping[str, str | None], now: Mapping[str, str | None]) -> dict[str, str]:
    """Each broken commitment, in words."""
    first = first and {_STOPPING: None, **first}  # earlier releases could not stop early
    found = {
        key: f"{key} from {first[key] or 'none'} to {now[key] or 'none'}"
        for key in first
        if key in now and first[key] != now[key]
    }
    if found.pop(_DEFINITION, None) and _PRIMARY not in found:
        found[_DEFINITION] = f"the definition of {now[_PRIMARY]}"
    return found


def rules_out_one_look(changed: Mapping[str, str]) -> bool:
    """A new split chooses neither when to stop nor what to test."""
    return bool(changed.keys() - {_SPLIT})
