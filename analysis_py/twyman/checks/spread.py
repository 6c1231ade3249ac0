"""How far the lift differs between groups, such as segments or another experiment's variants."""

from collections.abc import Sequence
from typing import NamedTuple

from twyman.checks.families import contrast_status
from twyman.checks.rows import Reading
from twyman.checks.wording import change, p_is
from twyman.stats.contrasts import LEAST_ACTIVE_USERS, Contrast, has_log_lift, heterogeneity
from twyman.stats.effect import Effect
from twyman.stats.errors import NotEstimable


class Spread(NamedTuple):
    """The lifts of some named groups, and the test that they are equal."""

    names: list[str]
    contrast: Contrast

    @classmethod
    def of(cls, groups: Sequence[tuple[str, Effect]]) -> "Spread":
        usable = [(name, effect) for name, effect in groups if has_log_lift(effect)]
        if len(usable) < 2:
            least = LEAST_ACTIVE_USERS
            message = f"under two groups have a lift and {least} active users in each variant"
            raise NotEstimable("insufficient_data", message)
        return cls([name for name, _ in usable], heterogeneity([effect for _, effect in usable]))

    @property
    def p_value(self) -> float:
        return self.contrast.p_value

    def reading(self, opening: str, advice: str, is_significant: bool) -> Reading:
        """`opening` names the lift, and `advice` follows only a significant difference."""
        ranked = sorted(zip(self.contrast.lifts, self.names, strict=True))
        (low, low_name), (high, high_name) = ranked[0], ranked[-1]
        message = (
            f"{opening} runs from {change(low)} for {low_name} to {change(high)} for {high_name} "
            f"({p_is(self.p_value)})."
        )
        if is_significant:
            message += f" {advice}"
        status = contrast_status(self.contrast, is_significant)
        return Reading(status, message, self.contrast.statistic)
