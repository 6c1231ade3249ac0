"""What an analysis's estimates and checks need to have summarised."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

from twyman.plan.clock import DAY
from twyman.plan.estimands import USER_STEPS, Estimand, MetricPlan, Series
from twyman.plan.model import Analysis, Plan
from twyman.plan.shapes import Amount, Shape
from twyman.plan.variables import Commonest, Percentile, Population, Variable, nonzero, parts_of

# Larger groups waste products of unrelated metrics, and smaller ones waste calls.
_GROUP_SIZE = 48
_SHARED_BY_CURVE = (0.25, 0.75)  # pre-period counts that serve the levels near them


class Group(NamedTuple):
    """Variables whose moments are taken together. The first `cubed` are outcomes."""

    population: Population
    variables: list[Variable]
    cubed: int


class Groups(list[Group]):
    def __init__(self, groups: list[Group]) -> None:
        super().__init__(groups)
        self._positions = [{v: n for n, v in enumerate(group.variables)} for group in groups]
        self._found: dict[tuple[Any, ...], tuple[int, list[int]]] = {}

    def find(
        self, variables: Sequence[Variable], population: Population, cubed: int = 0
    ) -> tuple[int, list[int]]:
        """The first group that has them all, the first `cubed` as outcomes, and their positions."""
        key = population, cubed, *variables
        if (found := self._found.get(key)) is None:
            found = self._found[key] = next(
                (number, [known[variable] for variable in variables])
                for number, (group, known) in enumerate(zip(self, self._positions, strict=True))
                if group.population == population
                and all(variable in known for variable in variables)
                and all(known[variable] < group.cubed for variable in variables[:cubed])
            )
        return found


class Levels(NamedTuple):
    """The levels at which a series's rows are counted, after exposure and before it."""

    during: list[float]
    before: list[float]
    features: dict[float, list[int]]  # by level, which of the pre-period's counts predict it


class Request:
    def __init__(self, plan: Plan, analysis: Analysis) -> None:
        self.analysis = analysis
        self.pre_period_us = round(plan.definitions.settings.pre_period_days * DAY)
        is_adjusted = analysis.stage != "full"
        self._has_long_history = is_adjusted and plan.definitions.settings.long_history_days > 0
        self._time_left = analysis.time_left(plan.as_of_us) if analysis.is_timed else None
        self._long_features: dict[Any, list[Variable]] = {}
        metrics = [plan.metrics[name] for name in analysis.roles]
        watched = [metric for metric in metrics if metric.name in analysis.watched]
        self.groups = _grouped(list(_needs(plan, self, metrics)), analysis.mean_features)

        self.series: dict[Series, list[float]] = defaultdict(list)
        for metric in metrics:
            if metric.series and analysis.needs_histograms(metric):
                self.series[metric.series] += filter(None, [metric.deciding.level])

        is_drawn = analysis.is_timed and analysis.starts_us < plan.as_of_us and bool(watched)
        until_us = min(plan.as_of_us, analysis.complete_us)
        self.days = plan.calendar.span(analysis.starts_us, until_us) if is_drawn else range(0)
        last_day = plan.calendar.day_of(min(until_us, analysis.ends_us) - 1)
        self.days_open = last_day + 1 - self.days.start
        self.day_ends_us = [plan.calendar.start_of(day + 1) for day in self.days]
        outcomes = [
            (m.population, e.outcomes)
            for m in watched
            for e in m.estimands
            if e.outcomes and e.metric == m.name
        ]
        self.daily_groups = _grouped([Group(*need, len(need[1])) for need in outcomes], [])
        self.daily_series = list({m.series: 0 for m in watched if m.series and m.deciding.level})

        self.primary = next((m for m in watched if analysis.roles[m.name] == "primary"), None)
        is_mean = self.primary and self.primary.deciding.outcomes
        self.neighbours = _neighbours(plan, analysis) if is_mean else {}

        self._levels: dict[tuple[Series, bool], Levels] = {}
        self._list_variables()

    def for_trial_caps(self, metrics: Iterable[MetricPlan]) -> "Request":
        """One that asks for nothing else."""
        only = copy(self)
        only.groups = _grouped(list(map(_trial_cap, metrics)), [])
        only.series, only.neighbours, only.days = {}, {}, range(0)
        only._list_variables()
        return only

    def _list_variables(self) -> None:
        self.variables = [variable for group in self.groups for variable in group.variables]
        self.variables += self.analysis.quantile_features if any(self.series.values()) else []
        self.variables += [x for s, own in self.series.items() if own for x in self.long_steps(s)]
        self.percentiles = set(parts_of(self.variables, Percentile))
        self.commonest = set(parts_of(self.variables, Commonest))
        self.needs_first_look = any(
            [self.percentiles, self.commonest, self.series, self.neighbours]
        )

    def long_features(self, estimand: Estimand) -> list[Variable]:
        """What the long history adds to the features of a mean or a ratio."""
        shape, how = key = estimand.shape, estimand.aggregation
        if estimand.level or not (self._has_long_history and shape.has_history):
            return []
        if key not in self._long_features:
            self._long_features[key] = shape.long_features(how, self._time_left_for(shape))
        return self._long_features[key]

    def long_steps(self, series: Series) -> list[Variable]:
        """What it adds to those of a quantile."""
        if not (self._has_long_history and series.shape.has_history):
            return []
        return series.long_features(self._time_left_for(series.shape))

    def _time_left_for(self, shape: Shape) -> Variable | None:
        """A window gives every user the same time."""
        return None if shape.has_window else self._time_left

    def levels(self, series: Series, with_curve: bool) -> Levels:
        """A user's one earlier value becomes a step at each percentile. For rows, counts beat
        shares, because heavy users dominate the variance."""
        if (series, with_curve) not in self._levels:
            own = sorted(set(self.series[series]))
            during = sorted({*own, *(series.curve if with_curve and own else ())})
            if not (own and series.shape.has_history):
                levels = Levels(during, [], {level: [] for level in during})
            elif series.is_of_rows:
                near = {p: min([*own, *_SHARED_BY_CURVE], key=lambda q: abs(q - p)) for p in during}
                before = sorted(set(near.values()))
                rows, had_rows = len(before), len(before) + 1
                features = {p: [before.index(near[p]), rows, had_rows] for p in during}
                levels = Levels(during, before, features)
            else:
                steps = [len(USER_STEPS) + 1, *range(len(USER_STEPS))]
                levels = Levels(during, list(USER_STEPS), dict.fromkeys(during, steps))
            self._levels[series, with_curve] = levels
        return self._levels[series, with_curve]


def loss_variables(plan: Plan, kind: str) -> list[Variable]:
    """Events lost and at risk, and whether the user has any of each."""
    counts = [Amount(total).value() for total in plan.loss[kind]]
    return counts + [Amount(total, is_flag=True).value() for total in plan.loss[kind]]


def _needs(plan: Plan, request: Request, metrics: list[MetricPlan]) -> Iterator[Group]:
    """Sets of variables that some estimate or check reads together."""
    analysis = request.analysis
    yield Group(None, [analysis.days_observed(plan.as_of_us)], 0)
    for covariate in analysis.covariates:
        if covariate.is_current:
            yield Group(None, covariate.features(as_steps=False), 0)
    if slots := analysis.slots:
        yield Group(None, slots.times, 0)
    for metric in metrics:
        estimands = [*metric.estimands, *(e.uncapped for e in metric.estimands if e.uncapped)]
        outcomes = [v for estimand in estimands for v in estimand.outcomes]
        others = [
            v for estimand in estimands for v in (*estimand.features, estimand.contributors) if v
        ]
        others += [v for estimand in estimands for v in request.long_features(estimand)]
        parts = [part for part in (metric.numerator, metric.denominator) if part]
        others += [*parts, *map(nonzero, [*metric.deciding.outcomes[:1], *parts[1:]])]
        yield Group(metric.population, [*outcomes, *others], len(outcomes))
    if not analysis.is_comparison:
        return
    for metric in metrics:
        if metric.trial_cap and metric.name not in analysis.without_trial_cap:
            yield _trial_cap(metric)
        if slots and (outcomes := metric.deciding.outcomes):
            others = [nonzero(outcomes[-1]), *slots.after(analysis.variants)]
            yield Group(None, [*outcomes, *others], len(outcomes))
        if metric.name in analysis.watched and metric.before_steps:
            yield Group(metric.population, metric.before_steps, 0)
        if metric.name in analysis.watched and (halves := metric.early_and_late):
            active = map(nonzero, halves[:: len(halves) // 2])
            yield Group(plan.novelty_population(analysis, metric), [*halves, *active], 0)
    for kind in plan.loss:
        yield Group(None, loss_variables(plan, kind), 0)


def _trial_cap(metric: MetricPlan) -> Group:
    return Group(metric.population, metric.trial_cap, len(metric.trial_cap) - 1)


def _grouped(needs: Sequence[Group], covariates: list[Variable]) -> Groups:
    """Packs needs of one population together. Groups with outcomes also get the covariates."""
    packs: list[tuple[Population, dict[Variable, bool]]] = []
    latest: dict[Population, dict[Variable, bool]] = {}
    for population, variables, cubed in needs:
        pack = latest.get(population)
        if pack is None or len(pack.keys() | variables) > _GROUP_SIZE:
            pack = latest[population] = {}
            packs.append((population, pack))
        for position, variable in enumerate(variables):
            pack[variable] = pack.get(variable, False) or position < cubed
    groups = []
    for population, pack in packs:
        outcomes = [variable for variable, is_outcome in pack.items() if is_outcome]
        variables = [*outcomes, *pack, *(covariates if outcomes else [])]
        groups.append(Group(population, list(dict.fromkeys(variables)), len(outcomes)))
    return Groups(groups)


def _neighbours(plan: Plan, analysis: Analysis) -> dict[int, tuple[str, list[str]]]:
    """By key, the name and variants of each concurrent experiment, in its latest stage."""
    begun = {
        other.experiment_id: other
        for other in plan.analyses
        if other.is_comparison and other.starts_us < plan.as_of_us
    }
    return {
        other.key: (name, other.variants)
        for name, other in begun.items()
        if name != analysis.experiment_id
        and other.starts_us < analysis.ends_us
        and analysis.starts_us < other.ends_us
    }
