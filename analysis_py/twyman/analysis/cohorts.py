"""A cohort is everyone in an analysis, or one segment value, with one arm per variant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from twyman.plan.estimands import Series
from twyman.plan.variables import Population, Variable
from twyman.stats.bins import NO_VALUES
from twyman.stats.histogram import Histogram
from twyman.stats.moments import Moments, Sampling
from twyman.stats.phases import Cells, combined, counted, described
from twyman.stats.quantiles import QuantileArm
from twyman.summaries.fold import Summaries
from twyman.summaries.looks import Distribution
from twyman.summaries.requests import Groups, Request
from twyman.summaries.users import EVERYONE, CohortKey

# A switchback's fixed effects are known to matter, and its slots are few.
_SLOTS = Sampling(units_per_feature=10)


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
        return [arm.users for arm in self.of_users([], population)]

    def units(self, population: Population = None) -> list[int]:
        """How many were randomised to each arm."""
        if not self.request.analysis.design_columns:
            return self.users(population)
        return [sum(c.units.count for c in arm.values()) for arm in counted(self.cells(population))]

    def units_in(self, phase: int) -> list[int]:
        if not self.request.analysis.design_columns:
            return self.users()
        return [arm[phase].units.count if phase in arm else 0 for arm in self.cells()]

    def independent(self, counts: Sequence[int], population: Population = None) -> list[int]:
        """What those numbers of each arm's users are worth at most, since units are few."""
        if not self.request.analysis.experiment.cluster:
            return list(counts)
        arms = self.moments([], population)
        return [min(count, arm.users) for count, arm in zip(counts, arms, strict=True)]

    def cells(self, population: Population = None) -> list[Cells]:
        """With phases or units, each arm's users and units in every phase."""
        return [arm.select([]) if arm else Cells() for arm in self._group([], population)[0]]

    def totals(self, variable: Variable, population: Population = None) -> list[float]:
        """The variable's sum in each arm."""
        return [arm.users * float(arm.mean[0]) for arm in self.of_users([variable], population)]

    def moments(
        self, variables: Sequence[Variable], population: Population = None, cubed: int = 0
    ) -> list[Moments]:
        """Each arm's for estimates and tests, of variables that were requested together."""
        return self.estimating(*self._group(variables, population, cubed), cubed, cubed == 2)

    def of_users(self, variables: Sequence[Variable], population: Population) -> list[Moments]:
        """Each arm's as they are, whatever the design."""
        return self.describing(*self._group(variables, population))

    def estimating(
        self, found: Sequence[Any], positions: Sequence[int], cubed: int, is_ratio: bool
    ) -> list[Moments]:
        """Some variables of each arm's summary, if it has one, allowing for the design."""
        if self.request.analysis.design_columns:
            return combined(_selected(found, positions, cubed), len(positions), is_ratio)
        arms = [a.select(positions, cubed) if a else Moments.empty(len(positions)) for a in found]
        return (
            [a.sampled(_SLOTS) for a in arms]
            if self.request.analysis.experiment.switchback
            else arms
        )

    def describing(self, found: Sequence[Any], positions: Sequence[int]) -> list[Moments]:
        if self.request.analysis.design_columns:
            return [described(a, len(positions)) for a in counted(_selected(found, positions, 0))]
        return self.estimating(found, positions, 0, False)

    def extremes(self, variable: Variable, population: Population) -> list[list[float]]:
        """The least and the most in each whole variant, whatever the cohort."""
        arms = replace(self, key=EVERYONE).of_users([variable], population)
        return [[0.0, 0.0] if a.extremes is None else a.extremes[:, 0].tolist() for a in arms]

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
        found = [self.summaries.get(("counts", series, self.key, arm)) for arm in self.arms]
        chosen = [position, thresholds, *(thresholds + 2 + feature for feature in features)]
        with_data = (round(a.users * a.mean[0]) for a in self.describing(found, [thresholds + 1]))
        counts = self.estimating(found, chosen, 0, is_ratio=True)
        return list(map(QuantileArm, self.histograms(series), counts, with_data))

    def add_moments(self, groups: Groups, found: Summaries) -> None:
        """Takes in those of a later fold, for this cohort and the analysis's others."""
        known = len(self.request.groups)
        self.request.groups = Groups([*self.request.groups, *groups])
        for name in (name for name in found if name[0] == "moments"):
            self.summaries["moments", known + name[1], *name[2:]] = found[name]

    def _group(
        self, variables: Sequence[Variable], population: Population, cubed: int = 0
    ) -> tuple[list[Any], list[int]]:
        number, positions = self.request.groups.find(variables, population, cubed)
        keys = (("moments", number, self.key, arm) for arm in self.arms)
        return list(map(self.summaries.get, keys)), positions


def _selected(found: Sequence[Cells | None], positions: Sequence[int], cubed: int) -> list[Cells]:
    return [(arm or Cells()).select(positions, cubed) for arm in found]


def cohorts_of(request: Request, summaries: Summaries) -> list[Cohort]:
    """Everyone comes first, even if there is no one."""
    segments = list(request.analysis.segments)
    keys = {name[2] for name in summaries if name[0] == "moments"} - {EVERYONE}
    ordered = [EVERYONE, *sorted(keys, key=lambda key: (segments.index(key[0]), key[1]))]
    arms = range(len(request.analysis.variants))
    return [Cohort(key, arms, request, summaries) for key in ordered]
