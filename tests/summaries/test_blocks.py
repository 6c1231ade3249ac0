"""A block's shortcuts, against the plain way to do the same."""

import numpy as np
import pyarrow as pa
import pytest

from twyman.plan.clock import HOUR
from twyman.summaries.blocks import TOTALS, Block
from twyman.summaries.columns import Columns
from twyman.summaries.days import days_of

EPOCH_US = 1_772_409_600_000_000


@pytest.mark.parametrize("longest_us", [0, 40], ids=["close in order", "overlap"])
@pytest.mark.parametrize("latest_us", [300, 10_000], ids=["span cuts rows", "span outlasts rows"])
def test_a_span_takes_exactly_the_rows_inside_it(longest_us, latest_us):
    rng = np.random.default_rng(0)
    keys = EPOCH_US + np.arange(70)
    # Every length up to two search depths, one very busy user, and rows of a user in no analysis.
    owners = rng.permutation(np.repeat([*keys, EPOCH_US - 1], [*range(69), 3000, 9]))
    since_us = EPOCH_US + rng.integers(300, size=len(owners))
    until_us = since_us - rng.integers(longest_us + 1, size=len(owners))
    is_open = rng.random(len(owners)) < 0.1
    rows = {"user_key": owners, "since_us": since_us, "until_us": pa.array(until_us, mask=is_open)}
    totals = dict.fromkeys(["analysis_key", "variant_key", "exposed_us"], np.zeros(70, int))
    block = Block(
        {
            TOTALS: pa.table(totals | {"user_key": rng.permutation(keys)}),
            "rows": pa.table(rows | {"row_key": np.arange(len(owners))}),
        }
    )
    users = rng.permutation(np.repeat(np.arange(70), 5))
    first_us = EPOCH_US + rng.integers(-5, 305, size=len(users))
    last_us = EPOCH_US + latest_us - rng.integers(305, size=len(users))

    timed = block.rows("rows")
    found = timed.within(users, first_us, last_us, "until_us")

    assert len(found.values) > 500
    for number, (user, first, last) in enumerate(zip(users, first_us, last_us, strict=True)):
        inside = (owners == keys[user]) & (since_us >= first) & (until_us <= last) & ~is_open
        own = found.take(slice(number, number + 1)).values
        assert sorted(timed["row_key"][own]) == np.flatnonzero(inside).tolist()


def test_a_null_is_missing_and_a_nan_is_invalid_in_any_chunk():
    whole = pa.array([7.0, None, -1.5, None, 0.0, 2.0, None, 3.0, 4.0, None, 5.0])
    table = pa.table(
        {
            "sliced": pa.chunked_array([whole[2:3], whole[:0], whole[8:]]),
            "invalid": [np.nan, None, 1.0, -np.inf],
            "whole": [None, 1, 2, None],
            "blank": pa.nulls(4),
        }
    )
    columns = Columns(table, order=np.array([3, 2, 1, 0]))
    expected = {
        "sliced": [5.0, np.nan, 4.0, -1.5],
        "invalid": [-np.inf, 1.0, np.nan, np.inf],
        "whole": [np.nan, 2.0, 1.0, np.nan],
        "blank": [np.nan] * 4,
    }
    np.testing.assert_equal({name: columns[name] for name in expected}, expected)


@pytest.mark.parametrize("hours", [[], [24], [24, 23, 24], [24.5, 24, 25]])
def test_a_time_is_in_the_day_that_has_yet_to_end(hours):
    ends_us = [EPOCH_US + round(hour * HOUR) for hour in np.cumsum([0, *hours])]
    half_hours_us = EPOCH_US + np.arange(-100, 300) * HOUR // 2
    times_us = np.concatenate([half_hours_us - 1, half_hours_us])
    expected = [sum(end_us <= time_us for end_us in ends_us) for time_us in times_us]
    assert days_of(times_us, ends_us).tolist() == expected
