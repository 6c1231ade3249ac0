"""Simulated experiments whose true values are known."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import optimize, special

from twyman.stats.features import linear_features, step_features

Random = np.random.Generator


@dataclass(frozen=True)
class Sample:
    """`arm` and `features` are per user; so is `y`, unless `owners` gives each row's user."""

    y: np.ndarray
    arm: np.ndarray
    features: list[np.ndarray] = field(default_factory=list)
    denominator: np.ndarray | None = None
    owners: np.ndarray | None = None
    is_double: bool = False


@dataclass(frozen=True)
class Design:
    """`truth` is arm 0's value and arm 1's. Without `p` the metric is a mean or a ratio."""

    name: str
    draw: Callable[[Random], Sample]
    truth: tuple[float, float]
    p: float | None = None
    is_continuous: bool = True


def assign(rng: Random, users: int, treated_share: float = 0.5) -> np.ndarray:
    return (rng.random(users) < treated_share).astype(int)


def steps(*covariates: np.ndarray) -> list[np.ndarray]:
    return step_features(covariates, with_linear=False)


def udemy_arrays(rng: Random, users: int = 10_000) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Design P as (y, arm, x)."""
    arm, x = assign(rng, users), rng.normal(size=users)
    return 1 + arm + arm * rng.exponential(size=users) + 2 * x + rng.exponential(size=users), arm, x


def udemy(rng: Random) -> Sample:
    y, arm, x = udemy_arrays(rng)
    return Sample(y, arm, steps(x))


def udemy_truth(p: float) -> tuple[float, float]:
    """Arm a is 1 + a + 2X plus a Gamma(1 + a) variable, which quadrature integrates out."""
    nodes, weights = special.roots_laguerre(80)

    def shortfall(q: float, arm: int) -> float:
        return (weights * nodes**arm) @ special.ndtr((q - 1 - arm - nodes) / 2) - p

    control, variant = (optimize.brentq(shortfall, -20, 30, args=(arm,)) for arm in (0, 1))
    return control, variant


def lognormal(
    rng: Random, spread: float = 1, shift: float = 0.05, missing: float = 0, users: int = 10_000
) -> Sample:
    """Designs L and L2."""
    arm, (before, noise) = assign(rng, users), rng.normal(size=(2, users))
    x = np.where(rng.random(users) < missing, np.nan, np.exp(spread * before))
    return Sample(np.exp(spread * (0.8 * before + 0.6 * noise) + shift * arm), arm, steps(x))


def three_arms(rng: Random, users: int = 12_000) -> Sample:
    arm, (first, second, noise) = rng.integers(3, size=users), rng.normal(size=(3, users))
    y = np.exp(0.64 * first + 0.48 * second + 0.6 * noise + 0.05 * arm)
    return Sample(y, arm, steps(first, second))


def counts(rng: Random, for_quantile: bool, users: int = 10_000) -> Sample:
    """Design K."""
    before, after = rng.poisson(rng.gamma(2, 2, users), (2, users)).astype(float)
    return Sample(after, assign(rng, users), steps(before) if for_quantile else [before])


def mostly_zero(rng: Random, users: int = 10_000) -> Sample:
    """Design Zi."""
    is_active = 0.8 * rng.normal(size=users) + 0.6 * rng.normal(size=(2, users)) > 0.5244005127
    before, after = is_active * rng.lognormal(size=(2, users))
    return Sample(after, assign(rng, users), steps(before))


def list_price(rng: Random, users: int = 20_000) -> Sample:
    """A large tie among closely packed values, some of which share its bin."""
    before, noise = rng.normal(size=(2, users))
    y = np.where(rng.random(users) < 0.3, 9.99, 9.99 * np.exp(0.016 * before + 0.012 * noise))
    return Sample(y, assign(rng, users), steps(before))


def page_counts(rng: Random, users: int) -> np.ndarray:
    """Pages before and after exposure; a fifth of the users are new."""
    pages = rng.poisson(np.exp(1.3 + rng.normal(size=users)), (2, users))
    pages[0] *= rng.random(users) >= 0.2
    return pages


def page_times(rng: Random, pages: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each page's time in seconds, and its user."""
    owners = np.repeat(np.arange(len(pages)), pages)
    return np.exp(level[owners] + 0.6 * rng.normal(size=len(owners))), owners


def page_features(rng: Random, pages: np.ndarray, level: np.ndarray, p: float) -> list[np.ndarray]:
    times, owners = page_times(rng, pages, level)
    fast = np.bincount(owners, times <= np.quantile(times, p), len(pages))
    return [fast - p * pages, pages, pages == 0]


def load_times(
    rng: Random, p: float = 0.75, shift: float = 0.03, unit: float = 0, users: int = 4_000
) -> Sample:
    """Design C, with times rounded to `unit` if there is one."""
    arm, (before, after) = assign(rng, users), page_counts(rng, users)
    level = 0.6 * rng.normal(size=users)
    y, owners = page_times(rng, after, level + shift * arm)
    y = np.round(y / unit) * unit if unit else y
    return Sample(y, arm, page_features(rng, before, level, p), owners=owners)


def clicks(rng: Random, lift: float = 0, is_double: bool = False, users: int = 4_000) -> Sample:
    """Design R: Beta(1.08, 7.92) rates have mean 0.12 and within-user correlation 0.1."""
    arm, pages, rate = assign(rng, users), page_counts(rng, users), rng.beta(1.08, 7.92, users)
    hits = rng.binomial(pages, [rate, rate * (1 + lift * arm)])
    if is_double:
        hits, pages = hits / np.maximum(pages, 1), pages > 0
    return Sample(hits[1], arm, [hits[0], pages[0]], pages[1], is_double=is_double)


def busy_counts(rng: Random, lift: float, users: int = 4_000) -> Sample:
    """Design G."""
    arm, rate = assign(rng, users), rng.exponential(10, users)
    return Sample(rng.poisson(rate * (1 + lift * arm)), arm, [rng.poisson(rate)])


def conversions(rng: Random, treated_share: float, users: int = 10_000) -> Sample:
    before, after = rng.random((2, users)) < rng.beta(0.5, 9.5, users)
    return Sample(after, assign(rng, users, treated_share), [before])


def spend(
    rng: Random, treated_share: float, lift: float = 0, cap: bool = False, users: int = 10_000
) -> Sample:
    """Design V. Both the chance to buy and the amount carry over from the pre-period."""
    arm = assign(rng, users, treated_share)
    buys = rng.random((2, users)) < rng.beta(0.2, 1.8, users)
    amounts = np.exp(1.5 * (0.8 * rng.normal(size=users) + 0.6 * rng.normal(size=(2, users))))
    before, after = buys * amounts
    after *= 1 + lift * arm
    if cap:
        before, after = (np.minimum(v, np.quantile(v[v > 0], 0.99)) for v in (before, after))
    return Sample(after, arm, linear_features([before]))


def _lognormal_truth(p: float, spread: float, shift: float) -> tuple[float, float]:
    control = math.exp(spread * special.ndtri(p))
    return control, control * math.exp(shift)


def _rounded(truth: tuple[float, float], unit: float) -> tuple[float, float]:
    return round(truth[0] / unit) * unit, round(truth[1] / unit) * unit


# Where nothing changes only the equality of the two values matters.
_NO_EFFECT = (1.0, 1.0)
_PAGE_SPREAD = math.hypot(0.6, 0.6)
_PAGES = _lognormal_truth(0.75, _PAGE_SPREAD, 0.03)
_SPEND = 0.1 * math.exp(1.5**2 / 2)
_L2 = partial(lognormal, spread=2, shift=0, missing=0.3)

QUANTILE_DESIGNS = [
    Design("P, p25", udemy, udemy_truth(0.25), 0.25),
    *(
        Design(f"L, p{round(100 * p)}", lognormal, _lognormal_truth(p, 1, 0.05), p)
        for p in (0.5, 0.95, 0.99)
    ),
    Design("L2, p99", _L2, _NO_EFFECT, 0.99),
    Design("Three arms, two covariates, p75", three_arms, _lognormal_truth(0.75, 1, 0.05), 0.75),
    Design("C, p75", load_times, _PAGES, 0.75),
    Design("C, p95", partial(load_times, p=0.95), _lognormal_truth(0.95, _PAGE_SPREAD, 0.03), 0.95),
    Design("C to 10 ms, p75", partial(load_times, unit=0.01), _rounded(_PAGES, 0.01), 0.75, False),
    Design("C to 100 ms, p75", partial(load_times, unit=0.1), _rounded(_PAGES, 0.1), 0.75, False),
    Design("K, p90", partial(counts, for_quantile=True), _NO_EFFECT, 0.9, False),
    Design("Zi, p70", mostly_zero, _NO_EFFECT, 0.7, False),
    Design("Zi, p90", mostly_zero, _NO_EFFECT, 0.9),
    Design("30% at one price, p50", list_price, _NO_EFFECT, 0.5, False),
]

MEAN_DESIGNS = [
    Design("K", partial(counts, for_quantile=False), _NO_EFFECT),
    Design("G", partial(busy_counts, lift=0), _NO_EFFECT),
    Design("G, +50%", partial(busy_counts, lift=0.5), (10, 15)),
    Design("R, single", clicks, _NO_EFFECT),
    Design("R, single, -10%", partial(clicks, lift=-0.1), (0.12, 0.108)),
    Design("R, double, -10%", partial(clicks, lift=-0.1, is_double=True), (0.12, 0.108)),
    Design("5% conversion, 90/10", partial(conversions, treated_share=0.1), _NO_EFFECT),
    Design("V", partial(spend, treated_share=0.5), _NO_EFFECT),
    Design("V, capped", partial(spend, treated_share=0.5, cap=True), _NO_EFFECT),
    Design("V, 90/10", partial(spend, treated_share=0.1), _NO_EFFECT),
    Design("V, 90/10, +50%", partial(spend, treated_share=0.1, lift=0.5), (_SPEND, 1.5 * _SPEND)),
    Design("V, 90/10, capped", partial(spend, treated_share=0.1, cap=True), _NO_EFFECT),
    Design("V, 95/5", partial(spend, treated_share=0.05), _NO_EFFECT),
]
