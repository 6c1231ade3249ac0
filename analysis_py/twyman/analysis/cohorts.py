"""A cohort is everyone in an analysis, or one segment value, with one arm per variant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from twyman.plan.estimands import Series
from twyman.plan.variables import Population, Variable
from twyman.stats.bins import NO_VALUES
from twyman.stats.histogram import Histogram
from twyman.stats.moments import Moments
from twyman.stats.quantiles import QuantileArm
from twyman.summaries.fold import Summaries
from twyman.summaries.looks import Distribution
from twyman.summaries.requests import Request
from twyman.summaries.users import EVERYONE, CohortKey


@dataclass(frozen=True)
class Cohort:
    key: CohortKey
    arms: Sequence[int]  # the variants' keys
    request: Request
    summaries: Summaries

    @property
    def segment(self) -> str:
        return self.key[0]

    @property
    def segment_value(self) -> str:
        return self.key[1]

    @property
    def is_everyone(self) -> bool:
        return self.key == EVERYONE

    def users(self, population: Population = None) -> list[int]:
        return [arm.users for arm in self._group([], population)[0]]

    def totals(self, variable: Variable, population: Population = None) -> list[float]:
        """The variable's sum in each arm."""
        arms, (position,) = self._group([variable], population)
        return [arm.users * float(arm.mean[position]) for arm in arms]

    def moments(
        self, variables: Sequence[Variable], population: Population = None, cubed: int = 0
    ) -> list[Moments]:
        """Each arm's, of variables that were requested together."""
        arms, positions = self._group(variables, population, cubed)
        return [arm.select(positions, cubed) for arm in arms]

    def extremes(self, variable: Variable, population: Population) -> list[list[float]]:
        """The least and the most in each whole variant, whatever the cohort."""
        arms, (position,) = replace(self, key=EVERYONE)._group([variable], population)
        return [
            [0.0, 0.0] if a.extremes is None else a.extremes[:, position].tolist() for a in arms
        ]

    def histograms(self, series: Series) -> list[Histogram]:
        found = (self.summaries.get(Distribution.of(series, self.key, arm)) for arm in self.arms)
        return [histogram or NO_VALUES.histogram() for histogram in found]

    def quantile_arms(
        self, series: Series, level: float, covariates: int = 0, with_long: bool = False
    ) -> list[QuantileArm]:
        """With the series's pre-period, and that many of the analysis's quantile features."""
        levels = self.request.levels(series, self.is_everyone)
        own = len(levels.before) + 2 if levels.before else 0
        features = [*levels.features[level], *range(own, own + covariates)]
        first_long = own + len(self.request.analysis.quantile_features)
        size = first_long + len(self.request.long_steps(series))
        if with_long:
            # A user's pre-period has so many steps that a small experiment would get no further.
            at = len(features) if series.is_of_rows else 0
            features[at:at] = range(first_long, size)
        position, thresholds = levels.during.index(level), len(levels.during)
        nobody = Moments.empty(thresholds + 2 + size)
        counts = (
            self.summaries.get(("counts", series, self.key, arm), nobody) for arm in self.arms
        )
        return [
            QuantileArm.at(position, thresholds, histogram, moments, features)
            for histogram, moments in zip(self.histograms(series), counts, strict=True)
        ]

    def _group(
        self, variables: Sequence[Variable], population: Population, cubed: int = 0
    ) -> tuple[list[Moments], list[int]]:
        number, positions = self.request.groups.find(variables, population, cubed)
        found = [self.summaries.get(("moments", number, self.key, arm)) for arm in self.arms]
        size = len(self.request.groups[number].variables)
        return [moments or Moments.empty(size) for moments in found], positions


def cohorts_of(request: Request, summaries: Summaries) -> list[Cohort]:
    """Everyone comes first, even if there is no one."""
    segments = list(request.analysis.segments)
    keys = {name[2] for name in summaries if name[0] == "moments"} - {EVERYONE}
    ordered = [EVERYONE, *sorted(keys, key=lambda key: (segments.index(key[0]), key[1]))]
    arms = range(len(request.analysis.variants))
    return [Cohort(key, arms, request, summaries) for key in ordered]
