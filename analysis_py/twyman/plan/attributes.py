"""Asks the marts for the columns behind segments and covariates."""

from twyman.definitions.experiment import MetricSegment, Segment
from twyman.definitions.settings import MAX_SEGMENT_VALUES
from twyman.errors import InputError
from twyman.plan.metrics import MetricPlanner
from twyman.plan.traits import MISSING, Covariate, Grouping


class AttributePlanner:
    def __init__(self, metrics: MetricPlanner) -> None:
        self.metrics = metrics
        self.scope, self.registry = metrics.amounts.scope, metrics.amounts.registry
        self.dialect = self.scope.dialect
        self._counted: set[str] = set()

    def segment(self, segment: Segment, place: str) -> Grouping:
        if isinstance(segment, MetricSegment):
            edges = tuple(sorted(set(segment.edges)))
            return Grouping(None, self.metrics.shape(segment.metric), segment.period, edges)
        names = [segment] if isinstance(segment, str) else segment
        label = " || ' x ' || ".join(self._label(name, place) for name in names)
        self._require_few_values(label, " x ".join(names), place)
        return Grouping(self.registry.attribute(" x ".join(names), "label", label))

    def covariate(self, name: str, place: str) -> Covariate:
        _, family = self.scope.column("assignments", name, place)
        if family in ("text", "label"):
            label = self._label(name, place)
            return Covariate(self.registry.attribute(name, "label", label), "category")
        number = self.dialect.cast(self.scope.number("assignments", name, place), "number")
        column = self.registry.attribute(name, "value", number)
        return Covariate(column, "boolean" if family == "boolean" else "number")

    def _label(self, name: str, place: str) -> str:
        column, family = self.scope.column("assignments", name, place)
        text = self.dialect.cast(column, "text")
        if family in ("float", "decimal"):
            whole = self.dialect.cast(self.dialect.cast(column, "integer"), "text")
            is_whole = f"abs({column}) < 1e15 and {column} = floor({column})"
            text = f"case when {is_whole} then {whole} else {text} end"
        return f"coalesce({text}, '{MISSING}')"

    def _require_few_values(self, label: str, name: str, place: str) -> None:
        if label in self._counted:
            return
        self._counted.add(label)
        source = self.scope.staging.assignments.sql
        query = f"select count(distinct {label}) as counted from ({source}) as t"
        values = self.scope.warehouse.read(query)["counted"][0].as_py()
        if values > MAX_SEGMENT_VALUES:
            raise InputError(
                f"{place}: '{name}' has {values:,} values, past the limit of "
                f"{MAX_SEGMENT_VALUES}. Group them with {{sql: ...}} under the source's columns."
            )
