"""Turns the simulator's numbers into Arrow columns. Masked numbers become nulls."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twyman.simulate.design import Shop


def numbered_ids(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def labels(names: Sequence[str], positions: np.ndarray) -> pa.Array:
    return pa.array(names, pa.string()).take(pa.array(positions))


def timestamps(shop: Shop, ms_since_start: np.ndarray) -> pa.Array:
    """UTC, without a zone."""
    return pa.array(np.datetime64(shop.start, "us") + ms_since_start.astype("timedelta64[ms]"))
