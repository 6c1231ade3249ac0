"""Did users, or units, enter the variants as planned: in all, in each phase and on each day?"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from twyman.analysis.evidence import Evidence
from twyman.checks.frames import SplitRow
from twyman.checks.phases import phases_to_paste, units_by_day
from twyman.checks.rows import EXPERIMENT, Reading, Readings, skipped
from twyman.checks.suites import Outcome
from twyman.checks.wording import day_name, listed, p_is
from twyman.stats.counts import sample_ratio_chi_square, sample_ratio_sequential, segment_chi_square
from twyman.stats.errors import NotEstimable


def split_rows(evidence: Evidence) -> list[SplitRow]:
    rows: list[SplitRow] = []
    for phase, (_, weights) in enumerate(evidence.analysis.splits):
        days, by_day = units_by_day(evidence, phase)
        if by_day.any() and all(weights or [1]):
            rows += _phase_rows(evidence, phase, days, by_day)
    return rows


def _phase_rows(
    evidence: Evidence, phase: int, days: np.ndarray, by_day: np.ndarray
) -> Iterator[SplitRow]:
    analysis, everyone = evidence.analysis, evidence.everyone
    yield (overall := _split_row(evidence, phase, "assigned", by_day.sum(axis=0).tolist()))
    if analysis.experiment.trigger and any(triggered := everyone.units_in(phase)):
        yield _split_row(evidence, phase, "triggered", triggered)
    if not (analysis.is_timed and len(days) > 1):
        return
    for day, units in zip(days, by_day, strict=True):
        if units.any():
            yield _split_row(evidence, phase, "day", units.tolist(), day_name(int(day)))
    with suppress(NotEstimable):  # whatever split was planned, every day should have the same one
        statistic, p_value = segment_chi_square(by_day.T)
        p_value = min(p_value * _looks(evidence) * len(analysis.splits), 1.0)
        yield replace(overall, scope="change", chi_square=statistic, corrected_p_value=p_value)


def _looks(evidence: Evidence) -> int:
    return len(evidence.plan.calendar.span(evidence.analysis.starts_us, evidence.analysis.ends_us))


def _split_row(
    evidence: Evidence, phase: int, scope: str, units: Sequence[int], day: str | None = None
) -> SplitRow:
    analysis = evidence.analysis
    planned = analysis.splits[phase][1]
    once = sample_ratio_chi_square(units, planned or [1.0] * len(units))
    p_value = sample_ratio_sequential(units, planned or [1.0] * len(units)).p_value
    if day:
        p_value *= _looks(evidence)
    elif evidence.is_complete:
        p_value = min(p_value, once.p_value)
    p_value *= 1 if day else len(analysis.splits)
    return SplitRow(
        analysis.experiment_id,
        scope,
        day,
        sum(units),
        min(units),
        listed([f"{n:,} in {name}" for n, name in zip(units, analysis.variants, strict=True)]),
        planned is not None,
        once.statistic,
        # A split that is declared to change has no reason to be even.
        min(p_value, 1.0) if planned or not analysis.phases else 1.0,
        phase + 1,
    )


def read_splits(
    evidence: Evidence, judged: Sequence[tuple[SplitRow, Outcome]], *, may_be_ramp: bool = True
) -> Readings:
    if not judged:
        return skipped("no user is assigned")
    failed = [row for row, outcome in judged if outcome.failures]
    if not failed:
        overall = [row for row, _ in judged if row.scope == "assigned"]
        worst = min(overall, key=lambda row: row.corrected_p_value)
        message = " ".join(_sentence(evidence, row, "fits") + "." for row in overall[:4])
        message += f" So it is in the {len(overall) - 4} later phases." if overall[4:] else ""
        return [(EXPERIMENT, Reading("pass", message, worst.chi_square, worst.corrected_p_value))]

    changes = [row for row in failed if row.scope == "change"]
    misfits = [r for r in failed if r.scope != "change" and (r.has_weights or not changes)]
    days = sorted((row for row in misfits if row.day), key=lambda row: row.corrected_p_value)
    named = [row for row in misfits if not row.day][:4] + days[:1]
    sentences = [
        f"{_sentence(evidence, row, 'does not fit')} ({p_is(row.corrected_p_value)})."
        for row in named
    ]
    if days[1:]:
        sentences.append(f"It is also off on {listed(sorted(str(r.day) for r in days[1:]), 3)}.")
    if changes:
        sentences.append(
            f"The split of new {evidence.analysis.units_name} changes from day to day "
            f"({p_is(changes[0].corrected_p_value)}), and pooling those days biases every result."
        )
        sentences.append(
            "If that was a ramp, declare it, with the times from your own records: "
            f"`{phases_to_paste(evidence)}`. If not, find what drops or misroutes users."
            if may_be_ramp
            else "Find what drops or misroutes users."
        )
    elif not named[0].has_weights:
        sentences.append("Give the planned weights, so that the split can be checked.")
    elif failed[0].scope == "triggered":
        sentences.append("Treatment changes who triggers: use a trigger that it cannot affect.")
    else:
        sentences.append("Find what drops or misroutes users, fix it and run the experiment again.")
    is_alert, first = any(o.status == "alert" for _, o in judged), (named + changes)[0]
    reading = Reading(
        "alert" if is_alert else "note",
        " ".join(sentences),
        first.chi_square,
        first.corrected_p_value,
    )
    return [(EXPERIMENT, reading)]


def _sentence(evidence: Evidence, row: SplitRow, verb: str) -> str:
    analysis = evidence.analysis
    weights, who = analysis.splits[row.phase - 1][1], row.scope.capitalize()
    if row.day:
        who = f"On {row.day}, new"
    elif analysis.phases:
        who = f"In phase {row.phase}, {row.scope}"
    found = f"{who} {analysis.units_name} are {row.split}"
    if weights:
        return f"{found}, which {verb} the planned " + "/".join(f"{100 * w:.3g}" for w in weights)
    return found if analysis.phases else f"{found}, which {verb} an even split"
