"""What a result says: its change, the interval that is valid now, and whether it is good news."""

from collections.abc import Callable
from typing import NamedTuple

from twyman.checks.wording import p_is
from twyman.report.results import Experiment, Row
from twyman.report.wording import label, signed_percent

Show = Callable[[float], str]


class Reading(NamedTuple):
    row: Row
    tone: str  # better, fading, worse, unclear, untrusted or missing
    verdict: str
    change: str = ""
    interval: str = ""
    point: float | None = None  # these three place it on a plot; an end is None where unbounded
    low: float | None = None
    high: float | None = None
    observed: str = ""  # the change before variance reduction, where that reads differently
    correction: str = ""  # why an interval that misses zero is not significant
    caveat: str = ""


def read_result(row: Row, experiment: Experiment) -> Reading:
    """Until the planned end only the sequential interval is valid, so that one is shown."""
    is_final = not experiment.is_sequential
    if row.lift is None:  # control is zero, so only the difference has a meaning
        show: Show = experiment.metric(row.metric).difference
        ends = (row.ci_low, row.ci_high) if is_final else (row.sequential_low, row.sequential_high)
        change, observed = "" if row.effect is None else f"{show(row.effect)} abs.", ""
    else:
        show = signed_percent
        ends = (
            (row.lift_low, row.lift_high)
            if is_final
            else (row.sequential_lift_low, row.sequential_lift_high)
        )
        change, observed = show(row.lift), _observed(row)
    if row.status != "ok":
        tone, verdict = "missing", label(row.status)
        if experiment.is_breached(row):  # a canary can prove a harm that has no interval
            tone, verdict = "worse", "Past its margin"
        if change and not row.is_trusted:
            tone, verdict = "untrusted", f"{verdict}, untrusted"
        return Reading(row, tone, verdict, change, change and "no interval")
    tone, verdict = _judge(row, experiment)
    correction = _correction(row, ends, is_final) if tone == "unclear" else ""
    verdict += " once corrected" * bool(correction)
    interval = interval_in_words(*ends, show)
    return Reading(row, tone, verdict, change, interval, row.lift, *ends, observed, correction)


def read_guardrail(row: Row, experiment: Experiment) -> Reading:
    """The harm against its margin. Positive is worse, whichever way the metric points."""
    tone = {"pass": "better", "fail": "worse"}.get(row.verdict, "unclear")
    verdict, caveat = label(row.verdict), ""
    result = experiment.deciding_result(row.metric, row.variant)
    if result and not result.is_trusted:
        if _is_only_shifted(row, experiment):
            verdict += ", lift untrusted"
            caveat = "Its lift is untrusted because its number of rows changed."
        else:
            verdict += ", untrusted"
            tone = tone if row.verdict == "fail" else "untrusted"  # a failure still rolls back
    show, harm, ends = _harm_scale(row, experiment), row.harm, (row.harm_low, row.harm_high)
    interval = "" if harm is None else interval_in_words(*ends, show)
    if harm is None and result and row.verdict == "fail":  # proved by a test that has no bounds
        change = result.lift if row.is_relative else result.effect
        harm = change and (change if result.better == "lower" else -change)
    if harm is None:
        return Reading(row, tone, verdict, caveat=caveat)
    size = show(abs(harm))[1:] + (" worse" if harm > 0 else " better" if harm < 0 else "")
    return Reading(row, tone, verdict, size, interval, row.harm, *ends, caveat=caveat)


def margin(guardrail: Row, experiment: Experiment) -> str:
    return _harm_scale(guardrail, experiment)(guardrail.margin)


def interval_in_words(low: float | None, high: float | None, show: Show) -> str:
    if low is None:
        return "unbounded" if high is None else f"at most {show(high)}"
    return f"at least {show(low)}" if high is None else f"{show(low)} to {show(high)}"


def _harm_scale(row: Row, experiment: Experiment) -> Show:
    return signed_percent if row.is_relative else experiment.metric(row.metric).difference


def _is_only_shifted(guardrail: Row, experiment: Experiment) -> bool:
    """A shifted denominator alone leaves no doubt on the verdict, whose bounds allow for it."""
    raised = {alert.check_name for alert in experiment.alerts if alert.metric == guardrail.metric}
    return experiment.overview.is_trusted and raised == {"denominator_shift"}


def _observed(row: Row) -> str:
    if not row.control_value or row.variant_value is None:
        return ""
    seen = (row.variant_value - row.control_value) / abs(row.control_value)
    # Any smaller gap is lost in the rounding of the two values.
    is_apart = abs(seen - row.lift) >= 0.002 or seen * row.lift < 0
    return signed_percent(seen) if is_apart else ""


def _correction(row: Row, ends: tuple[float | None, float | None], is_final: bool) -> str:
    low, high = ends
    misses_zero = (low is not None and low > 0) or (high is not None and high < 0)
    alone = row.p_value if is_final else row.sequential_p_value
    if not misses_zero or alone is None or row.corrected_p_value is None:
        return ""
    return (
        f"On its own it has {p_is(alone)}, but corrected for the number of comparisons it has "
        f"{p_is(row.corrected_p_value)}, which is not significant."
    )


def _judge(row: Row, experiment: Experiment) -> tuple[str, str]:
    if not row.is_trusted:
        return "untrusted", "Untrusted"
    if not row.is_significant:
        return "unclear", "Unclear"
    if (row.effect > 0) != (row.better == "higher"):
        return "worse", "Worse"
    fades = any(
        (alert.check_name, alert.metric, alert.variant) == ("novelty", row.metric, row.variant)
        and (alert.statistic or 0) * row.effect < 0
        for alert in experiment.alerts
    )
    return ("fading", "Fading") if fades else ("better", "Better")
