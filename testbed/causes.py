"""Faults with a known cause, planted in NumPy counts, and what the search makes of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from twyman.stats.causes import Cause, Condition, find_cause
from twyman.stats.counts import sample_ratio_chi_square, sample_ratio_sequential
from twyman.stats.faults import ExcessLoss, Imbalance
from twyman.stats.lost_events import Sequences, lost_kinds
from twyman.stats.moments import Moments
from twyman.stats.telemetry import LossArm, telemetry_loss

DAYS = 14
SHARES = {
    "browser": [0.55, 0.2, 0.12, 0.08, 0.05],
    "platform": [0.5, 0.4, 0.1],
    "country": list(1 / np.arange(1, 21) / sum(1 / np.arange(1, 21))),
    "plan": [0.7, 0.3],
    "channel": [0.3, 0.25, 0.2, 0.15, 0.1],
}
SAFARI, MOBILE = {"browser": (1,)}, {"platform": (1,)}
VIEW, CLICK, CART, SEARCH = range(4)
# The chances of each kind of event, after each kind.
ORDERED = np.array(
    [[0.4, 0.4, 0, 0.2], [0.7, 0, 0.25, 0.05], [0.9, 0.05, 0, 0.05], [0.8, 0.15, 0, 0.05]]
)
UNORDERED = np.tile([0.55, 0.25, 0.07, 0.13], (4, 1))


@dataclass(frozen=True)
class Planted:
    """The second variant loses `size` of the users, or else of the events, that this describes."""

    name: str
    size: float
    where: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    days: tuple[int, int] = (0, DAYS - 1)
    kinds: tuple[int, ...] | None = None  # of events; none, for all alike; None, if users are lost
    users: int = 20_000
    shares: np.ndarray = field(default_factory=lambda: np.full((DAYS, 2), 0.5))
    usual_loss: float = 0.01  # in both variants
    more_clicks: float = 0.0  # the treatment's real effect
    conversions: tuple[float, float] = (0.1, 0.02)  # control's, and what treatment adds
    order: np.ndarray = field(default_factory=lambda: ORDERED)
    is_identifiable: bool = True  # no other fault gives the same counts

    def touches(self, traits: Mapping[str, np.ndarray], day: np.ndarray) -> np.ndarray:
        is_among = [np.isin(traits[name], values) for name, values in self.where.items()]
        return np.all([day >= self.days[0], day <= self.days[1], *is_among], axis=0)


_RAMP = np.repeat([[0.9, 0.1], [0.5, 0.5]], DAYS // 2, axis=0)
_TENTH = np.tile([0.9, 0.1], (DAYS, 1))
PLANTED = (
    Planted("70% of one browser's users, from day 9", 0.7, SAFARI, (8, 13)),
    Planted("The same, among 4,000 users", 0.7, SAFARI, (8, 13), users=4000),
    Planted("The same, in a ramp from 10% to 50%", 0.7, SAFARI, (8, 13), shares=_RAMP),
    Planted("The same, of three variants", 0.7, SAFARI, (8, 13), shares=np.full((DAYS, 3), 1 / 3)),
    Planted("30% of one browser's users", 0.3, SAFARI),
    Planted("60% of two countries' users", 0.6, {"country": (2, 4)}),
    Planted("80% of one browser's users on one platform", 0.8, SAFARI | MOBILE),
    Planted("50% of users on one day", 0.5, days=(5, 5)),
    Planted("20% of users from day 9", 0.2, days=(8, 13)),
    Planted("12% of one platform's users", 0.12, MOBILE),
    Planted("10% of users from day 9", 0.1, days=(8, 13)),
    Planted("6% of users, anywhere", 0.06),
    Planted("20% of users, anywhere", 0.2),
    Planted(
        "10% of users, while treatment raises an attribute by 10%",
        0.1,
        conversions=(0.4, 0.04),
        is_identifiable=False,
    ),
    Planted("20% of clicks from day 9", 0.2, days=(8, 13), kinds=(CLICK,), users=4000),
    Planted(
        "The same, while clicks rise by 25%", 0.2, {}, (8, 13), (CLICK,), 4000, more_clicks=0.25
    ),
    Planted("30% of one browser's events from day 9", 0.3, SAFARI, (8, 13), (), 4000),
    Planted("The same, with a tenth of the users", 0.3, SAFARI, (8, 13), (), 8000, _TENTH),
    Planted("40% of one platform's clicks", 0.4, MOBILE, kinds=(CLICK,), users=4000, usual_loss=0),
    Planted("30% of clicks, in no order", 0.3, kinds=(CLICK,), users=4000, order=UNORDERED),
    Planted("4% of one platform's events", 0.04, MOBILE, kinds=(), users=4000),
    Planted("5% of clicks from day 9", 0.05, days=(8, 13), kinds=(CLICK,), users=4000),
    Planted("1.5% of events, anywhere", 0.015, kinds=(), users=4000),
    Planted("5% of events, while clicks rise by 15%", 0.05, kinds=(), users=4000, more_clicks=0.15),
    Planted("The same, in no order", 0.05, kinds=(), users=4000, more_clicks=0.15, order=UNORDERED),
)


def study(planted: Planted, alerts: int, seed: int) -> Counter[str]:
    """Runs until that many have alerted. Counts the `runs`, and the causes by `verdict`."""
    rng, found = np.random.default_rng(seed), Counter[str]()
    search = _lose_users if planted.kinds is None else _lose_events
    while found.total() < found["runs"] + alerts:
        found["runs"] += 1
        if result := search(planted, rng):
            found[verdict(planted, *result)] += 1
    return found


def verdict(planted: Planted, cause: Cause, kinds: Sequence[int]) -> str:
    """`named` in full, `partly` if all that is said is true, or else `wrong`."""
    said = dict(cause.conditions)
    is_timed = planted.days != (0, DAYS - 1)
    truths = [set(values) <= set(planted.where.get(name, ())) for name, values in said.items()]
    truths += [cause.direction == 1, set(kinds) <= set(planted.kinds or ())]
    if days := cause.days:
        truths += [is_timed, abs(np.subtract(days[:2], planted.days)).max() <= days.slack]
    if not all(truths):
        return "wrong"
    is_whole = (said, bool(days), tuple(kinds)) == (planted.where, is_timed, planted.kinds or ())
    return "named" if is_whole else "partly"


def _people(planted: Planted, rng: np.random.Generator):
    day = rng.integers(DAYS, size=planted.users)
    variant = (rng.random((planted.users, 1)) > planted.shares.cumsum(axis=1)[day]).sum(axis=1)
    traits = {name: rng.choice(len(p), planted.users, p=p) for name, p in SHARES.items()}
    # One attribute goes with the browser, the variant changes another, and it decides a third.
    is_apple = rng.random(planted.users) < np.where(traits["browser"] == 1, 0.8, 0.1)
    traits["system"] = is_apple.astype(int)
    converts = planted.conversions[0] + planted.conversions[1] * variant
    traits["converted"] = (rng.random(planted.users) < converts).astype(int)
    traits["bucket"] = 5 * variant + rng.integers(5, size=planted.users)
    return day, variant, traits


def _search(fault, traits, day, variant, measures, finish=lambda counts: counts) -> Cause:
    def counted(value, is_kept):
        shape = value.max() + 1, DAYS, variant.max() + 1
        cell = np.ravel_multi_index((value, day, variant), shape)
        sums = [np.bincount(cell, each * is_kept, np.prod(shape)) for each in measures]
        return finish(np.stack(sums, axis=-1).reshape(*shape, -1))

    def tally(conditions):
        is_kept = _meets(traits, conditions)
        return {name: counted(value, is_kept) for name, value in traits.items()}

    return find_cause(fault, counted(0 * day, True)[0], tally)


def _meets(traits, conditions: Sequence[Condition]):
    return np.all([np.isin(traits[name], values) for name, values in conditions], axis=0)


def _lose_users(planted: Planted, rng: np.random.Generator):
    day, variant, traits = _people(planted, rng)
    is_hit = (variant == 1) & planted.touches(traits, day)
    is_left = 1.0 * (rng.random(planted.users) >= planted.size * is_hit)
    users = np.zeros(planted.shares.shape)
    np.add.at(users, (day, variant), is_left)
    # As the check does on the last day: the total, and each day on its own.
    expected = users.sum(axis=1) @ planted.shares
    daily = [sample_ratio_sequential(*each).p_value for each in zip(users, planted.shares)]  # noqa: B905
    if min(sample_ratio_chi_square(users.sum(axis=0), expected).p_value, DAYS * min(daily)) >= 1e-3:
        return None

    def finish(counts):
        return Imbalance.counts(counts[..., 0], planted.shares)

    return _search(Imbalance(), traits, day, variant, [is_left], finish), []


def _lose_events(planted: Planted, rng: np.random.Generator):
    """Users have visits of eight events. Their own rates of loss vary, and double on one plan."""
    _, variant, traits = _people(planted, rng)
    own_loss = planted.usual_loss * rng.gamma(0.5, 2, planted.users) * (1 + traits["plan"])
    user = np.repeat(np.arange(planted.users), 1 + rng.geometric(0.5, planted.users))
    variant, traits = variant[user], {name: values[user] for name, values in traits.items()}
    day, kind = rng.integers(DAYS, size=len(user)), np.full((len(user), 8), VIEW)
    orders = np.array([planted.order, planted.order * [1, 1 + planted.more_clicks, 1, 1]])
    edges = (orders / orders.sum(axis=2, keepdims=True)).cumsum(axis=2)[..., :-1]
    for step in range(1, 8):
        kind[:, step] = (rng.random((len(user), 1)) > edges[variant, kind[:, step - 1]]).sum(axis=1)
    is_hit = ((variant == 1) & planted.touches(traits, day))[:, None]
    is_hit = is_hit & np.isin(kind, planted.kinds or range(4))
    visit, number = np.nonzero(
        rng.random(kind.shape) > own_loss[user, None] + planted.size * is_hit
    )
    kind, follows = kind[visit, number], np.diff(visit) == 0
    gap = (np.diff(number) - 1) * follows
    lost = np.bincount(visit[1:], gap, len(user))
    at_risk = np.maximum(np.bincount(visit[1:], (gap + 1) * follows, len(user)) - 1, 0)

    arms = []
    for arm in (0, 1):
        own, of = (np.bincount(user, each * (variant == arm)) for each in (lost, at_risk))
        moments = Moments.from_arrays(own[of > 0], of[of > 0])
        arms.append(LossArm(moments, moments.users, np.count_nonzero(own)))
    if telemetry_loss(*arms).p_value * DAYS >= 0.005:
        return None
    fault = ExcessLoss.among([arm.moments for arm in arms], [arm.users_at_risk for arm in arms])
    cause = _search(fault, traits, day, variant, [lost, at_risk])

    first, last = cause.days[:2] if cause.days else (0, DAYS)
    is_inside = _meets(traits, cause.conditions) & (day >= first) & (day <= last)

    def sequences(arm):
        is_own, pair = (is_inside & (variant == arm))[visit], 4 * kind[:-1] + kind[1:]
        is_pair = is_own[1:] & follows
        pairs = (np.bincount(pair, is_pair & of, 16).reshape(4, 4) for of in (gap == 0, gap > 0))
        return Sequences(np.bincount(kind, is_own, 4), *pairs, gap @ is_pair)

    return cause, lost_kinds(sequences(1 - cause.direction), sequences(cause.direction))
