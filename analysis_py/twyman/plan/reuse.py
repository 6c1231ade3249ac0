"""What the models must know of each experiment to tell whether its stored results stand."""

import json
from collections.abc import Collection, Sequence

from twyman.definitions.document import Definitions
from twyman.definitions.experiment import MetricSegment, Trigger
from twyman.definitions.metric import Metric, RowMetric
from twyman.errors import InputError, did_you_mean
from twyman.plan.analyses import overrun_us
from twyman.plan.clock import DAY, MINUTE
from twyman.plan.lineage import sources_of, with_parts
from twyman.plan.model import Analysis, Plan
from twyman.plan.signatures import digest
from twyman.warehouse.dialect import Dialect

# Raise this, and migrate `twyman_history`, if stored rows ever change their meaning.
HISTORY_FORMAT = 1


def entry_signatures(definitions: Definitions) -> dict[str, str]:
    # Without defaults, so that an upgrade that adds a key edits nothing.
    given = definitions.model_dump(mode="json", exclude_defaults=True)
    sources = json.dumps(given["sources"], sort_keys=True)
    return {
        name: digest(sources, json.dumps(given["experiments"][name], sort_keys=True))
        for name in definitions.experiments
    }


def add_reuse(plan: Plan, left_behind: Collection[str], dialect: Dialect) -> None:
    """The sealed experiments in `left_behind` have rows that this run does not read."""
    definitions, stages = plan.definitions, comparisons(plan)
    signatures = entry_signatures(definitions)
    plan.sql.constants["history_format"] = HISTORY_FORMAT
    plan.sql.constants["settle_us"] = round(definitions.settings.settle_days * DAY)
    plan.sql.literal_tables["experiments"] = dialect.values(
        dict.fromkeys(["experiment_id", "entry_signature"], "text")
        | dict.fromkeys(["last_stage_starts_us", "complete_us", "closes_us"], "integer")
        | {"is_left_behind": "boolean"},
        [
            (name, signatures[name], own[-1].starts_us, own[-1].complete_us)
            + (_closes_us(definitions, own), name in left_behind)
            for name, own in stages.items()
        ],
    )
    plan.sql.literal_tables["experiment_spans"] = dialect.values(
        dict.fromkeys(["experiment_id", "source_name"], "text")
        | dict.fromkeys(["first_day", "pre_period_day", "start_day", "last_day"], "integer"),
        [
            (name, source, *_days_read(definitions, own))
            for name, own in stages.items()
            if name not in left_behind
            for source in _sources_read(definitions, own)
        ],
    )
    accept_loss(plan, [], dialect)


def accept_loss(plan: Plan, names: Sequence[str], dialect: Dialect) -> None:
    """Lets these experiments, or `all`, be computed from the rows that are left."""
    known = list(plan.definitions.experiments)
    for name in names:
        if name not in (*known, "all"):
            hint = did_you_mean(name, known)
            raise InputError(f"--accept-data-loss: '{name}' is not an experiment. {hint}")
    plan.sql.literal_tables["accepted_losses"] = dialect.values(
        {"experiment_id": "text"}, [[name] for name in known if name in names or "all" in names]
    )


def comparisons(plan: Plan) -> dict[str, list[Analysis]]:
    """Each experiment's stages that compare variants, in order, unless the run leaves it alone."""
    stages: dict[str, list[Analysis]] = {}
    left_alone = plan.sql.constants["left_alone"]
    for analysis in plan.analyses:
        if analysis.is_comparison and analysis.experiment_id not in left_alone:
            stages.setdefault(analysis.experiment_id, []).append(analysis)
    return stages


def metrics_read(definitions: Definitions, stages: Sequence[Analysis]) -> dict[str, Metric]:
    names = [name for stage in stages for name in stage.roles]
    names += [s.metric for s in stages[-1].experiment.segments if isinstance(s, MetricSegment)]
    return with_parts(names, definitions.known_metrics)


def _sources_read(definitions: Definitions, stages: Sequence[Analysis]) -> list[str]:
    readers = [*metrics_read(definitions, stages).values(), stages[-1].experiment.trigger]
    read = {name for r in readers if isinstance(r, RowMetric | Trigger) for name in sources_of(r)}
    return [name for name in definitions.sources if name in {*read, "assignments", "identities"}]


def _days_read(definitions: Definitions, stages: Sequence[Analysis]) -> tuple[int, ...]:
    """In days since 1970: its long history, its pre-period, its start and its last window."""
    before_us = round(definitions.settings.pre_period_days * DAY)
    long_us = max(round(definitions.settings.long_history_days * DAY), before_us)
    starts_us, closes_us = stages[0].starts_us, _closes_us(definitions, stages)
    times_us = starts_us - long_us, starts_us - before_us, starts_us, closes_us - 1
    return tuple(time_us // DAY for time_us in times_us)


def _closes_us(definitions: Definitions, stages: Sequence[Analysis]) -> int:
    """When the last window of any metric closes, secondary ones included."""
    known = definitions.known_metrics
    waits = [round(pair.lateness_minutes * MINUTE) for pair in definitions.settings.paired_events]
    waits += [overrun_us(name, known) for stage in stages for name in stage.roles]
    return min(stages[-1].ends_us + max(waits, default=0), stages[-1].stopped_us)
