"""A plan from two rates, for a team without history. Loads nothing heavy."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from twyman.stats.power import detectable_rate, rate_variance, variant_sizes

if TYPE_CHECKING:  # it loads SciPy
    from twyman.stats.spending import Rule


@dataclass(frozen=True)
class RatePlan:
    baseline: float
    target: float
    weights: tuple[float, ...]
    design_effect: float
    alpha: float
    power: float
    daily_events: float | None  # that carry the metric, over all variants
    min_weeks: int
    max_weeks: int
    min_days: float = 0  # before an early stop; 0 if it cannot stop early

    @property
    def sizes(self) -> tuple[int, ...]:
        """Events in each variant, at the most."""
        if not self.min_days:
            return self._single_look_sizes
        days = sum(self._single_look_sizes) / self.daily_events if self.daily_events else 0
        inflation = self._rule(days * self._rule(days).inflation or 4 * self.min_days).inflation
        return tuple(math.ceil(size * inflation) for size in self._single_look_sizes)

    def _rule(self, days: float) -> "Rule":
        from twyman.sizing.stopping import planned_rule

        weeks = max(math.ceil(days / 7), self.min_weeks)
        return planned_rule(self.alpha, self.power, len(self.weights), self.min_days, 7 * weeks)

    def _stopping(self, days: float) -> list[str]:
        from twyman.sizing.stopping import expected_lengths

        rule = self._rule(days)
        return [expected_lengths(rule, lambda day: rule.drift**2 * day / days).explain()]

    @property
    def _single_look_sizes(self) -> tuple[int, ...]:
        variances = (
            rate_variance(rate, self.design_effect) for rate in (self.baseline, self.target)
        )
        return variant_sizes(
            self.target - self.baseline,
            *variances,
            weights=self.weights,
            alpha=self.alpha,
            power=self.power,
        )

    def explain(self) -> list[str]:
        sizes = self.sizes
        each = (
            f"{sizes[0]:,} per variant"
            if len(set(sizes)) == 1
            else " and ".join(f"{n:,}" for n in sizes)
        )
        lines = [
            f"To tell {_percent(self.target)} from {_percent(self.baseline)} takes {each} "
            f"({sum(sizes):,} events in all), at alpha {self.alpha:g} and {self.power:.0%} power."
        ]
        if self.daily_events:
            lines += self._duration(self.daily_events)
        if self.design_effect == 1:
            lines.append(
                "This treats events as independent, but users are randomised, and one user's "
                "events are alike, so you will need more. Pass --design-effect, or plan from your "
                "history with --metric."
            )
        else:
            lines.append(
                f"A design effect of {self.design_effect:g} allows for clustering by user."
            )
        return lines

    def _duration(self, daily_events: float) -> list[str]:
        days = sum(self.sizes) / daily_events
        weeks = max(math.ceil(days / 7), self.min_weeks)
        shown = f"{days:.1f}" if days < 20 else f"{days:.0f}"
        taken = f"At {daily_events:,.6g} such events a day that takes {shown} days"
        if weeks <= max(self.max_weeks, self.min_weeks):
            advice = f"{taken}, so run for {weeks_in_words(weeks)} ({7 * weeks} days)."
            return [advice, *(self._stopping(days) if self.min_days else [])]
        reachable = detectable_rate(
            self.baseline,
            7 * self.min_weeks * daily_events,
            higher=self.target > self.baseline,
            design_effect=self.design_effect,
            weights=self.weights,
            alpha=self.alpha,
            power=self.power,
        )
        change = "no change at all"
        if reachable is not None:
            change = f"a change from {_percent(self.baseline)} to {reachable:.1%}"
        return [
            f"{taken}. This is not feasible: the limit is {weeks_in_words(self.max_weeks)}.",
            f"In {weeks_in_words(self.min_weeks)} you could detect {change}.",
        ]


def weeks_in_words(weeks: int) -> str:
    return {1: "one week", 2: "two weeks"}.get(weeks, f"{weeks} weeks")


def _percent(rate: float) -> str:
    return f"{100 * rate:.6g}%"
