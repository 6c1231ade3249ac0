"""A cohort is everyone in an analysis, or one segment value, with one arm per variant."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from twyman.analysis.aggregates import Aggregates, Terms
from twyman.plan.model import Analysis, Plan, Series
from twyman.plan.series import count_variables
from twyman.stats.histogram import Histogram
from twyman.stats.moments import Moments
from twyman.stats.quantiles import QuantileArm

EVERYONE = "all"


@dataclass(frozen=True)
class Arm:
    key: int | None  # None for a variant without users
    sums: np.ndarray
    centres: Mapping[str, float]  # of the whole variant: each variable's mean, min_ and max_


@dataclass(frozen=True)
class Cohort:
    segment: str
    segment_value: str
    arms: list[Arm]
    aggregates: Aggregates
    terms: Terms
    count_terms: Terms
    _histograms: dict[int, list[Histogram]] = field(default_factory=dict)

    @property
    def is_everyone(self) -> bool:
        return self.segment == EVERYONE

    def users(self, population: str | None = None) -> list[int]:
        return [round(arm.sums[self.terms.position(population)]) for arm in self.arms]

    def totals(self, variable: str, population: str | None = None) -> list[float]:
        """The variable's sum in each arm."""
        position = self.terms.position(population, variable)
        return [
            float(arm.sums[position]) + users * arm.centres.get(variable, 0.0)
            for arm, users in zip(self.arms, self.users(population), strict=True)
        ]

    def moments(
        self, variables: Sequence[str], population: str | None = None, cubed: int = 0
    ) -> list[Moments]:
        """Each arm's, of variables whose moments the plan asked for together."""
        return [
            self.terms.moments(
                arm.sums, population, variables, cubed, [arm.centres.get(v, 0.0) for v in variables]
            )
            for arm in self.arms
        ]

    def extremes(self, variable: str) -> list[tuple[float, float]]:
        """The least and the most in each whole variant, whatever the cohort."""
        return [
            (arm.centres.get(f"min_{variable}") or 0.0, arm.centres.get(f"max_{variable}") or 0.0)
            for arm in self.arms
        ]

    def histograms(self, series_key: int) -> list[Histogram]:
        if series_key not in self._histograms:
            self._histograms[series_key] = [self._histogram(arm, series_key) for arm in self.arms]
        return self._histograms[series_key]

    def quantile_arms(
        self, series: Series, level: float, features: Sequence[str] = ()
    ) -> list[QuantileArm]:
        variables = [*count_variables(series, level), *features]
        arms = []
        for arm, histogram in zip(self.arms, self.histograms(series.key), strict=True):
            rows = self.aggregates.group(
                "count_moments", arm_key=arm.key or 0, series_key=series.key
            )
            sums = rows["sums"].sum(axis=0) if rows else np.zeros(self.count_terms.size)
            with_data = round(sums[self.count_terms.position(None, "has_rows")])
            arms.append(
                QuantileArm(histogram, self.count_terms.moments(sums, None, variables), with_data)
            )
        return arms

    def _histogram(self, arm: Arm, series_key: int) -> Histogram:
        bins = self.aggregates.group(
            "histograms", histogram_key=arm.key or 0, series_key=series_key
        )
        if bins is None:
            return Histogram([], [], [], [])
        return Histogram(*(bins[name] for name in ("row_count", "lowest", "highest", "total")))


def read_cohorts(
    plan: Plan, analyses: Sequence[Analysis], aggregates: Aggregates
) -> dict[int, list[Cohort]]:
    """By analysis key. Everyone comes first, even if there is no one."""
    terms, count_terms = Terms(plan.sql.terms), Terms(plan.sql.series_terms)
    centres = {(row["analysis_key"], row["variant_key"]): row for row in aggregates.rows("centres")}
    found: dict[int, dict[tuple[int, str], dict[int, Arm]]] = defaultdict(
        lambda: {(0, EVERYONE): {}}
    )
    for row in aggregates.rows("moments"):
        arms = found[row["analysis_key"]].setdefault((row["segment_key"], row["segment_value"]), {})
        centre = centres[row["analysis_key"], row["variant_key"]]
        arms[row["variant_key"]] = Arm(row["arm_key"], np.array(row["sums"], dtype=float), centre)

    nobody = Arm(None, np.zeros(terms.size), {})
    return {
        analysis.key: [
            Cohort(
                analysis.segments[segment_key],
                value,
                [arms.get(key, nobody) for key in range(len(analysis.variants))],
                aggregates,
                terms,
                count_terms,
            )
            for (segment_key, value), arms in sorted(found[analysis.key].items())
        ]
        for analysis in analyses
    }
