"""Did each user, and each unit, get only one variant, and in time to take part?"""

from collections.abc import Sequence

from twyman.analysis.evidence import Evidence
from twyman.checks.devices import split_by_device
from twyman.checks.families import corrected
from twyman.checks.frames import OverlapRow
from twyman.checks.rows import EXPERIMENT, Reading, Readings, skipped
from twyman.checks.suites import Outcome
from twyman.checks.wording import counted, percent
from twyman.stats.counts import excess_share


def overlap_rows(evidence: Evidence) -> list[OverlapRow]:
    """For users, and then for any units."""
    rows = []
    for kind in ("users", "units") if evidence.analysis.experiment.cluster else ("users",):
        in_two, total = (evidence.assigned_users(c) for c in (f"{kind}_in_two_variants", kind))
        if total:
            share, p_value = excess_share(in_two, total)
            after = corrected(evidence, [p_value])[0]
            rows.append(
                OverlapRow(evidence.analysis.experiment_id, total, in_two, share, p_value, after)
            )
    return rows


def read_overlap(evidence: Evidence, judged: Sequence[tuple[OverlapRow, Outcome]]) -> Readings:
    if not judged:
        return skipped("no user is assigned")
    row, outcome = judged[0]
    for units, of_units in judged[1:]:
        if of_units.failures and outcome.status != "alert":
            message = (
                f"In {units.users_in_two_variants:,} of {units.users:,} values of "
                f"{evidence.analysis.experiment.unit} ({percent(units.share)}), users have "
                "different variants. Check that it was the unit, and who has changed theirs."
            )
            return [(EXPERIMENT, Reading(of_units.status, message, units.share, units.p_value))]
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
    if advice := split_by_device(evidence):
        messages |= dict.fromkeys(["note", "alert"], f"{found} {advice}")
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
