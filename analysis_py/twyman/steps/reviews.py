"""The step behind `twyman_masked_samples`."""

import pyarrow as pa

from twyman.analysis.aggregates import Read
from twyman.rollout.masking import Masker


def reviews_step(read: Read) -> pa.Table:
    rows = read("twyman_samples").to_pylist()
    names, ids = ([row["text"] for row in rows if row["kind"] == kind] for kind in ("name", "id"))
    masker = Masker(names, ids)
    sampled = [
        row | {"text": row["text"] and masker.mask(row["text"])}
        for row in rows
        if row["review_key"]
    ]
    columns = dict.fromkeys(["experiment_id", "kind", "review_key", "field", "text"], pa.string())
    return pa.Table.from_pylist(sampled, pa.schema(columns | {"week": pa.int64()}))
