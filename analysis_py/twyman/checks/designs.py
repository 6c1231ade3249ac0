"""Was the experiment randomised as its definition says, and do a switchback's slots stand apart?"""

import numpy as np

from twyman.analysis.evidence import Evidence
from twyman.checks.families import corrected, headlines, run_family
from twyman.checks.rows import EXPERIMENT, Reading, Readings, Subject, skipped
from twyman.checks.wording import p_is
from twyman.plan.variables import nonzero
from twyman.stats.balance import balance_p_value
from twyman.stats.carrying import carry_over_test
from twyman.stats.counts import Finding
from twyman.stats.errors import NotEstimable

_UNBALANCED = 0.001


def assignment_unit(evidence: Evidence) -> Readings:
    analysis, unit = evidence.analysis, evidence.analysis.likely_unit
    if unit is None:
        message = f"Nothing suggests that anything but {analysis.units_name} were randomised."
        return [(EXPERIMENT, Reading("pass", message))]
    message = (
        f"Users who share a value of {unit} share their variant too, so that is what was "
        f"randomised, and the intervals are too narrow. Declare `unit: {unit}`. If users really "
        "were drawn one by one, declare `unit: user_id`."
    )
    if analysis.slots:
        message = (
            "The regions switch together, so they are not separate evidence, and the intervals are "
            "too narrow. Leave out `by`, which makes one slot of each time."
        )
    return [(EXPERIMENT, Reading("alert", message))]


def slot_coverage(evidence: Evidence) -> Readings:
    """Do rows reach every region's slots, and does every variant get the same hours?"""
    slots, everyone = evidence.analysis.slots, evidence.everyone
    if slots is None or not any(everyone.users()):
        return []
    metrics = [evidence.plan.metrics[name] for name in evidence.analysis.roles]
    active, present = np.zeros((2, len(slots.regions)))
    for outcomes in filter(None, (metric.deciding.outcomes for metric in metrics)):
        for arm in everyone.of_users([nonzero(outcomes[-1]), *slots.regions], None):
            active += arm.cross[0, 1:] + arm.users * arm.mean[0] * arm.mean[1:]
            present += arm.users * arm.mean[1:]
    if empty := int(((active < 0.5) & (present > 0.5)).sum()):
        message = (
            f"In {empty} of {int((present > 0.5).sum())} regions no slot has a row of any metric. "
            "Regions are matched as text: check that the sources spell them alike, and that they "
            "cover the same times, to the minute."
        )
        return [(EXPERIMENT, Reading("alert", message, empty))]
    p_value = balance_p_value(everyone.moments(slots.times))
    if corrected(evidence, [p_value])[0] < _UNBALANCED:
        message = (
            f"The variants get different times of the day or week ({p_is(p_value)}), so the time "
            "can pass for an effect. Draw each slot's variant at random, and run it again."
        )
        return [(EXPERIMENT, Reading("alert", message, p_value=p_value))]
    message = "Rows reach every region's slots, and the variants get like times of the week."
    return [(EXPERIMENT, Reading("pass", message, p_value=p_value))]


def carry_over(evidence: Evidence) -> Readings:
    analysis, subjects = evidence.analysis, headlines(evidence, "primary", "guardrail")
    if (slots := analysis.slots) is None:
        return []

    def test(subject: Subject) -> Finding:
        c = subjects[subject]
        if not (outcomes := c.estimand.outcomes):
            raise NotEstimable("undefined", "the metric is a quantile")
        after = slots.after(analysis.variants)
        after.append(after.pop(c.variant_key))
        arms = c.cohort.moments([*outcomes, *analysis.fixed_effects, *after])
        return carry_over_test(arms, is_ratio=len(outcomes) == 2)

    def read(subject: Subject, finding: Finding, is_significant: bool) -> Reading:
        slots_after = f"In slots that follow {subject.variant}, {subject.metric}"
        if not is_significant:
            message = f"{slots_after} is no different ({p_is(finding.p_value)})."
            return Reading("pass", message, finding.statistic)
        message = (
            f"{slots_after} differs by {finding.statistic:+.3g} ({p_is(finding.p_value)}). The "
            "effect outlasts the washout, so the result misses part of it: raise `washout_minutes`."
        )
        return Reading("alert", message, finding.statistic)

    readings = run_family(evidence, "carry_over", subjects, test, read)
    return readings or skipped("the experiment has no primary metric or guardrail")
