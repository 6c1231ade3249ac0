"""What the models need to place users in their units and phases."""

from collections import defaultdict
from typing import Any

from twyman.plan.clock import NEVER
from twyman.plan.model import CUT, PHASE, UNIT, Analysis
from twyman.plan.registry import Registry
from twyman.plan.scope import Scope
from twyman.sources.schema import fold


def plan_designs(analyses: list[Analysis], scope: Scope, registry: Registry) -> dict[str, Any]:
    """Empty if every experiment has one fixed split of users."""
    designed, dialect = [a for a in analyses if a.design_columns], scope.dialect
    if not designed:
        return {}
    keys: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for analysis in designed:
        if unit := analysis.experiment.cluster:
            keys[fold(unit), analysis.is_comparison].append(analysis.key)
    units = []
    for (unit, is_assigned), own in keys.items():
        known_by = {"membership": scope.staging.memberships.get(unit)}
        if is_assigned:
            known_by = {"attribute": registry.attribute(unit, "unit", dialect.quote(unit))}
        units.append(known_by | {"analysis_keys": ", ".join(map(str, own))})
    phases = []
    for analysis in designed:
        starts = [starts_us for starts_us, _ in analysis.phases] or [analysis.starts_us]
        spans = enumerate(zip(starts, [*starts[1:], NEVER], strict=True))
        phases += [(analysis.key, phase_key, *span) for phase_key, span in spans]
    kinds = dict.fromkeys(["analysis_key", "phase_key"], "int")
    return {
        "units": units,
        "phases": dialect.values(kinds | {"starts_us": "integer", "ends_us": "integer"}, phases),
        "has_phases": any(analysis.phases for analysis in designed),
        "columns": [column.name for column in (UNIT, PHASE, CUT)],
    }
