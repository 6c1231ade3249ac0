"""What an analysis's users are in other experiments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from twyman.plan.variables import nonzero
from twyman.summaries.requests import Request
from twyman.summaries.users import EVERYONE, Users


def shared_users(users: Users, request: Request) -> Counter[int]:
    """By neighbour, the users who met it before this analysis's end."""
    exposures, shared = users.block.exposures, Counter[int]()
    is_shared = (_places(users) >= 0).take(exposures.users)
    is_shared &= exposures.times_us < users.analysis.ends_us
    for neighbour in request.neighbours:
        for rows in exposures.arms.get(neighbour, {}).values():
            shared[neighbour] += int(np.count_nonzero(is_shared[rows]))
    return +shared


def beside_neighbours(
    users: Users, request: Request, neighbours: Sequence[int]
) -> Iterator[tuple[Any, Any]]:
    """The primary metric's moments in each variant of another experiment."""
    if not (neighbours and request.primary):
        return
    outcomes, exposures = request.primary.deciding.outcomes, users.block.exposures
    columns = [users[variable] for variable in (*outcomes, nonzero(outcomes[0]))]
    places, arms = _places(users), users.arms(EVERYONE, request.primary.population)
    for neighbour in neighbours:
        for their_variant, rows in exposures.arms.get(neighbour, {}).items():
            theirs = places.take(exposures.users[rows])
            in_time = exposures.times_us[rows] < users.analysis.ends_us
            for variant, arm in arms.items():
                assert isinstance(arm, slice)
                members = theirs.compress(in_time & (arm.start <= theirs) & (theirs < arm.stop))
                if len(members):
                    moments = users.moments([column.take(members) for column in columns], members)
                    yield ("beside", neighbour, their_variant, variant), moments


def _places(users: Users) -> np.ndarray:
    """Where each of the block's users is among these, or -1. The last stands for any other."""
    places = np.full(len(users.block.user_keys[0]) + 1, -1)
    places[users.in_block] = np.arange(users.count)
    return places
