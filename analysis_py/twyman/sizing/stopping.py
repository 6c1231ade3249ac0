"""How long an experiment that may stop early should be expected to take."""

import math
from collections.abc import Callable
from typing import NamedTuple

from twyman.stats.spending import Rule


class Lengths(NamedTuple):
    without_effect: float
    at_mde: float
    power: float

    def explain(self) -> str:
        return (
            f"That is the longest. Stopping early, expect {self.without_effect:.0f} days if "
            f"nothing changes, and {self.at_mde:.0f} if the change is just that large."
        )


def planned_rule(
    alpha: float, power: float, variants: int, min_days: float, days: float, pace: int = 1
) -> Rule:
    """In units of the change worth detecting."""
    return Rule.of(alpha, power, variants, 1.0, min(min_days, days), days)._replace(pace=pace)


def expected_lengths(rule: Rule, information_on: Callable[[float], float]) -> Lengths:
    days = range(math.ceil(rule.first_day), math.ceil(rule.days) + 1)
    looks = [(day, information_on(day)) for day in days]
    return Lengths(rule.expected(looks, 0.0)[0], *rule.expected(looks, 1.0))
