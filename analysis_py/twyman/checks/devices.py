"""What follows from people having several devices, and devices having no account."""

import numpy as np

from twyman.analysis.evidence import Evidence
from twyman.checks.reach import Reach, Use
from twyman.checks.rows import Reading
from twyman.checks.wording import p_is, percent
from twyman.definitions.design import DEVICE
from twyman.stats.effect import two_sided_p_value

_LEAST_EXPLAINED = 0.8
_LEAST_SHARE_TO_BIAS, _LEAST_SHARE_TO_NOTE = 0.01, 0.05
_ALERT_LEVEL = 0.002


def split_by_device(evidence: Evidence) -> str | None:
    """Advice on the users in two variants, if their devices explain them."""
    in_two = evidence.assigned_users("users_in_two_variants")
    has_devices = DEVICE in evidence.plan.sql.assignments.columns
    if not (in_two and has_devices and evidence.analysis.is_timed):
        return None
    counts = evidence.aggregates.group("device_splits", analysis_key=evidence.analysis.key)
    if not counts or (share := counts["users"].sum() / in_two) < _LEAST_EXPLAINED:
        return None
    return (
        f"For {percent(share)} of them each device kept to one variant, so devices seem to be what "
        f"was randomised: set `unit: {DEVICE}`."
    )


def rows_without_device(reach: Reach, use: Use) -> Reading | None:
    """If rows can happen without a login, a variant with more logins only sees more of them."""
    days = reach.rows("device_rows", use)
    named = [row for row in days if row["event_name"] in {*use.needed_events, *use.texts}]
    days = named if named and use.only_event else days
    share = max(_share_without_device(days), _share_without_device(named))
    if share < _LEAST_SHARE_TO_BIAS:
        return None
    found = (
        f"Of the rows of {use.source}, {percent(share)} are of accounts that had not been seen on "
        "any device, and count for none."
    )
    if (p_value := _logins_p_value(reach.evidence)) < reach.evidence.settings.alpha:
        message = (
            f"{found} The variants differ in how many devices log in ({p_is(p_value)}), so the one "
            "with more is credited with rows that would have happened anyway. Give the rows an "
            f"`{DEVICE}`, or keep only those that are made on these devices with `where`."
        )
        return Reading("alert" if p_value < _ALERT_LEVEL else "note", message, share, p_value)
    message = f"{found} If they should, check that the events or `identities` spell accounts alike."
    return Reading("note", message, share) if share >= _LEAST_SHARE_TO_NOTE else None


def _share_without_device(days: list[dict]) -> float:
    total = sum(row["row_count"] for row in days)
    return sum(row["rows_without_device"] for row in days) / (total or 1)


def _logins_p_value(evidence: Evidence) -> float:
    """Mantel and Haenszel's test against control, within days, since the split may change."""
    counts = evidence.aggregates.group("device_logins", analysis_key=evidence.analysis.key)
    if not counts:
        return 1.0
    days, positions = np.unique(counts["day_number"], return_inverse=True)
    cells = np.zeros((len(evidence.analysis.variants), 2, len(days)))
    cells[counts["variant_key"], :, positions] = np.c_[counts["devices"], counts["logins"]]
    scores = [0.0]
    for devices, logins in cells[1:]:
        total = np.maximum(devices + cells[0, 0], 2)
        rate = (logins + cells[0, 1]) / total
        if variance := (devices * cells[0, 0] * rate * (1 - rate) / (total - 1)).sum():
            scores.append(abs((logins - devices * rate).sum()) / variance**0.5)
    return min(two_sided_p_value(max(scores)) * len(cells[1:]), 1.0)
