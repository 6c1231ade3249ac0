"""The histograms and per-user counts that quantiles need."""

from collections.abc import Sequence

from twyman.plan.model import Series, Term
from twyman.plan.registry import Registry, moment_terms
from twyman.plan.shapes import Shape
from twyman.stats.features import STEP_LEVELS

# Each level costs a count per row, so rows get a sparser curve than users do.
ROW_CURVE = [0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99]
_SHARED_BY_CURVE = [0.25, 0.75]  # pre-period counts that serve the levels near them
_USER_STEPS = [*STEP_LEVELS, 0.05, 0.99]
USER_CURVE = sorted(_USER_STEPS)


def count_variables(series: Series, level: float) -> list[str]:
    """The per-user counts behind a quantile: (c, m), then the pre-period's features.

    A user's one earlier value becomes a step at each percentile. For rows, counts beat shares,
    because heavy users dominate the variance.
    """
    slot = series.levels.index(level) + 1
    nearest = min([*series.metric_levels, *_SHARED_BY_CURVE], key=lambda p: abs(p - level))
    steps = [nearest] if series.rows else _USER_STEPS
    features = [f"below_before_{series.levels.index(step) + 1}" for step in steps]
    features = [*features, "rows_before", "had_rows"] if series.rows else ["had_rows", *features]
    return [f"below_{slot}", "rows_during", *features]


class SeriesPlanner:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.series: list[Series] = []
        self.terms: dict[Term, None] = {}
        self.features: dict[str, None] = {}

    def of_rows(self, shape: Shape) -> Series:
        """The values that an average pools. An assignment has one row per user."""
        values = shape.amounts[0]
        if values.rows is None:
            return self.of_users(shape, 1.0)
        magnitude = shape.variable(values.value())
        return self._find(rows=values.rows, population=shape.population, magnitude=magnitude)

    def of_users(self, shape: Shape, scale: float) -> Series:
        times = "" if scale == 1 else f" * {self.registry.dialect.number(scale)}"
        value = shape.variable(shape.user_value() + times)
        return self._find(
            user_value=value,
            user_value_before=self.registry.variable(shape.user_value("before")),
            population=shape.population,
            magnitude=value,
        )

    def add_level(self, series: Series, level: float) -> None:
        series.metric_levels = sorted({*series.metric_levels, level})
        series.curve_levels = ROW_CURVE if series.rows else USER_CURVE
        series.levels = sorted({*series.metric_levels, *series.curve_levels})

    def need_counts(self, series: Series, features: Sequence[str]) -> None:
        """Call once every level is added, since adding one renumbers them."""
        self.features.update(dict.fromkeys(features))
        self.terms[Term(None, ("has_rows",))] = None
        for level in series.levels:
            variables = [*count_variables(series, level), *features]
            self.terms.update(dict.fromkeys(moment_terms(None, variables)))

    def _find(self, **fields: object) -> Series:
        for series in self.series:
            if all(getattr(series, name) == value for name, value in fields.items()):
                return series
        self.series.append(Series.model_validate({"key": len(self.series) + 1, **fields}))
        return self.series[-1]
