"""Did events go missing, in one variant or in all?"""

from collections.abc import Sequence

from twyman.analysis.evidence import Evidence
from twyman.checks.families import corrected
from twyman.checks.frames import LossRow
from twyman.checks.rows import Reading, Readings, Subject, skipped
from twyman.checks.suites import Outcome
from twyman.checks.wording import p_is, percent
from twyman.stats.errors import NotEstimable
from twyman.stats.telemetry import LEAST_USERS, LossArm, telemetry_loss
from twyman.summaries.requests import loss_variables


def loss_rows(evidence: Evidence) -> list[LossRow]:
    analysis, everyone, rows = evidence.analysis, evidence.everyone, []
    for kind in evidence.plan.loss:
        lost, at_risk, lost_any, had_any = loss_variables(evidence.plan, kind)
        arms = [
            LossArm(moments, users, round(lossy))
            for moments, users, lossy in zip(
                everyone.moments([lost, at_risk]),
                everyone.independent(list(map(round, everyone.totals(had_any)))),
                # Only in a simple sample can the few users with any loss just be counted.
                everyone.totals(had_any if analysis.design_columns else lost_any),
                strict=True,
            )
        ]
        for variant, arm in zip(analysis.variants[1:], arms[1:], strict=True):
            try:
                gap, p_value = telemetry_loss(arms[0], arm)
            except NotEstimable:
                continue
            rates = arms[0].loss_rate, arm.loss_rate
            names = analysis.experiment_id, variant, kind
            rows.append(LossRow(*names, *rates, max(rates), abs(gap), p_value, p_value))
    for row, p_value in zip(rows, corrected(evidence, [r.p_value for r in rows]), strict=True):
        row.corrected_p_value = p_value
    return rows


def read_loss(evidence: Evidence, judged: Sequence[tuple[LossRow, Outcome]]) -> Readings:
    if not evidence.plan.loss:
        return skipped(
            "loss shows only in events with a sequence_number or a page_view_id, or through "
            "settings.paired_events"
        )
    tested = {row.variant for row, _ in judged}
    readings = [(Subject(variant=row.variant), _read(evidence, row, o)) for row, o in judged]
    for variant in evidence.analysis.variants[1:]:
        if variant not in tested:
            reason = f"a variant has under {LEAST_USERS} users whose loss could be seen"
            readings += skipped(reason, Subject(variant=variant))
    return readings


def _read(evidence: Evidence, row: LossRow, outcome: Outcome) -> Reading:
    found = (
        f"Judging by {row.evidence}, {row.variant} loses {percent(row.variant_loss)} of events "
        f"and {evidence.analysis.variants[0]} loses {percent(row.control_loss)} "
        f"({p_is(row.p_value)})."
    )
    if outcome.found("unequal"):
        found += " The gap passes for a change in behaviour: fix the logging and run it again."
    elif outcome.found("heavy"):
        found += " Lifts of counts survive equal loss, but those of proportions may not: fix it."
    elif outcome.found("slightly_unequal"):
        found += " The gap is real but tiny: doubt only lifts of about its size."
    else:
        found = " ".join([found, *map(str, outcome.failures)])
    return Reading(outcome.status, found, row.variant_loss - row.control_loss, row.p_value)
