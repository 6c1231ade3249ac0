"""The evidence of lost events that the logs allow, best first."""

from twyman.definitions.settings import Settings
from twyman.plan.clock import MINUTE
from twyman.plan.model import RowTable, Window
from twyman.plan.registry import Registry, indicator
from twyman.plan.scope import Scope

_NAMES_ITS_PAGE = "(is_click or is_purchase) and page_key is not null"


def plan_loss(settings: Settings, scope: Scope, registry: Registry) -> dict[str, list[str]]:
    """By kind of evidence, the variables (lost, at risk, lost any, had any at risk)."""
    loss = {}
    for evidence, measures in _evidence(settings, scope, registry).items():
        totals = [
            registry.total(registry.rows(table, value, where, Window())).name
            for table, value, where in measures
        ]
        counts = [registry.variable(f"coalesce({total}, 0)") for total in totals]
        flags = [registry.variable(indicator(f"{total} > 0")) for total in totals]
        registry.need_moments(None, counts)
        registry.need_sums(None, flags)
        loss[evidence] = counts + flags
    return loss


def _evidence(
    settings: Settings, scope: Scope, registry: Registry
) -> dict[str, list[tuple[RowTable, str, str]]]:
    """For each kind, the table, value and condition of the events lost, and of those at risk."""
    logged, text = scope.staging.events.columns, scope.dialect.text
    tables: dict[str, RowTable] = {}
    if "sequence_number" in logged:
        tables["sequence gaps"] = registry.table("streams")
    for pair in settings.paired_events:
        key, _ = scope.column("observations", pair.key, "settings.paired_events.key")
        tables[f"{pair.server} events without their {pair.client}"] = registry.table(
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
    observations = registry.table("plain", relation=scope.relation("observations"))
    measures = [(registry.table("orphans"), "lost", "true"), (observations, "1", _NAMES_ITS_PAGE)]
    return {"events whose page view never arrived": measures}
