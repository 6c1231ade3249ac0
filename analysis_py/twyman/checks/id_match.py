"""Whether a source names users as the assignments do.

A low match alone proves nothing: an experiment may take few users, and few users may have rows.
"""

from collections import Counter
from typing import NamedTuple

from twyman.checks.devices import rows_without_device
from twyman.checks.reach import Reach, Use
from twyman.checks.rows import Reading
from twyman.checks.wording import counted, percent
from twyman.definitions.design import DEVICE

_SPELLINGS = {
    "letter_case": "in another letter case, as with ABC and abc",
    "decimal_point": "with or without a decimal point, as with 1001.0 and 1001",
    "padding": "with or without spaces or leading zeros, as with 007 and 7",
    "punctuation": "with or without the dashes or braces of a UUID",
    "prefix": "with or without a prefix, as with user_7 and 7",
}
LEAST_IDS = 10
MOST_RESPELT_SHARE = 0.002
MOST_FOREIGN_SHARE = 0.05
# Two sets of ids with this many pairs between them would share one, in all but a vast population.
_SURE_PAIRS = 5_000_000


class _Ids(NamedTuple):
    """A source's ids, up to the last day that is read."""

    total: int
    assigned: int  # in any experiment
    known: int  # assigned or, for a fact table, seen in the events
    foreign: int  # of a form that no known id has


def id_match(reach: Reach, use: Use) -> Reading | None:
    if reach.evidence.analysis.slots or not (overlaps := reach.rows("id_overlaps", use)):
        return None
    columns = ("ids", "ids_assigned", "ids_known", "ids_of_another_form")
    ids = _Ids(*(sum(row[column] for row in overlaps) for column in columns))
    matches: Counter[str] = Counter()
    for row in reach.rows("id_matches", use):
        matches[row["spelling"]] += row["ids"]
    same, users = matches.pop("same", 0), sum(reach.users)
    # Each pair of assigned ids that look alike gives two chances for a stranger's to do so.
    look_alike_rate = (
        2 * overlaps[0]["look_alike_ids"] / (overlaps[0]["all_assigned_ids"] or 1) ** 2
    )
    by_chance = look_alike_rate * users * (ids.total - ids.assigned)
    has_reference = use.source != "events" and "events" in reach.evidence.plan.definitions.sources
    found = _respelt(use.source, same, matches, by_chance)
    found = found or _unmatched(use.source, ids, same, users, has_reference)
    if reach.evidence.analysis.experiment.unit == DEVICE and same:
        return found or rows_without_device(reach, use)
    return found or _matched_in_part(use.source, ids, 1 - same / users, has_reference)


def _respelt(source: str, same: int, others: Counter[str], by_chance: float) -> Reading | None:
    count = others.total()
    if count <= 2 * by_chance + 5 * by_chance**0.5:
        return None
    spelling, share = max(sorted(others), key=others.__getitem__), count / (same + count)
    return Reading(
        "alert" if count >= 3 and share > MOST_RESPELT_SHARE else "note",
        f"{counted(count, 'id')} in {source} would match an assigned user but for their spelling, "
        f"beside {same:,} that do. They are written {_SPELLINGS[spelling]}, so their rows count "
        "for no one. Spell them alike with `columns: {user_id: {sql: ...}}`.",
        share,
    )


def _unmatched(
    source: str, ids: _Ids, same: int, users: int, has_reference: bool
) -> Reading | None:
    if same or (has_reference and ids.known):
        return None
    is_sure = ids.foreign >= 0.9 * ids.total or ids.total * users >= _SURE_PAIRS
    # The events should hold nearly everyone who has a row anywhere.
    is_sure |= has_reference and ids.total >= 3 * LEAST_IDS
    return Reading(
        "alert" if is_sure and min(ids.total, users) >= LEAST_IDS else "note",
        f"None of the {counted(ids.total, 'id')} in {source} is one of the {users:,} assigned "
        f"users{' or occurs in the events' if has_reference else ''}, so none of its rows count. "
        "If it has another kind of id, map that one as `user_id`, or link them in `identities`.",
        0.0,
    )


def _matched_in_part(source: str, ids: _Ids, absent: float, has_reference: bool) -> Reading | None:
    """`absent` is the share of assigned users without a row."""
    share = ids.foreign / ids.total
    if ids.foreign < LEAST_IDS or share <= MOST_FOREIGN_SHARE or absent <= MOST_FOREIGN_SHARE:
        return None
    # Strangers in the events are no fault, unless about as many assigned users are missing.
    is_sure = has_reference or (source == "events" and share / 2 <= absent <= share * 2)
    return Reading(
        "alert" if is_sure else "note",
        f"Of the ids in {source}, {percent(share)} have a form that no assigned user's has, and "
        f"{percent(absent)} of assigned users have no row there. If they are the same people, link "
        "them in `identities`. If not, leave their rows out with `where`.",
        share,
    )
