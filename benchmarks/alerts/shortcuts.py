"""Evidence that estimates only what the checks ask for, which is ten times as quick."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from twyman.analysis.cohorts import Cohort
from twyman.analysis.comparisons import Comparison, compare
from twyman.analysis.evidence import Evidence
from twyman.plan.model import Estimand, MetricPlan


class LogLift(NamedTuple):
    """All that the heterogeneity check reads of a segment's plain effect."""

    log_lift: float
    log_lift_std_error: float


@dataclass
class LazyComparison:
    evidence: Evidence
    metric: MetricPlan
    estimand: Estimand
    cohort: Cohort
    variant_key = 1
    variant = "treatment"

    @property
    def role(self) -> str:
        is_own = self.estimand.metric == self.metric.name
        return self.evidence.analysis.roles[self.metric.name] if is_own else "secondary"

    @property
    def is_headline(self) -> bool:
        return self.estimand.decides and self.cohort.is_everyone

    @cached_property
    def _real(self) -> Comparison:
        plan, analysis = self.evidence.plan, self.evidence.analysis
        return compare(plan, analysis, self.metric, self.estimand, self.cohort)[0]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class QuickEvidence(Evidence):
    @cached_property
    def comparisons(self) -> list[Any]:
        metrics = [self.plan.metrics[name] for name in self.analysis.roles]
        found = [LazyComparison(self, m, e, self.everyone) for m in metrics for e in m.estimands]
        sums = np.array([[arm.sums for arm in cohort.arms] for cohort in self.cohorts[1:]])
        for metric in metrics:
            lifts = self._log_lifts(sums, metric.deciding.outcomes)
            for cohort, lift in zip(self.cohorts[1:], lifts, strict=True):
                found.append(LazyComparison(self, metric, metric.deciding, cohort))
                vars(found[-1]).update(plain_effect=lift, effect=None)
        return found

    def _log_lifts(self, sums: np.ndarray, outcomes: list[str]) -> list[LogLift | None]:
        """The delta method, for all segments at once. The sums are of uncentred values."""

        def total(*factors: str) -> np.ndarray:
            return sums[..., self.everyone.terms.position(None, *factors)]

        users, y, d = total(), outcomes[:1], outcomes[1:]
        with np.errstate(all="ignore"):
            squares = total(*y, *y) / total(*y) ** 2 + total(*d, *d) / total(*d) ** 2
            variances = (squares - 2 * total(*y, *d) / total(*y) / total(*d)) * users / (users - 1)
            lifts = np.diff(np.log(total(*y) / total(*d)))[:, 0]
            errors = np.sqrt(variances.sum(axis=1))
        return [
            LogLift(lift, error) if np.isfinite(lift + error) else None
            for lift, error in zip(lifts.tolist(), errors.tolist(), strict=True)
        ]
