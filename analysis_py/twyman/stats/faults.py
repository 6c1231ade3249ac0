"""How well a fault of each kind and size explains some counts.

Counts end in the axes (variant, 2), and can be added up. A fault's `gains` replace those two by
(direction, size): the log likelihood ratio against no fault.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from twyman.stats.moments import Moments

_LOG_ODDS = np.geomspace(0.002, 8, 32)
_EXCESS_RATES = np.geomspace(0.0005, 1, 30)


class Fault(Protocol):
    def gains(self, counts: np.ndarray) -> np.ndarray: ...


class Imbalance:
    """Of users, observed and expected. A direction is the variant that lacks some.

    With over two variants, later directions are the variant that has too many.
    """

    @staticmethod
    def counts(users: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Both end in the axes (day, variant), so the planned split may change by the day."""
        return np.stack([users, users.sum(axis=-1, keepdims=True) * shares], axis=-1)

    def gains(self, counts: np.ndarray) -> np.ndarray:
        observed, expected = counts[..., :1], counts[..., 1:]
        users = observed.sum(axis=-2, keepdims=True)
        share = np.minimum(expected / np.maximum(users, 1), 1)
        shifts = [-_LOG_ODDS] if counts.shape[-2] == 2 else [-_LOG_ODDS, _LOG_ODDS]
        gains = [observed * shift - users * np.log1p(share * np.expm1(shift)) for shift in shifts]
        return np.concatenate(gains, axis=-2)


@dataclass(frozen=True)
class ExcessLoss:
    """Of two variants' events, lost and at risk. A direction is the one that loses more.

    The other's rate stands for what it would have lost anyway, among those users on those days.
    """

    dispersions: np.ndarray  # by direction: the gap's variance, over Poisson's for that variant

    @classmethod
    def among(cls, arms: Sequence[Moments], users: Sequence[int]) -> Self:
        """From the moments of each user's events lost and at risk, since loss clusters by user.

        In phases or clusters, the moments are those of fewer users than there are.
        """
        lost, at_risk = np.transpose([n * arm.mean for n, arm in zip(users, arms, strict=True)])
        rates = lost / at_risk
        slopes = np.column_stack([np.ones(2), -rates])
        squares = sum(
            slope @ arm.cross @ slope * (n / arm.users) ** 2
            for slope, arm, n in zip(slopes, arms, users, strict=True)
        )
        others_noise = at_risk / at_risk[::-1] * rates[::-1] / rates.max()
        return cls(max(squares / lost.sum(), 1) * (1 + others_noise))

    def gains(self, counts: np.ndarray) -> np.ndarray:
        lost, at_risk = counts[..., :1], counts[..., 1:]
        # Half a loss keeps the rate above zero.
        usual = ((lost + 0.5) / np.maximum(at_risk, 1))[..., ::-1, :]
        gains = lost * np.log1p(_EXCESS_RATES / usual) - at_risk * _EXCESS_RATES
        return gains / self.dispersions[:, None]
