"""Checks of the rows that each metric reads. An alert makes that metric's results untrusted."""

from functools import partial

from twyman.analysis.balance import LEVEL
from twyman.analysis.evidence import Evidence
from twyman.checks.ended_early import ended_early
from twyman.checks.id_match import id_match
from twyman.checks.lost_rows import lost_rows
from twyman.checks.reach import Reach, Use
from twyman.checks.rows import EXPERIMENT, CheckRow, Reading, skipped, to_rows
from twyman.checks.wording import listed, p_is

# A rarer name may be no event's, but a cell of a column that was mapped by mistake.
_LEAST_ROWS_TO_SHOW = 5


def source_checks(evidence: Evidence) -> list[CheckRow]:
    reach, rows = Reach(evidence), []
    for name, judge, passed in (
        ("id_match", id_match, "Nothing suggests that the sources name users differently."),
        ("lost_rows", lost_rows, "No metric lacks rows or values that could change it."),
        ("missing_event", missing_event, "Every event that a metric is built on occurs."),
    ):
        readings = skipped("the experiment has no users")
        if any(reach.users):
            readings = reach.readings(partial(judge, reach), passed)
        rows += to_rows(evidence.analysis.experiment_id, name, readings)
    rows += to_rows(evidence.analysis.experiment_id, "ended_early", ended_early(evidence))
    balance = [(EXPERIMENT, _balance(*pair)) for pair in evidence.balance.items()]
    return rows + to_rows(evidence.analysis.experiment_id, "covariate_balance", balance)


def _balance(name: str, p_value: float) -> Reading:
    if p_value >= LEVEL:
        message = (
            f"The covariate {name} has no clear difference between variants ({p_is(p_value)})."
        )
        return Reading("pass", message, p_value=p_value)
    return Reading(
        "note",
        f"The covariate {name} is not used, because it differs between the variants "
        f"({p_is(p_value)}). A dimension table holds today's values, which treatment may have "
        "changed, and adjusting for those would distort the effect. To use it, put its value from "
        "before exposure in the assignments.",
        p_value=p_value,
    )


def missing_event(reach: Reach, use: Use) -> Reading | None:
    counts = {
        r["event_name"]: r["row_count"] for r in reach.evidence.aggregates.rows("event_names")
    }
    missing = [name for name in use.needed_events if name not in counts]
    if not (missing and counts):
        return None
    common = sorted(counts, key=lambda name: (-counts[name], name))
    shown = [f"'{n[:60]}'" for n in common if counts[n] >= _LEAST_ROWS_TO_SHOW and "@" not in n]
    seen = f"These do: {listed(shown, 12)}." if shown else "Check the column of event names."
    return Reading(
        "alert",
        f"No event named '{missing[0]}' occurs, so there is nothing to count. {seen} "
        f"Give yours in {use.needed_events[missing[0]]}.",
    )
