"""The path of each variant's primary metric between the boundaries for stopping early."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from twyman.analysis.comparisons import Comparison, attempt
from twyman.analysis.evidence import Evidence
from twyman.plan.stopping import has_converted, night_before_us, pace_of
from twyman.stats.effect import Effect, Interval
from twyman.stats.spending import Gate, Look, Rule, passing_scores, turnover
from twyman.stats.stagewise import Stagewise
from twyman.stats.wald import Wald

# Two looks are then all but independent, and a year of such steps still fits a float.
_MOST_TURNOVER = 5.0


class Step(NamedTuple):
    look: Evidence
    primary: Comparison
    gate: Gate

    @property
    def score(self) -> float:
        """Positive is better. NaN without an estimate, which crosses nothing."""
        effect = self.primary.effect
        return direction(self.primary) * effect.z_score if effect else math.nan

    @property
    def is_win(self) -> bool:
        return self.score >= self.gate.high

    @property
    def is_futile(self) -> bool:
        return self.score < self.gate.low


class Ending(NamedTuple):
    """The last look's estimate, allowing for the rule."""

    effect: Effect
    sign: int
    stagewise: Stagewise
    is_win: bool

    @classmethod
    def after(cls, passed: Sequence[Gate], step: Step) -> "Ending | None":
        if not (effect := step.primary.effect):
            return None
        stagewise = Stagewise(passed, step.gate, step.score)
        return cls(effect, direction(step.primary), stagewise, step.is_win)

    @property
    def point(self) -> tuple[float, float | None]:
        """The median-unbiased effect, and its lift."""
        return self._at(self.stagewise.median)

    def intervals(self, alpha: float) -> tuple[Interval, Interval | None]:
        """The effect's and the lift's."""
        low, high = map(self._at, self.stagewise.interval(alpha)[:: self.sign])
        lifts = None if low[1] is None or high[1] is None else Interval(low[1], high[1])
        return Interval(low[0], high[0]), lifts

    def _at(self, score: float) -> tuple[float, float | None]:
        """Through the estimator's own intervals, which allow for skew and for control's error."""
        distance = self.sign * (score - self.stagewise.score)
        if abs(distance) < 1e-6:
            return self.effect.effect, self.effect.lift
        lifts, end = self.effect.lift_interval(z=abs(distance)), int(distance > 0)
        return self.effect.interval(z=abs(distance))[end], lifts[end] if lifts else None


def steps_of(evidence: Evidence, variant: str) -> Iterator[Step]:
    """Lazily, since nothing after a stop is read."""
    experiment, looks = evidence.analysis.experiment, _looks(evidence)
    subject = experiment.primary or "", variant
    seen = (
        _seen(look.elapsed_days, look.headlines[subject], experiment.mde or 0)._replace(turnover=t)
        for look, t in zip(looks, _turnovers(evidence, subject), strict=False)
    )
    for look, gate in zip(looks, _rule(evidence).gates(seen), strict=True):
        yield Step(look, look.headlines[subject], gate)


def passing_score(evidence: Evidence, look: Evidence, metric: str, variant: str) -> float:
    """The critical value at which a guardrail may pass at that look."""
    at_us, days = look.plan.as_of_us, evidence.analysis.planned_days
    seen = [
        Look(each.elapsed_days / days, information(each.headlines[metric, variant]), turnover=t)
        for each, t in zip(_looks(evidence), _turnovers(evidence, (metric, variant)), strict=False)
        if each.plan.as_of_us <= at_us
    ]
    pace = pace_of(evidence.plan.metrics[metric])
    return list(passing_scores(seen, min(evidence.settings.alpha, 0.25), pace))[-1]


def information(comparison: Comparison) -> float:
    """In a unit that holds from look to look. Zero without an estimate."""
    if not (effect := comparison.effect):
        return 0.0
    if share := comparison.estimators[0].share:
        # A quantile's own error is rough, and ties can make it zero or infinite.
        below = attempt(partial(share, treated=comparison.variant_key))
        return below.std_error**-2 if isinstance(below, Effect) else 0.0
    # About the bare difference, it would fall as a count per user grows.
    return (_level(comparison, effect) / effect.std_error) ** 2


def _turnovers(evidence: Evidence, subject: tuple[str, str]) -> Iterator[float]:
    """By each earlier look, and then by the last day, which is taken to be like the one before."""
    so_far = step = 1.0
    for look in evidence.earlier_looks:
        c = look.headlines[subject]
        if flag := has_converted(c.metric):
            shares = []
            for population in (None, night_before_us(look.plan)):
                arms = c.cohort.of_users([flag], population)
                both = arms[0] + arms[c.variant_key]
                shares.append(1 - both.mean[0] * both.users / (both.users + 1))  # never zero
            step = min(turnover(*shares), _MOST_TURNOVER)
        yield (so_far := so_far * step)
    yield so_far * step


def _level(comparison: Comparison, effect: Effect) -> float:
    """Of both arms. Control's alone moves with the score, and would cost power."""
    return fmean([effect.control_value, effect.variant_value], comparison.users)


def _seen(day: float, comparison: Comparison, mde: float) -> Look:
    effect, known = comparison.effect, information(comparison)
    if not (effect and known):
        return Look(day, 0.0)
    level, treated = _level(comparison, effect), comparison.users[1] / sum(comparison.users)
    over_control = 1 + treated * mde * direction(comparison) * math.copysign(1, level)  # at `mde`
    # Among ties a quantile moves in jumps, so a score near zero says little against `mde`.
    if over_control <= 0 or not isinstance(effect.uncertainty, Wald):
        return Look(day, known, 0.0)
    return Look(day, known, (level / over_control / effect.std_error) ** 2 / known)


def direction(comparison: Comparison) -> int:
    return 1 if comparison.metric.definition.better == "higher" else -1


def _looks(evidence: Evidence) -> list[Evidence]:
    has_last = evidence.is_complete and evidence.analysis.has_fixed_end
    return [*evidence.earlier_looks, *([evidence] if has_last else [])]


def _rule(evidence: Evidence) -> Rule:
    experiment, settings = evidence.analysis.experiment, evidence.settings
    assert experiment.early_stopping and experiment.days and experiment.primary
    span = experiment.early_stopping.min_days, experiment.days
    rule = Rule.of(settings.alpha, settings.power, len(experiment.variants), experiment.mde, *span)
    return rule._replace(pace=pace_of(evidence.plan.metrics[experiment.primary]))
