"""Did users enter the variants as planned, and only one each?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from twyman.analysis.evidence import Evidence
from twyman.checks.families import corrected
from twyman.checks.frames import OverlapRow, SplitRow
from twyman.checks.rows import EXPERIMENT, Reading, Readings, skipped
from twyman.checks.suites import Outcome
from twyman.checks.wording import counted, day_name, listed, p_is, percent
from twyman.stats.counts import (
    excess_share,
    sample_ratio_chi_square,
    sample_ratio_sequential,
    segment_chi_square,
)
from twyman.stats.errors import NotEstimable


def split_rows(evidence: Evidence) -> list[SplitRow]:
    analysis = evidence.analysis
    counts = evidence.aggregates.group("enrolment_counts", analysis_key=analysis.key)
    if counts is None or not counts["users"].any():
        return []
    days, positions = np.unique(counts["day_number"], return_inverse=True)
    by_day = np.zeros((len(days), len(analysis.variants)), dtype=int)
    np.add.at(by_day, (positions, counts["variant_key"]), counts["users"])

    rows = [_split_row(evidence, "assigned", by_day.sum(axis=0).tolist())]
    if analysis.experiment.trigger and any(evidence.everyone.users()):
        rows.append(_split_row(evidence, "triggered", evidence.everyone.users()))
    if analysis.is_timed and len(days) > 1:
        rows += [
            _split_row(evidence, "day", users.tolist(), day_name(int(day)))
            for day, users in zip(days, by_day, strict=True)
            if users.any()
        ]
        if analysis.weights is None:
            with suppress(NotEstimable):
                rows.append(_change_row(evidence, rows[0], by_day))
    return rows


def _change_row(evidence: Evidence, overall: SplitRow, by_day: np.ndarray) -> SplitRow:
    """Whatever split was planned, every day should have the same one."""
    analysis, (statistic, p_value) = evidence.analysis, segment_chi_square(by_day.T)
    looks = len(evidence.plan.calendar.span(analysis.starts_us, analysis.ends_us))
    return replace(
        overall, scope="change", chi_square=statistic, corrected_p_value=min(p_value * looks, 1.0)
    )


def _split_row(
    evidence: Evidence, scope: str, users: Sequence[int], day: str | None = None
) -> SplitRow:
    analysis = evidence.analysis
    weights = analysis.weights or [1.0] * len(users)
    once = sample_ratio_chi_square(users, weights)
    p_value = sample_ratio_sequential(users, weights).p_value
    if day:
        p_value *= len(evidence.plan.calendar.span(analysis.starts_us, analysis.ends_us))
    elif evidence.is_complete:
        p_value = min(p_value, once.p_value)
    return SplitRow(
        analysis.experiment_id,
        scope,
        day,
        sum(users),
        min(users),
        listed([f"{n:,} in {name}" for n, name in zip(users, analysis.variants, strict=True)]),
        analysis.weights is not None,
        once.statistic,
        min(p_value, 1.0),
    )


def read_splits(evidence: Evidence, judged: Sequence[tuple[SplitRow, Outcome]]) -> Readings:
    if not judged:
        return skipped("no user is assigned")
    overall, weights = judged[0][0], evidence.analysis.weights
    plan = "an even split"
    if weights:
        plan = "the planned " + "/".join(f"{100 * weight:.3g}" for weight in weights)
    failed = [row for row, outcome in judged if outcome.failures]
    if not failed:
        message = f"Assigned users are {overall.split}, which fits {plan}."
        return [
            (EXPERIMENT, Reading("pass", message, overall.chi_square, overall.corrected_p_value))
        ]

    if (change := failed[-1]).scope == "change":
        message = (
            f"The split of new users changes from day to day ({p_is(change.corrected_p_value)}), "
            "as in a ramp. Pooling those days biases every result. Set `start` to the last change, "
            "and give its weights."
        )
        status = judged[-1][1].status
        return [(EXPERIMENT, Reading(status, message, change.chi_square, change.corrected_p_value))]

    days = sorted((row for row in failed if row.day), key=lambda row: row.corrected_p_value)
    named = [row for row in failed if not row.day] + days[:1]
    sentences = [
        f"{f'On {row.day}, new' if row.day else row.scope.capitalize()} users are {row.split}, "
        f"which does not fit {plan} ({p_is(row.corrected_p_value)})."
        for row in named
    ]
    if days[1:]:
        sentences.append(f"It is also off on {listed(sorted(str(r.day) for r in days[1:]), 3)}.")
    if not weights:
        sentences.append("Give the planned weights, so that the split can be checked.")
    elif failed[0].scope == "triggered":
        sentences.append("Treatment changes who triggers: use a trigger that it cannot affect.")
    else:
        sentences.append("Find what drops or misroutes users, fix it and run the experiment again.")
    is_alert = any(outcome.status == "alert" for _, outcome in judged)
    reading = Reading(
        "alert" if is_alert else "note",
        " ".join(sentences),
        named[0].chi_square,
        named[0].corrected_p_value,
    )
    return [(EXPERIMENT, reading)]


def overlap_rows(evidence: Evidence) -> list[OverlapRow]:
    in_two = evidence.assigned_users("users_in_two_variants")
    users = evidence.assigned_users()
    if not users:
        return []
    share, p_value = excess_share(in_two, users)
    after = corrected(evidence, [p_value])[0]
    return [OverlapRow(evidence.analysis.experiment_id, users, in_two, share, p_value, after)]


def read_overlap(evidence: Evidence, judged: Sequence[tuple[OverlapRow, Outcome]]) -> Readings:
    if not judged:
        return skipped("no user is assigned")
    row, outcome = judged[0]
    found = (
        f"{counted(row.users_in_two_variants, 'user')} of {row.users:,} ({percent(row.share)}) "
        "had more than one variant. Each counts in the one that they got first."
    )
    messages = {
        "pass": "Every user has one variant.",
        "note": f"{found} Look at the assignment service if this grows.",
        "alert": f"{found} That blurs the variants' difference: fix the assignment service "
        "and run the experiment again.",
    }
    return [(EXPERIMENT, Reading(outcome.status, messages[outcome.status], row.share, row.p_value))]


def assigned_earlier(evidence: Evidence) -> Readings:
    """An earlier stage's users are expected, and so are no finding."""
    analysis, left_out = evidence.analysis, evidence.assigned_users("users_assigned_earlier")
    stages = analysis.experiment.stages
    if not left_out or (stages and stages.canary):
        return [(EXPERIMENT, Reading("pass", "No user is left out for being assigned early."))]
    message = (
        f"{counted(left_out, 'user')} had an assignment only before the start, and so no part in "
        f"the results; {evidence.assigned_users():,} take part. If you log only changes of "
        "variant, set `assignments_logged: on_change`."
    )
    return [(EXPERIMENT, Reading("note", message, left_out))]
