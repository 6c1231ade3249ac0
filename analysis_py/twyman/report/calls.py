"""A variant's decision as a reader needs it: its state, the reason, the figures, the next step."""

import re
from typing import NamedTuple

from twyman.checks.wording import quotation
from twyman.report.prose import plain
from twyman.report.readings import Reading, read_result
from twyman.report.results import Experiment, Row
from twyman.report.wording import UNTRUSTED, label

_NEXT_STEPS = {
    "roll_back": "Switch it off, then find the cause of the harm.",
    "untrustworthy": "Fix what the alert names, and do not act on these numbers.",
    "ship": "Roll it out.",
    "do_not_ship": "Keep control.",
    "keep_running": "Wait for the planned end.",
    "waiting": "Wait for the last users' windows to close.",
    "not_started": "Nothing, until it starts.",
}
_WITHOUT_AN_END = {
    "ship": "Roll it out, and record when you stopped it.",
    "do_not_ship": "Keep control, and record when you stopped it.",
    "keep_running": "Let it run.",
}
_FIGURES = re.compile(r": [+-][\d.,e+-]+%? \([^()]*p [=<] [^()]*\)")
_POINTERS = re.compile(
    r" See also [^.]* in experiment_checks\.| Secondary metrics have [\d,]+ alert.*?\.(?= |$)"
)


class Call(NamedTuple):
    variant: str
    state: str  # the decision, or else not_started or waiting
    reason: str
    figures: list[str]  # sentences: on each breached guardrail, or else on the primary metric
    cause: str  # the first sentence of the gravest alert
    next_step: str
    lift: Reading | None  # the primary metric's, unless it would contradict the decision


def calls(experiment: Experiment) -> list[Call]:
    return [_call(row, experiment) for row in experiment.decisions]


def _call(row: Row, experiment: Experiment) -> Call:
    state = experiment.state(row)
    own = [read_result(r, experiment) for r in experiment.key_results if r.variant == row.variant]
    primary = next((reading for reading in own if reading.row.role == "primary"), None)
    if state == "roll_back":
        told = [reading for reading in own if experiment.is_breached(reading.row)]
    else:
        told = [primary] if primary and primary.row.is_trusted else []
    # A breach with no interval still comes first, unless the reason gives its size.
    unsaid = [r for r in told if r.row.status != "ok" and r.change not in row.reason]
    harms = [f"{_move(reading, experiment)}." for reading in unsaid if state == "roll_back"]
    told = [reading for reading in told if reading.row.status == "ok"]

    reason = _POINTERS.sub("", row.reason)  # those checks are listed right below it
    for check in experiment.checks:
        if check.status in ("alert", "note"):
            reason = reason.replace(f" {quotation(check)}", "")
    # Corrected figures are in no table, so they stay where the decision gives them.
    is_corrected = any("corrected" in found for found in _FIGURES.findall(reason))
    if told and reason.startswith(told[0].row.metric) and not is_corrected:
        reason = _FIGURES.sub("", reason, count=1)
    alerts = [c for c in experiment.bearing if c.status == "alert" and _is_on(c, row.variant)]
    cause = re.split(r"(?<=\.) ", alerts[0].message)[0] if alerts else ""
    agrees = (
        primary
        and primary.change
        and (state in ("ship", "keep_running", "waiting") or primary.tone == "worse")
    )
    return Call(
        row.variant,
        state,
        " ".join([*harms, plain(reason, experiment)]),
        [_in_a_sentence(reading, experiment, is_corrected) for reading in told],
        plain(cause, experiment),
        _next_step(state, primary, experiment),
        primary if agrees else None,
    )


def _is_on(check: Row, variant: str) -> bool:
    return check.variant in (None, variant)


def _move(reading: Reading, experiment: Experiment) -> str:
    row, metric = reading.row, experiment.metric(reading.row.metric)
    before, after = metric.value(row.control_value), metric.value(row.variant_value)
    noun = "difference" if row.lift is None else "lift"
    adjusted = f" after adjustment ({reading.observed} as observed)" if reading.observed else ""
    return f"{metric.label} went from {before} to {after}: a {noun} of {reading.change}{adjusted}"


def _in_a_sentence(reading: Reading, experiment: Experiment, is_beside_corrected: bool) -> str:
    its = "Uncorrected, its" if is_beside_corrected or reading.correction else "Its"
    interval = f"{its} {experiment.interval_name} is {reading.interval}."
    correction = "" if is_beside_corrected else reading.correction
    caveat = correction if reading.row.is_trusted else UNTRUSTED
    return f"{_move(reading, experiment)}. {interval} {caveat}".rstrip()


def _next_step(state: str, primary: Reading | None, experiment: Experiment) -> str:
    stage = experiment.stage
    if stage and state in ("ship", "inconclusive", "keep_running"):
        name = label(stage.stage) if stage.stage == "ab" else label(stage.stage).lower()
        if stage.stage == "full":
            is_ahead = stage.status == "upcoming"
            return "Start the full rollout." if is_ahead else "Watch the full rollout's limits."
        if stage.decision == "advance":
            return _NEXT_STEPS["ship"]
        if stage.stage != "ab" or stage.status == "upcoming":
            return f"Complete the {name} before going further."
    if experiment.is_open_ended and state in _WITHOUT_AN_END:
        return _WITHOUT_AN_END[state]
    if state == "keep_running" and experiment.looks:
        return "Wait for an early stop, or the planned end."
    if state in ("ship", "do_not_ship") and not experiment.overview.is_complete:
        return "Keep the split as it is until the other variants end."
    if state != "inconclusive":
        return _NEXT_STEPS.get(state, "")
    if primary and primary.tone == "fading":
        return "Run it longer, to see what lasts."
    if primary and primary.tone in ("unclear", "missing"):
        return "Keep control, or test it again with more users."
    return "Settle what is in doubt before you decide."
