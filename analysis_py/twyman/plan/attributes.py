"""Segments and covariates: what is known of a user apart from the outcome."""

from twyman.definitions.experiment import MetricSegment, Segment
from twyman.definitions.settings import MAX_SEGMENT_VALUES
from twyman.errors import InputError
from twyman.plan.metrics import MetricPlanner
from twyman.plan.registry import Registry, indicator
from twyman.plan.scope import Scope
from twyman.stats.features import STEP_LEVELS

# A categorical covariate's commonest values each get a feature; the rest share one level.
CATEGORY_LEVELS = 12
MISSING = "'(missing)'"


class AttributePlanner:
    def __init__(self, scope: Scope, metrics: MetricPlanner) -> None:
        self.scope = scope
        self.metrics = metrics
        self.registry: Registry = metrics.registry
        self.dialect = scope.dialect
        self._counted: set[str] = set()

    def segment(self, segment: Segment, place: str) -> int:
        if isinstance(segment, MetricSegment):
            return self.registry.segment(self._metric_groups(segment))
        names = [segment] if isinstance(segment, str) else segment
        label = " || ' x ' || ".join(self._label(name, place) for name in names)
        self._require_few_values(label, " x ".join(names), place)
        return self.registry.segment(self.registry.attribute(label))

    def covariate(self, name: str, place: str, *, as_steps: bool) -> list[str]:
        """Its features. Quantiles take a number as steps, which suit any shape of dependence."""
        column, family = self.scope.column("assignments", name, place)
        if family in ("text", "label"):
            attribute = self.registry.attribute(self._label(name, place))
            if attribute not in self.registry.categories:
                self.registry.categories.append(attribute)
            ranks = range(1, CATEGORY_LEVELS + 1)
            return [self.registry.variable(indicator(f"{attribute}_rank = {n}")) for n in ranks]
        number = self.dialect.cast(self.scope.number("assignments", name, place), "number")
        attribute = self.registry.attribute(number)
        if as_steps and family != "boolean":
            return self.registry.steps(attribute, STEP_LEVELS)
        features = f"coalesce({attribute}, 0)", indicator(f"{attribute} is not null")
        return [self.registry.variable(sql) for sql in features]

    def _label(self, name: str, place: str) -> str:
        column, family = self.scope.column("assignments", name, place)
        text = self.dialect.cast(column, "text")
        if family in ("float", "decimal"):
            whole = self.dialect.cast(self.dialect.cast(column, "integer"), "text")
            is_whole = f"abs({column}) < 1e15 and {column} = floor({column})"
            text = f"case when {is_whole} then {whole} else {text} end"
        return f"coalesce({text}, {MISSING})"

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

    def _metric_groups(self, segment: MetricSegment) -> str:
        shape = self.metrics.shape(segment.metric)
        value = shape.user_value(segment.period)
        if shape.kind == "total":
            value = shape.amounts[0].value(segment.period)
        edges = sorted(set(segment.edges))
        labels = [f"under {edges[0]:.15g}"]
        labels += [
            f"{low:.15g} to under {high:.15g}" for low, high in zip(edges, edges[1:], strict=False)
        ]
        groups = " ".join(
            f"when {value} < {self.dialect.number(edge)} then '{label}'"
            for edge, label in zip(edges, labels, strict=True)
        )
        return (
            f"case when {value} is null then {MISSING} {groups} else '{edges[-1]:.15g} or more' end"
        )
