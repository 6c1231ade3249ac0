"""How often do 95% intervals hold the truth, and how much variance does adjustment remove?"""

import zlib
from collections import defaultdict

import numpy as np

from testbed.calibration.designs import Design, udemy_arrays, udemy_truth
from testbed.calibration.estimators import (
    estimator,
    fully_weighted_effect,
    quantile_regression_effect,
)
from twyman import quantile_effect
from twyman.stats.effect import Interval
from twyman.stats.published import published_quantile_effect

Row = dict[str, float | None]


def seeded(name: str, seed: int) -> np.random.Generator:
    """A stream of its own for each study, so that adding one changes no other."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def measure(design: Design, runs: int, seed: int = 0) -> Row:
    """Coverages and variance reductions, in percent. Quantiles go through the fold's bins."""
    rng, (control, variant) = seeded(design.name, seed), design.truth
    truth = variant - control
    hits, effects = defaultdict(list), defaultdict(list)
    for _ in range(runs):
        sample = design.draw(rng)
        estimate = estimator(sample, design.p, binned=True)
        plain, adjusted = estimate(adjust=False), estimate()
        for name, effect in (("plain", plain), ("adjusted", adjusted)):
            effects[name].append(effect.effect)
            hits[name].append(_covers(effect.interval(), truth))
            if lifts := effect.lift_interval():
                hits[f"{name} lift"].append(_covers(lifts, truth / control))
        if design.p is None:
            hits["uncorrected"].append(abs(plain.effect - truth) <= 1.96 * plain.std_error)
        else:
            effects["fully weighted"].append(fully_weighted_effect(sample, design.p))

    row: Row = {name: 100 * float(np.mean(values)) for name, values in hits.items()}
    for name in effects.keys() - {"plain"}:
        row[f"{name} reduction"] = _reduction(effects[name], effects["plain"])
    return row


def udemy_comparison(runs: int, seed: int = 0) -> dict[str, Row]:
    """Design P's p25 under four estimators: bias, variance reduction and coverage, in percent."""
    rng, (control, variant) = seeded("udemy", seed), udemy_truth(0.25)
    truth = variant - control
    hits, effects = defaultdict(list), defaultdict(list)
    for _ in range(runs):
        y, arm, x = udemy_arrays(rng)
        plain, ours = quantile_effect(y, arm, 0.25), quantile_effect(y, arm, 0.25, x)
        published = published_quantile_effect(y, arm == 1, 0.25, [x])
        for name, effect, interval in (
            ("Plain", plain.effect, Interval(plain.ci_low, plain.ci_high)),
            ("Published", published.effect, published.interval()),
            ("Quantile regression", quantile_regression_effect(y, arm, x, 0.25), None),
            ("Twyman", ours.effect, Interval(ours.ci_low, ours.ci_high)),
        ):
            effects[name].append(effect)
            if interval:
                hits[name].append(_covers(interval, truth))
    return {
        name: {
            "bias": 100 * float(np.mean(values) / truth - 1),
            "bias error": 100 * float(np.std(values) / np.sqrt(runs) / truth),
            "reduction": _reduction(values, effects["Plain"]),
            "coverage": 100 * float(np.mean(hits[name])) if name in hits else None,
        }
        for name, values in effects.items()
    }


def _covers(interval: Interval, truth: float) -> bool:
    """With room for rounding, since an end can be the very tie that is true."""
    return interval.low - 1e-9 <= truth <= interval.high + 1e-9


def _reduction(estimates: list[float], plain: list[float]) -> float | None:
    """None inside a large tie, where estimates vary only by the width of a bin."""
    spread = np.var(plain)
    return 100 * float(1 - np.var(estimates) / spread) if spread > 1e-8 else None
