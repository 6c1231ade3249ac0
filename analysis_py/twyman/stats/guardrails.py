"""Non-inferiority: is the harm surely within its margin, or surely past it?"""

from typing import Literal

from twyman.stats.effect import Effect, Interval

Better = Literal["higher", "lower"]
Verdict = Literal["pass", "fail", "inconclusive"]


def harm(interval: Interval, better: Better) -> Interval:
    """The interval turned so that positive is worse."""
    return Interval(*interval) if better == "lower" else Interval(-interval[1], -interval[0])


def interval_verdict(interval: Interval, margin: float, better: Better) -> Verdict:
    """Judge an interval for variant minus control against a margin on the same scale."""
    least, most = harm(interval, better)
    if least > margin:
        return "fail"
    return "pass" if most < margin or most <= 0 else "inconclusive"


def guardrail_verdict(
    effect: Effect, margin: float, better: Better, z: float, *, relative: bool = True
) -> Verdict:
    """Judge an effect at a critical value: `critical_z(0.1)` once, `sequential_z` when watching.

    Any share of zero is zero, so with control at zero any significant harm fails.
    """
    if not relative:
        return interval_verdict(effect.interval(z=z), margin, better)
    lift = effect.lift_interval(z=z)
    if lift is None:
        return interval_verdict(effect.interval(z=z), 0.0, better)
    return interval_verdict(lift, margin, better)
