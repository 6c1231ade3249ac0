"""Does one arm lose more of its events than the other?"""

from typing import NamedTuple

from twyman.stats.counts import Finding, binomial_p_value
from twyman.stats.errors import NotEstimable
from twyman.stats.means import mean_effect
from twyman.stats.moments import Moments

LEAST_USERS = 100


class LossArm(NamedTuple):
    """`moments` is of per-user (events lost, events at risk); the counts are of users with any."""

    moments: Moments
    users_at_risk: int
    lossy_users: int

    @property
    def loss_rate(self) -> float:
        return float(self.moments.mean[0] / self.moments.mean[1])


def telemetry_loss(control: LossArm, variant: LossArm) -> Finding:
    """The variant's loss rate minus control's, and its p-value. Raises `NotEstimable`."""
    if min(control.users_at_risk, variant.users_at_risk) < LEAST_USERS:
        message = f"a variant has under {LEAST_USERS} users whose loss could be seen"
        raise NotEstimable("insufficient_data", message)
    gap = variant.loss_rate - control.loss_rate
    if min(control.lossy_users, variant.lossy_users) >= LEAST_USERS:
        try:
            return Finding(gap, mean_effect([control.moments, variant.moments], ratio=True).p_value)
        except NotEstimable as error:
            if error.status != "zero_variance":
                raise
            # Everyone in an arm loses the same share, as when a kind of event never arrives.
            return Finding(gap, 1.0 if abs(gap) < 1e-9 else 0.0)

    # Rare loss is too skewed for the ratio test. It may strike per user or per event, so the
    # lossy users' split has to be surprising under both.
    lossy = control.lossy_users + variant.lossy_users
    users = [arm.users_at_risk for arm in (control, variant)]
    events = [arm.moments.users * arm.moments.mean[1] for arm in (control, variant)]
    shares = users[1] / sum(users), events[1] / sum(events)
    return Finding(gap, max(binomial_p_value(variant.lossy_users, lossy, s) for s in shares))
