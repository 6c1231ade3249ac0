"""Compares each variant with control, for one kind of result row in one cohort."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from twyman.analysis.cohorts import Cohort
from twyman.plan.estimands import Estimand, MetricPlan
from twyman.plan.model import Analysis
from twyman.stats.effect import Effect
from twyman.stats.errors import NotEstimable
from twyman.stats.means import mean_effect
from twyman.stats.quantiles import quantile_effect

Outcome = Effect | NotEstimable


@dataclass(frozen=True)
class Comparison:
    metric: MetricPlan
    estimand: Estimand
    cohort: Cohort
    variant_key: int
    variant: str
    role: str
    users: tuple[int, int]  # who contribute, in control and in the variant
    estimate: Callable[..., Effect]  # of `treated` and `adjust`; called only when needed

    @cached_property
    def adjusted(self) -> Outcome:
        return attempt(partial(self.estimate, treated=self.variant_key))

    @cached_property
    def plain(self) -> Outcome:
        known = vars(self).get("adjusted")
        if isinstance(known, Effect) and not known.kept_features:
            return known
        return attempt(partial(self.estimate, treated=self.variant_key, adjust=False))

    @cached_property
    def uncapped(self) -> Outcome | None:
        if (estimand := self.estimand.uncapped) is None:
            return None
        estimate, _ = _estimator(self.cohort.request.analysis, self.metric, estimand, self.cohort)
        return attempt(partial(estimate, treated=self.variant_key))

    @property
    def effect(self) -> Effect | None:
        """The variance-reduced estimate, if there is one."""
        return self.adjusted if isinstance(self.adjusted, Effect) else None

    @property
    def plain_effect(self) -> Effect | None:
        return self.plain if isinstance(self.plain, Effect) else None

    @property
    def is_headline(self) -> bool:
        """The one row of a metric and variant that decisions read."""
        return self.estimand.decides and self.cohort.is_everyone


def attempt(estimate: Callable[[], Effect]) -> Outcome:
    try:
        return estimate()
    except NotEstimable as reason:
        return reason.with_traceback(None)


def is_one_row_per_user(estimand: Estimand, cohort: Cohort) -> bool:
    """Whether the denominator is 0 or 1, which makes the estimate a mean over some users."""
    if estimand.contributors is None:
        return False
    return all(
        most <= 1 for _, most in cohort.extremes(estimand.outcomes[1], estimand.shape.population)
    )


def _estimator(
    analysis: Analysis, metric: MetricPlan, estimand: Estimand, cohort: Cohort
) -> tuple[Callable[..., Effect], list[int]]:
    """A function of `treated` and `adjust`, and the users who contribute in each arm."""
    if estimand.level and metric.series:
        arms = cohort.quantile_arms(metric.series, estimand.level, len(analysis.quantile_features))
        return partial(quantile_effect, arms, estimand.level), [arm.users_with_data for arm in arms]

    variables = [*estimand.outcomes, *estimand.features, *analysis.mean_features]
    moments = cohort.moments(variables, metric.population, cubed=len(estimand.outcomes))
    users = cohort.users(metric.population)
    if estimand.contributors:
        users = [round(total) for total in cohort.totals(estimand.contributors, metric.population)]
    options = {
        "ratio": len(estimand.outcomes) == 2,
        "binary_denominator": is_one_row_per_user(estimand, cohort),
    }
    return partial(mean_effect, moments, **options), users


def compare(
    analysis: Analysis, metric: MetricPlan, estimand: Estimand, cohort: Cohort
) -> list[Comparison]:
    estimate, users = _estimator(analysis, metric, estimand, cohort)
    role = analysis.roles[metric.name] if estimand.metric == metric.name else "secondary"
    return [
        Comparison(metric, estimand, cohort, key, variant, role, (users[0], users[key]), estimate)
        for key, variant in enumerate(analysis.variants[1:], 1)
    ]
