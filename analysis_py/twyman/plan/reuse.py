"""What the models must know of each experiment to tell whether its stored results stand."""

import json

from twyman.definitions.document import Definitions
from twyman.plan.analyses import overrun_us
from twyman.plan.clock import DAY, MINUTE, NEVER
from twyman.plan.model import Analysis, Plan
from twyman.plan.signatures import digest
from twyman.warehouse.dialect import Dialect

# Raise this, and migrate `twyman_history`, if stored rows ever change their meaning.
HISTORY_FORMAT = 1
SETTLE_DAYS = 14


def comparisons(plan: Plan) -> dict[str, list[Analysis]]:
    """Each experiment's stages that compare variants, in order."""
    stages: dict[str, list[Analysis]] = {}
    for analysis in plan.analyses:
        if analysis.is_comparison:
            stages.setdefault(analysis.experiment_id, []).append(analysis)
    return stages


def commitments(analysis: Analysis) -> str:
    """What a team must not change once an experiment has started."""
    weights = analysis.weights or [0.0] * len(analysis.variants)
    split = ", ".join(
        f"{v} {100 * w:.4g}%" for v, w in sorted(zip(analysis.variants, weights, strict=True))
    )
    fixed = {"primary metric": analysis.experiment.primary, "split": split}
    return json.dumps(fixed | {"length": f"{analysis.planned_days:g} days"})


def add_reuse(plan: Plan, dialect: Dialect) -> None:
    definitions = plan.definitions
    # Without defaults, so that an upgrade that adds a key edits nothing.
    given = definitions.model_dump(mode="json", exclude_defaults=True)
    sources = json.dumps(given["sources"], sort_keys=True)
    experiments = [
        (
            name,
            digest(sources, json.dumps(given["experiments"][name], sort_keys=True)),
            stages[-1].starts_us,
            stages[-1].complete_us,
            _closes_us(definitions, stages),
        )
        for name, stages in comparisons(plan).items()
    ]
    plan.sql.constants["history_format"] = HISTORY_FORMAT
    plan.sql.constants["settle_us"] = round(SETTLE_DAYS * DAY)
    plan.sql.literal_tables["experiments"] = dialect.values(
        dict.fromkeys(["experiment_id", "entry_signature"], "text")
        | dict.fromkeys(["last_stage_starts_us", "complete_us", "closes_us"], "integer"),
        experiments,
    )


def _closes_us(definitions: Definitions, stages: list[Analysis]) -> int:
    """When the last window of any metric closes, secondary ones included."""
    known = definitions.known_metrics
    waits = [round(pair.lateness_minutes * MINUTE) for pair in definitions.settings.paired_events]
    waits += [overrun_us(name, known) for stage in stages for name in stage.roles]
    return min(stages[-1].ends_us + max(waits, default=0), NEVER)
