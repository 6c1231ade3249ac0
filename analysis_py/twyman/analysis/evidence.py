"""Everything known about one analysis: what checks, decisions and result rows all read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from twyman.analysis.aggregates import Aggregates
from twyman.analysis.balance import balance_p_values, without_unbalanced
from twyman.analysis.cohorts import Cohort, cohorts_of
from twyman.analysis.comparisons import Comparison, compare
from twyman.analysis.nights import counts_on
from twyman.definitions.settings import Settings
from twyman.plan.estimands import MetricPlan
from twyman.plan.model import Analysis, Plan
from twyman.plan.stops import as_stopped
from twyman.plan.variables import Population, Variable, nonzero
from twyman.stats.effect import Effect
from twyman.stats.power import detectable_effect
from twyman.stats.sequential import Tuning, sequential_p_value, sequential_z, single_look_level
from twyman.summaries.fold import Feed, summarise
from twyman.summaries.replay import replay
from twyman.summaries.requests import Request


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    analysis: Analysis
    aggregates: Aggregates
    cohorts: list[Cohort]
    is_replanned: bool = False  # its length or its test was changed with the data in sight
    first_tuning: Tuning | None = None  # a sequence is tuned before any data are seen
    balance: dict[str, float] = field(default_factory=dict)  # p-values, by covariate
    earlier_looks: Sequence["Evidence"] = ()  # at which it may have stopped
    passing_score: float | None = None  # a guardrail's critical value, under a stopping rule

    @property
    def settings(self) -> Settings:
        return self.plan.definitions.settings

    @property
    def everyone(self) -> Cohort:
        return self.cohorts[0]

    @property
    def has_started(self) -> bool:
        return self.analysis.starts_us < self.plan.as_of_us

    @property
    def is_complete(self) -> bool:
        return self.analysis.is_complete(self.plan.as_of_us)

    @property
    def is_sequential(self) -> bool:
        """Whether only the confidence sequence is valid, and not a single look."""
        return self.is_replanned or not (self.is_complete and self.analysis.has_fixed_end)

    @property
    def final_alpha(self) -> float:
        """The level of one look that is as strict as the test that will decide."""
        alpha = self.settings.alpha
        return alpha if self.analysis.has_fixed_end else single_look_level(alpha)

    @property
    def may_stop_early(self) -> bool:
        """A plan that was changed with the data in sight has no rule to keep to."""
        return self.analysis.experiment.early_stopping is not None and not self.is_replanned

    @property
    def elapsed_days(self) -> float:
        return self.analysis.elapsed_days(self.plan.as_of_us)

    @cached_property
    def progress(self) -> float:
        """The confidence sequences' clock, over its planned final value."""
        experiment, planned_users = self.analysis.experiment, self.analysis.experiment.planned_users
        planned_days = None if self.analysis.is_open_ended else self.analysis.planned_days
        days, mde = self.first_tuning or Tuning.of(planned_days, experiment.mde)
        progress = self.elapsed_days / days
        if planned_users and self.analysis.is_timed:
            user_days = sum(self.everyone.totals(self.analysis.days_observed(self.plan.as_of_us)))
            progress = user_days / (planned_users * (days + 1) / 2)
        return max(progress, self._progress_towards(mde) if mde else 0, 1e-9)

    def _progress_towards(self, mde: float) -> float:
        """The primary lift's information, over what one look needs. The effect plays no part."""
        effects = [c.effect for c in self.headlines.values() if c.role == "primary"]
        errors = [e.std_error / abs(e.control_value) for e in effects if e and e.control_value]
        seen = detectable_effect(max(errors, default=0), self.settings.alpha, self.settings.power)
        return (mde / seen) ** 2 if seen > 0 else 0.0

    @cached_property
    def comparisons(self) -> list[Comparison]:
        metrics = [self.plan.metrics[name] for name in self.analysis.roles]
        return [
            comparison
            for cohort in self.cohorts
            for metric in metrics
            for estimand in metric.estimands
            for comparison in compare(self.analysis, metric, estimand, cohort)
        ]

    @cached_property
    def headlines(self) -> dict[tuple[str, str], Comparison]:
        """The deciding overall comparison, by metric and variant."""
        return {(c.metric.name, c.variant): c for c in self.comparisons if c.is_headline}

    def assigned_users(self, column: str = "users") -> int:
        """A total of `twyman_enrolment_counts`, which also has those who never triggered."""
        counts = self.aggregates.group("enrolment_counts", analysis_key=self.analysis.key)
        return int(counts[column].sum()) if counts else 0

    def active_users(self, cohort: Cohort, variable: Variable, population: Population) -> list[int]:
        """In each arm, the independent users for whom the variable is not zero."""
        active = [round(total) for total in cohort.totals(nonzero(variable), population)]
        return cohort.independent(active, population)

    def measured_users(self, metric: MetricPlan) -> list[int]:
        """In each whole arm, the users who inform the metric: not those with a zero denominator."""
        if metric.denominator:
            return self.active_users(self.everyone, metric.denominator, metric.population)
        return self.everyone.independent(self.everyone.users(metric.population), metric.population)

    def sequential_z(self, alpha: float | None = None) -> float:
        return sequential_z(self.progress, alpha or self.settings.alpha)

    def sequential_p_value(self, effect: Effect) -> float:
        return sequential_p_value(effect.z_score, self.progress, self.settings.alpha)

    def valid_p_value(self, effect: Effect) -> float:
        """The p-value that may be acted on today: sequential until the experiment is complete."""
        return self.sequential_p_value(effect) if self.is_sequential else effect.p_value


def gather(
    plan: Plan, analyses: Sequence[Analysis], aggregates: Aggregates, feed: Feed
) -> list[Evidence]:
    """An analysis with a covariate that cannot be used is summarised again without it."""
    found = _summarised(plan, analyses, aggregates, feed)
    balances = {e.analysis.key: balance_p_values(e.analysis, e.everyone) for e in found}
    changed = [kept for a in analyses if (kept := without_unbalanced(a, balances[a.key])) is not a]
    latest = {e.analysis.key: e for e in found + _summarised(plan, changed, aggregates, feed)}
    return [replace(evidence, balance=balances[key]) for key, evidence in latest.items()]


def _summarised(
    plan: Plan, analyses: Sequence[Analysis], aggregates: Aggregates, feed: Feed
) -> list[Evidence]:
    plans = {analysis.key: as_stopped(plan, analysis) for analysis in analyses}
    requests = [Request(plans[analysis.key], analysis) for analysis in analyses]
    summaries = summarise(requests, feed)
    looks: dict[int, list[Evidence]] = defaultdict(list)
    for night, found in replay(plan, analyses, feed):
        cohorts = cohorts_of(night.request, found)
        look = Evidence(night.plan, night.request.analysis, counts_on(night, aggregates), cohorts)
        looks[night.source.key].append(look)
    return [
        Evidence(
            plans[analysis.key],
            analysis,
            aggregates,
            cohorts_of(request, summaries[analysis.key]),
            earlier_looks=looks[analysis.key],
        )
        for analysis, request in zip(analyses, requests, strict=True)
    ]
