"""The `data_loss` check: says which rows have gone, and what that did to the result."""

from collections.abc import Sequence
from typing import NamedTuple

from twyman.checks.wording import counted, day_name, listed, percent


class Loss(NamedTuple):
    """A row of `twyman_lost_rows`."""

    experiment_id: str
    source_name: str
    is_essential: bool  # not merely from before the start
    first_day: int | None
    last_day: int | None
    rows_before: int
    rows_lost: int


def what_went(losses: Sequence[Loss]) -> str:
    return f"Rows that an earlier run saw are gone: {listed([_part(x) for x in sorted(losses)])}."


def _part(loss: Loss) -> str:
    share = percent(loss.rows_lost / loss.rows_before)
    words = f"{counted(loss.rows_lost, 'row')} of {loss.source_name}"
    if loss.first_day is None or loss.last_day is None:
        return f"{words} ({share})"
    first, last = day_name(loss.first_day), day_name(loss.last_day)
    days = f"on {first}" if first == last else f"from {first} to {last}"
    period = "its own days" if loss.is_essential else "the days before its start"
    return f"{words} {days} ({share} of {period})"
