"""Compares each variant with control, for one kind of result row in one cohort."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from twyman.analysis.cohorts import Cohort
from twyman.plan.estimands import Estimand, MetricPlan
from twyman.plan.model import Analysis
from twyman.stats.effect import Effect
from twyman.stats.errors import NotEstimable
from twyman.stats.means import mean_effect
from twyman.stats.quantiles import quantile_effect

Outcome = Effect | NotEstimable


class Estimator(NamedTuple):
    estimate: Callable[..., Effect]  # given `treated`, and perhaps `adjust`
    users: list[int]  # who contribute, in each arm
    # For a quantile, the share of rows under it, whose standard error is the steadier.
    share: Callable[..., Effect] | None = None


@dataclass(frozen=True)
class Comparison:
    metric: MetricPlan
    estimand: Estimand
    cohort: Cohort
    variant_key: int
    variant: str
    role: str
    users: tuple[int, int]  # who contribute, in control and in the variant
    estimators: list[Estimator]  # called only when needed

    @property
    def independent_users(self) -> list[int]:
        """What `users` are worth, in a test that counts them."""
        pair = replace(self.cohort, arms=[0, self.variant_key])
        return pair.independent(self.users, self.metric.population)

    @cached_property
    def adjusted(self) -> Outcome:
        return _most_precise(self.estimators, self.variant_key)

    @property
    def by_pre_period(self) -> Outcome:
        """Adjusted, but without the long history and the time left."""
        return _most_precise(self.estimators[:1], self.variant_key)

    @cached_property
    def plain(self) -> Outcome:
        known = vars(self).get("adjusted")
        if isinstance(known, Effect) and not known.kept_features:
            return known
        return attempt(partial(self.estimators[0].estimate, treated=self.variant_key, adjust=False))

    @cached_property
    def uncapped(self) -> Outcome | None:
        if (estimand := self.estimand.uncapped) is None:
            return None
        return _most_precise(_estimators(self.metric, estimand, self.cohort), self.variant_key)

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


def _failed(**_: object) -> Effect:
    raise NotEstimable("metric_error", "its SQL failed")


def _estimator(
    metric: MetricPlan, estimand: Estimand, cohort: Cohort, with_long: bool
) -> Estimator:
    analysis = cohort.request.analysis
    if metric.error:
        return Estimator(_failed, [0] * len(analysis.variants))
    if estimand.level and metric.series:
        covariates = len(analysis.quantile_features)
        arms = cohort.quantile_arms(metric.series, estimand.level, covariates, with_long)
        return Estimator(
            partial(quantile_effect, arms, estimand.level),
            [arm.users_with_data for arm in arms],
            partial(mean_effect, [arm.moments for arm in arms], ratio=True),
        )

    variables = [*estimand.outcomes, *estimand.features, *analysis.mean_features]
    variables += cohort.request.long_features(estimand) if with_long else []
    moments = cohort.moments(variables, metric.population, cubed=len(estimand.outcomes))
    users = cohort.users(metric.population)
    if estimand.contributors:
        users = [round(total) for total in cohort.totals(estimand.contributors, metric.population)]
    options = {
        "ratio": len(estimand.outcomes) == 2,
        "binary_denominator": is_one_row_per_user(estimand, cohort),
    }
    return Estimator(partial(mean_effect, moments, **options), users)


def _estimators(metric: MetricPlan, estimand: Estimand, cohort: Cohort) -> list[Estimator]:
    """With the pre-period, and then with any long history as well."""
    request, series = cohort.request, estimand.level and metric.series
    has_long = request.long_steps(series) if series else request.long_features(estimand)
    return [
        _estimator(metric, estimand, cohort, w) for w in ((False, True) if has_long else [False])
    ]


def _most_precise(estimators: list[Estimator], treated: int) -> Outcome:
    """The long history is used only where it helps. One extreme past can make it do harm."""
    if len(estimators) == 1:
        return attempt(partial(estimators[0].estimate, treated=treated))
    trials = [attempt(partial(e.share or e.estimate, treated=treated)) for e in estimators]
    errors = [trial.std_error if isinstance(trial, Effect) else math.inf for trial in trials]
    best = errors.index(min(errors)) if errors[0] < math.inf else 0
    chosen = estimators[best]
    return attempt(partial(chosen.estimate, treated=treated)) if chosen.share else trials[best]


def compare(
    analysis: Analysis, metric: MetricPlan, estimand: Estimand, cohort: Cohort
) -> list[Comparison]:
    estimators = _estimators(metric, estimand, cohort)
    users = estimators[0].users
    role = analysis.roles[metric.name] if estimand.metric == metric.name else "secondary"
    return [
        Comparison(metric, estimand, cohort, key, variant, role, (users[0], users[key]), estimators)
        for key, variant in enumerate(analysis.variants[1:], 1)
    ]
