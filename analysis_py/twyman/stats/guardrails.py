"""Non-inferiority: is the harm surely within its margin, or surely past it?"""

from typing import Literal

from twyman.stats.effect import Interval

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
