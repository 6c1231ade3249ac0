"""Do users who share some value also share their variant, beyond any chance?"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_LEVEL = 1e-6
# A variant's own setting has a value or two for each variant, and is no unit.
_FEWEST_GROUPS, _FEWEST_IN_A_VARIANT = 6, 2
_MOST_OF_EXPECTED = 0.25  # a ramp or a fault may have mixed a few
_TILTS = np.geomspace(0.5, 200, 20)[:, None]


class Groups(NamedTuple):
    """How many values have this many users, and this one variant or else several."""

    users: int
    only_variant: str | None
    values: int


def is_drawn_together(groups: Sequence[Groups]) -> bool:
    """By Chernoff's bound on so few mixed groups, had each user been drawn alone."""
    shared = [group for group in groups if group.users > 1]
    pure: Counter[str] = Counter()
    users: Counter[str] = Counter()
    for size, variant, count in groups:
        if variant is not None:
            pure[variant] += count * (size > 1)
            users[variant] += count * size
    is_spread = sum(count >= _FEWEST_IN_A_VARIANT for count in pure.values()) > 1
    if pure.total() < _FEWEST_GROUPS or not is_spread:
        return False
    sizes, counts = np.array([(group.users, group.values) for group in shared]).T
    shares = np.array(list(users.values())) / users.total()
    unmixed = (shares[:, None] ** sizes).sum(axis=0)
    mixed = counts.sum() - pure.total()
    bound = _TILTS[:, 0] * mixed + np.log(unmixed + (1 - unmixed) * np.exp(-_TILTS)) @ counts
    return bool(
        mixed <= _MOST_OF_EXPECTED * (1 - unmixed) @ counts and bound.min() < np.log(_LEVEL)
    )
