"""The evidence of lost events that the logs allow, best first."""

from twyman.definitions.settings import Settings
from twyman.plan.clock import MINUTE
from twyman.plan.registry import Registry, RowTable
from twyman.plan.scope import Scope
from twyman.plan.variables import Total, Window

_NAMES_ITS_PAGE = "(is_click or is_purchase) and page_key is not null"


def plan_loss(settings: Settings, scope: Scope, registry: Registry) -> dict[str, list[Total]]:
    """By kind of evidence, each user's events lost and events at risk."""
    return {
        evidence: [
            registry.total(evidence, role, *measure, Window())
            for role, measure in zip(("lost", "at_risk"), measures, strict=True)
        ]
        for evidence, measures in _evidence(settings, scope, registry).items()
    }


def _evidence(
    settings: Settings, scope: Scope, registry: Registry
) -> dict[str, list[tuple[RowTable, str, str]]]:
    """For each kind, the table, value and condition of the events lost, and of those at risk."""
    logged, text = scope.staging.events.columns, scope.dialect.text
    tables: dict[str, RowTable] = {}
    if "sequence_number" in logged:
        tables["sequence gaps"] = registry.table("streams", "streams")
    for pair in settings.paired_events:
        key, _ = scope.column("observations", pair.key, "settings.paired_events.key")
        tables[f"{pair.server} events without their {pair.client}"] = registry.table(
            pair.server,
            "paired",
            relation=scope.relation("observations", key),
            server=text(pair.server),
            client=text(pair.client),
            key=key,
            lateness_us=round(pair.lateness_minutes * MINUTE),
        )
    if tables or "page_view_id" not in logged:
        return {
            name: [(table, "lost", "true"), (table, "at_risk", "true")]
            for name, table in tables.items()
        }
    observations = registry.table("observations", "plain", relation=scope.relation("observations"))
    measures = [
        (registry.table("orphans", "orphans"), "lost", "true"),
        (observations, "1", _NAMES_ITS_PAGE),
    ]
    return {"events whose page view never arrived": measures}
