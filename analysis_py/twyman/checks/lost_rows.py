"""Rows and values that a metric should have read, but that were set aside."""

from collections.abc import Iterator
from typing import Any

from twyman.checks.reach import Reach, Use
from twyman.checks.rows import Reading
from twyman.checks.wording import counted, percent
from twyman.sources import resolve_sources
from twyman.sources.sql_text import negates, parse
from twyman.stats.counts import binomial_p_value

MOST_UNREADABLE_SHARE = 0.001  # of the rows of that event
MOST_UNDECIDED_SHARE = 0.01
# A variant with more activity has more bad rows too, so a gap must be large as well as sure.
LEAST_RATIO, LEVEL = 1.5, 0.001
_ON_NULLS = "Write `where: coalesce(..., true)` to keep such rows, or `false` to drop them."

Rows = list[dict[str, Any]]


def lost_rows(reach: Reach, use: Use) -> Reading | None:
    if not (days := reach.rows("damaged_days", use)):
        return None
    users = [row for row in reach.rows("damaged_users", use) if _is_lost_to(use, row)]
    found = [
        _on_one_variant(reach, use, users, days),
        _undecided_rows(reach, use, days),
        _unreadable_values(use, users, days),
        *_rows_of_named_events(reach, use, days),
    ]
    return min(filter(None, found), key=lambda reading: reading.status != "alert", default=None)


def _is_lost_to(use: Use, row: dict[str, Any]) -> bool:
    if row["outcome"] == "used_in_part":
        return use.reads(row["event_name"], row["unreadable_columns"])
    # These users have another assignment, which counts. A skewed split is sample_ratio's to find.
    is_set_aside = not row["outcome"].startswith("used") and use.source != "assignments"
    return is_set_aside and use.reads(row["event_name"])


def _on_one_variant(reach: Reach, use: Use, users: Rows, days: Rows) -> Reading | None:
    variants, assigned = reach.evidence.analysis.variants, reach.users
    lost = [sum(r["users"] for r in users if r["variant_key"] == k) for k in range(len(variants))]
    for key in range(1, len(variants)):
        if not (assigned[0] and assigned[key]):
            continue
        share = assigned[key] / (assigned[0] + assigned[key])
        p_value = binomial_p_value(lost[key], lost[0] + lost[key], share)
        low, high = sorted(lost[k] / assigned[k] for k in (0, key))
        if p_value * (len(variants) - 1) < LEVEL and high >= LEAST_RATIO * low:
            return Reading(
                "alert",
                f"Rows or values of {use.source} were set aside unevenly: "
                f"{counted(lost[key], 'time')} among the {assigned[key]:,} users of "
                f"{variants[key]}, and {lost[0]:,} among the {assigned[0]:,} of {variants[0]}. "
                + _advice([row for row in days if _is_lost_to(use, row)]),
                p_value=p_value,
            )
    return None


def _unreadable_values(use: Use, users: Rows, days: Rows) -> Reading | None:
    """Judged within each event, so that many page views cannot hide a few purchases."""
    found = []
    for event in {row["event_name"] for row in users if row["outcome"] == "used_in_part"}:
        used = [r for r in days if r["event_name"] == event and r["outcome"].startswith("used")]
        if bad := [row for row in used if _is_lost_to(use, row)]:
            found.append((_count(bad) / _count(used), _count(bad), _advice(bad)))
    if not found:
        return None
    share, count, advice = max(found)
    return Reading(
        "alert" if share > MOST_UNREADABLE_SHARE else "note",
        f"A value that is needed could not be read in {counted(count, 'row')} of {use.source}, "
        f"{percent(share)} of their kind. {advice}",
        share,
    )


def _rows_of_named_events(reach: Reach, use: Use, days: Rows) -> Iterator[Reading]:
    """The source's limit on bad rows, held for each event that the metric names."""
    limit = reach.evidence.settings.max_unreadable_share
    always = reach.rows("damaged_days", use, all_days=True)
    for event in sorted({row["event_name"] for row in days} & {*use.needed_events, *use.texts}):
        dated = [r for r in days if r["event_name"] == event and r["day_number"] is not None]
        ever = [row for row in always if row["event_name"] == event]
        bad = [row for row in ever if row["outcome"] in ("unreadable_value", "missing_time")]
        # Rows without a time are a share of all days' rows.
        share = _count([row for row in bad if row["day_number"] is None]) / _count(ever)
        share += _count([row for row in bad if row in dated]) / (_count(dated) or 1)
        if share > limit:
            message = f"{percent(share)} of '{event}' events cannot be read. {_advice(bad)}"
            yield Reading("alert", message, share)
        unattributed = _count([row for row in dated if row["outcome"] == "unattributed"])
        if (share := unattributed / (_count(dated) or 1)) > limit:
            message = f"{percent(share)} of '{event}' events have no user id, and count for no one."
            yield Reading("note", message, share)


def _undecided_rows(reach: Reach, use: Use, days: Rows) -> Reading | None:
    """Whoever writes `not is_bot` means to keep the rows that do not say."""
    undecided = _count([row for row in days if row["outcome"] == "where_is_null"])
    if undecided <= MOST_UNDECIDED_SHARE * _count(days):
        return None
    where = resolve_sources(reach.evidence.plan.definitions.sources)[use.source].where or ""
    if not any(negates(parse(where, engine)) for engine in ("duckdb", "spark")):
        return None
    return Reading(
        "alert",
        f"The `where` of {use.source} says what to leave out, but it also dropped "
        f"{counted(undecided, 'row')} for which it was null. {_ON_NULLS}",
        undecided / _count(days),
    )


def _count(rows: Rows) -> int:
    return sum(row["row_count"] for row in rows)


def _advice(rows: Rows) -> str:
    places = [row["place"] for row in rows if row["place"]]
    return (
        f"Correct them at the source. One is in {min(places)}: see experiment_inputs."
        if places
        else _ON_NULLS
    )
