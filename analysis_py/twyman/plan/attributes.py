"""Asks the marts for the columns behind segments and covariates."""

from twyman.definitions.experiment import MetricSegment, Segment
from twyman.definitions.settings import MAX_SEGMENT_VALUES
from twyman.errors import InputError
from twyman.plan.metrics import MetricPlanner
from twyman.plan.traits import MISSING, Covariate, Grouping
from twyman.sources.schema import find_column


class AttributePlanner:
    def __init__(self, metrics: MetricPlanner) -> None:
        self.metrics = metrics
        self.scope, self.registry = metrics.amounts.scope, metrics.amounts.registry
        self.dialect = self.scope.dialect
        self._counted: set[str] = set()

    def segment(self, segment: Segment, place: str) -> Grouping:
        if isinstance(segment, MetricSegment):
            edges = tuple(sorted(set(segment.edges)))
            shape = self.metrics.shape(segment.metric)
            lasting = {table.name for table in self.registry.tables if not table.borrows}
            if segment.period == "before" and {a.total.table for a in shape.amounts} - lasting:
                raise InputError(
                    f"{place}: '{segment.metric}' reads a dimension table, which has no "
                    "pre-period. Add `period: during`."
                )
            return Grouping(None, shape, segment.period, edges)
        names = [segment] if isinstance(segment, str) else segment
        label = " || ' x ' || ".join(self._label(name, place) for name in names)
        self._require_few_values(label, names, place)
        return Grouping(self.registry.attribute(" x ".join(names), "label", label))

    def covariate(self, name: str, place: str) -> Covariate:
        _, family = self.scope.column("assignments", name, place)
        is_current = self._is_borrowed(name)
        if family in ("text", "label"):
            column = self.registry.attribute(name, "label", self._label(name, place))
            return Covariate(column, "category", name, is_current)
        number = self.dialect.cast(self.scope.number("assignments", name, place), "number")
        column = self.registry.attribute(name, "value", number)
        return Covariate(column, "boolean" if family == "boolean" else "number", name, is_current)

    def _is_borrowed(self, name: str) -> bool:
        column = find_column(name, self.scope.staging.types["assignments"])
        return column in self.scope.staging.dimensions.borrowed["assignments"]

    def _label(self, name: str, place: str) -> str:
        column, family = self.scope.column("assignments", name, place)
        text = self.dialect.cast(column, "text")
        if family in ("float", "decimal"):
            whole = self.dialect.cast(self.dialect.cast(column, "integer"), "text")
            is_whole = f"abs({column}) < 1e15 and {column} = floor({column})"
            text = f"case when {is_whole} then {whole} else {text} end"
        return f"coalesce({text}, '{MISSING}')"

    def _require_few_values(self, label: str, names: list[str], place: str) -> None:
        if label in self._counted:
            return
        self._counted.add(label)
        staging, name = self.scope.staging, " x ".join(names)
        source = staging.assignments.sql
        for join in staging.dimensions.joins["assignments"] * any(map(self._is_borrowed, names)):
            columns = ", ".join(f"{slot} as {column}" for column, slot in join["columns"].items())
            source = (
                f"select * from ({source}) as own left join (select user_id, {columns} "
                f"from ({staging.facts.sql}) as t where source_name = {join['source']}) as lent "
                "using (user_id)"
            )
        query = f"select count(distinct {label}) as counted from ({source}) as t"
        values = self.scope.warehouse.read(query)["counted"][0].as_py()
        if values > MAX_SEGMENT_VALUES:
            raise InputError(
                f"{place}: '{name}' has {values:,} values, past the limit of "
                f"{MAX_SEGMENT_VALUES}. Group them with {{sql: ...}} under the source's columns."
            )
