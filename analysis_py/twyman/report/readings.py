"""What a result says: its change, the interval that is valid now, and whether it is good news."""

from collections.abc import Callable
from typing import NamedTuple

from twyman.report.results import Experiment, Row
from twyman.report.wording import label, signed, signed_percent


class Reading(NamedTuple):
    row: Row
    tone: str  # better, worse, unclear, untrusted or missing
    verdict: str
    change: str
    interval: str
    point: float | None  # these three place it on a plot; an end is None where unbounded
    low: float | None
    high: float | None


def read_result(row: Row, experiment: Experiment) -> Reading:
    """Until the planned end only the sequential interval is valid, so that one is shown."""
    is_final = experiment.overview.is_complete
    if row.lift is None:  # control is zero, so only the difference has a meaning
        ends = (row.ci_low, row.ci_high) if is_final else (row.sequential_low, row.sequential_high)
        change = "" if row.effect is None else f"{signed(row.effect)} abs."
        interval = _interval(*ends, signed)
    else:
        ends = (
            (row.lift_low, row.lift_high)
            if is_final
            else (row.sequential_lift_low, row.sequential_lift_high)
        )
        change, interval = signed_percent(row.lift), _interval(*ends, signed_percent)
    if row.status != "ok":
        tone = "missing" if row.is_trusted else "untrusted"
        return Reading(
            row, tone, label(row.status), change, change and "no interval", None, None, None
        )
    return Reading(row, *_judge(row), change, interval, row.lift, *ends)


def read_guardrail(row: Row, experiment: Experiment) -> Reading:
    """The harm against its margin. Positive is worse, whichever way the metric points."""
    show = signed_percent if row.is_relative else signed
    tone = {"pass": "better", "fail": "worse"}.get(row.verdict, "unclear")
    verdict = label(row.verdict)
    # A failure stands despite any doubt, since it rolls back.
    if row.verdict != "fail" and _is_doubted(row, experiment):
        tone, verdict = "untrusted", f"{verdict}, untrusted"
    if row.harm is None:
        return Reading(row, tone, verdict, "", "", None, None, None)
    ends = row.harm_low, row.harm_high
    return Reading(row, tone, verdict, show(row.harm), _interval(*ends, show), row.harm, *ends)


def margin(guardrail: Row) -> str:
    return (signed_percent if guardrail.is_relative else signed)(guardrail.margin)


def _is_doubted(guardrail: Row, experiment: Experiment) -> bool:
    """A shifted denominator alone leaves no doubt, since the harm's bounds allow for it."""
    key = guardrail.metric, guardrail.variant
    if all(row.is_trusted for row in experiment.deciding if (row.metric, row.variant) == key):
        return False
    raised = {alert.check_name for alert in experiment.alerts if alert.metric == guardrail.metric}
    return not (experiment.overview.is_trusted and raised == {"denominator_shift"})


def _judge(row: Row) -> tuple[str, str]:
    if not row.is_trusted:
        return "untrusted", "Untrusted"
    if not row.is_significant:
        return "unclear", "Unclear"
    is_better = (row.effect > 0) == (row.better == "higher")
    return ("better", "Better") if is_better else ("worse", "Worse")


def _interval(low: float | None, high: float | None, show: Callable[[float], str]) -> str:
    if low is None:
        return "unbounded" if high is None else f"at most {show(high)}"
    return f"at least {show(low)}" if high is None else f"{show(low)} to {show(high)}"
