"""The step behind `twyman_masked_samples`."""

from typing import Any

import pyarrow as pa

from twyman.analysis.aggregates import Read
from twyman.errors import InputError
from twyman.plan.model import Plan
from twyman.rollout.masking import Masker
from twyman.rollout.recogniser import is_asked_for, load_recogniser
from twyman.steps.planning import read_plan

WITHHELD = "[withheld until settings.name_recogniser has its model]"


def reviews_step(read: Read) -> pa.Table:
    rows = read("twyman_samples").to_pylist()
    sampled = [row for row in rows if row["review_key"]]
    if texts := list(dict.fromkeys(row["text"] for row in sampled if row["text"])):
        masked = dict(zip(texts, _masked(texts, rows, read_plan(read("twyman_plan"))), strict=True))
        sampled = [row | {"text": row["text"] and masked[row["text"]]} for row in sampled]
    columns = dict.fromkeys(["experiment_id", "kind", "review_key", "field", "text"], pa.string())
    return pa.Table.from_pylist(sampled, pa.schema(columns | {"week": pa.int64()}))


def _masked(texts: list[str], rows: list[dict[str, Any]], plan: Plan) -> list[str]:
    try:
        recogniser = load_recogniser(plan.definitions.settings.name_recogniser, plan.base_dir)
    except InputError:
        if is_asked_for(plan.definitions):
            raise
        return [WITHHELD] * len(texts)
    names, ids = ([row["text"] for row in rows if row["kind"] == kind] for kind in ("name", "id"))
    return Masker(names, ids, recogniser).mask_all(texts)
