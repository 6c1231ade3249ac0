"""The columns that Twyman knows by name, and how names are compared."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

Kind = Literal["events", "assignments", "facts", "dimensions", "identities", "plain"]
ColumnType = Literal["text", "number", "boolean", "time", "other"]
# What a column is read as. An id is text in which a spelt-out null is missing.
Target = Literal["id", "text", "number", "integer", "boolean", "time"]

# Every staged source ends in these.
FLAGS = {
    "_problem": "text",  # why the row cannot be used
    "_problem_detail": "text",  # its file and column, and never a cell's content
    "_unreadable": "text",  # of a row that can be used: the columns that cannot, between bars
    "_is_date": "boolean",  # its time is only a date
}
REQUIRED: dict[Kind, tuple[str, ...]] = {
    "events": ("user_id", "occurred_at", "event_name"),
    "assignments": ("variant",),
    "facts": ("user_id", "occurred_at"),
    "dimensions": ("user_id",),
    "identities": ("anonymous_id", "user_id"),
    "plain": (),
}
OPTIONAL: dict[Kind, tuple[str, ...]] = {
    "events": (
        "anonymous_id",
        "event_id",
        "received_at",
        "page_view_id",
        "page_url",
        "value",
        "load_time_ms",
        "stream_id",
        "sequence_number",
    ),
    "assignments": ("user_id", "anonymous_id", "experiment_id", "assigned_at"),
    "facts": ("anonymous_id", "event_id"),
    "dimensions": (),
    "identities": (),
    "plain": (),
}
TARGETS: dict[str, Target] = {
    "user_id": "id",
    "anonymous_id": "id",
    "event_id": "id",
    "page_view_id": "id",
    "stream_id": "id",
    "experiment_id": "text",
    "variant": "text",
    "event_name": "text",
    "page_url": "text",
    "occurred_at": "time",
    "received_at": "time",
    "assigned_at": "time",
    "value": "number",
    "load_time_ms": "number",
    "sequence_number": "integer",
}


def fold(name: str) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


def squeeze(name: str) -> str:
    """A name without its word breaks, so that `User ID` and `userId` equal `user_id`."""
    return re.sub(r"(?<=[^\W_])[ _-](?=[^\W_])", "", fold(name))


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column that a name stands for, preferring the closest spelling."""
    candidates = list(columns)
    for spelling in (str, fold, squeeze):
        wanted = spelling(name)
        for column in candidates:
            if spelling(column) == wanted:
                return column
    return None
