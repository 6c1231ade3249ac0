"""Chance to win and expected loss, from a normal approximation to the lift's posterior."""

import math
from typing import NamedTuple

from scipy.special import ndtr

from twyman.stats.effect import Effect
from twyman.stats.guardrails import Better


class Prior(NamedTuple):
    """A normal belief about the lift, such as Prior(0, 0.05) for "within about 10%"."""

    mean: float
    std: float


class Posterior(NamedTuple):
    """`expected_loss` is the relative harm expected from shipping, with gains counted as zero.

    It is None where the lift is undefined or has no usable standard error.
    """

    chance_to_win: float
    expected_loss: float | None


def posterior(effect: Effect, better: Better = "higher", prior: Prior | None = None) -> Posterior:
    """Works on the log-lift where there is one, with the prior moved to that scale.

    Without a prior, or a lift to put it on, the chance to win mirrors the one-sided p-value.
    """
    if prior is not None and not (prior.std > 0 and prior.mean > -1):
        raise ValueError("a prior needs a positive std and a mean above -1")
    sign = 1 if better == "higher" else -1
    chance = float(ndtr(sign * effect.z_score))
    is_log = effect.log_lift is not None
    mean = effect.log_lift if is_log else effect.lift
    std = effect.log_lift_std_error if is_log else effect.lift_std_error
    if mean is None or std is None or not 0 < std < math.inf:
        return Posterior(chance, None)

    if prior is not None:
        if is_log:
            prior = Prior(math.log1p(prior.mean), prior.std / (1 + prior.mean))
        trust = prior.std**2 / (prior.std**2 + std**2)
        mean, std = trust * mean + (1 - trust) * prior.mean, std * math.sqrt(trust)
        chance = float(ndtr(sign * mean / std))

    score = mean / std
    losing = float(ndtr(-sign * score))
    if not is_log:
        density = math.exp(-score * score / 2) / math.sqrt(2 * math.pi)
        return Posterior(chance, max(std * density - sign * mean * losing, 0.0))
    log_growth = mean + std * std / 2
    if log_growth > 700:
        return Posterior(chance, None)
    ratio_when_losing = math.exp(log_growth) * float(ndtr(-sign * (score + std)))
    return Posterior(chance, max(sign * (losing - ratio_when_losing), 0.0))
