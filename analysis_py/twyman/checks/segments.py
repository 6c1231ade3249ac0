"""Are the segments the same people in every variant, and does the effect differ between them?"""

from collections import defaultdict
from collections.abc import Collection
from itertools import product

import numpy as np

from twyman.analysis.cohorts import Cohort
from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.checks.families import (
    BUDGETS,
    require_active,
    require_users,
    run_family,
)
from twyman.checks.rows import Reading, Readings, Subject, skipped
from twyman.checks.spread import Spread
from twyman.checks.wording import p_is, percent
from twyman.stats.counts import Finding, sample_ratio_sequential, segment_chi_square
from twyman.stats.errors import NotEstimable
from twyman.stats.phases import phase_shares

_NO_SEGMENTS = "the experiment has no segments"


def segment_shift(evidence: Evidence) -> Readings:
    analysis = evidence.analysis
    levels: dict[Subject, list[Cohort]] = {Subject(segment=name): [] for name in analysis.segments}
    for cohort in evidence.cohorts[1:]:
        levels[Subject(segment=cohort.segment)].append(cohort)

    def test(subject: Subject) -> Finding:
        if not levels[subject]:
            raise NotEstimable("insufficient_data", "there are no users")
        return segment_chi_square(np.transpose([_worth(evidence, c) for c in levels[subject]]))

    def read(subject: Subject, finding: Finding, is_significant: bool) -> Reading:
        if is_significant:
            return _shifted(_widest_gap(evidence, levels[subject]), finding)
        message = f"The mix of {subject.segment} has no clear imbalance ({p_is(finding.p_value)})."
        return Reading("pass", message, finding.statistic)

    readings = dict(run_family(evidence, "segment_shift", levels, test, read))
    planned = [
        (n, shares) for n, (_, shares) in enumerate(analysis.splits) if shares and all(shares)
    ]
    for cohort, (phase, shares) in product(evidence.cohorts[1:], planned):
        subject, users = Subject(segment=cohort.segment), cohort.units_in(phase)
        log_e, p_value = sample_ratio_sequential(users, shares) if any(users) else (0, 1)
        is_off = p_value * (len(evidence.cohorts) - 1) * len(planned) < BUDGETS["segment_ratio"]
        if is_off and readings[subject].status != "alert":
            split = "/".join(f"{count:,}" for count in users)
            found = (
                f"Users with {cohort.segment} {cohort.segment_value} split {split}, off the plan"
            )
            readings[subject] = _shifted(found, Finding(log_e, p_value))
    return list(readings.items()) or skipped(_NO_SEGMENTS)


def _worth(evidence: Evidence, cohort: Cohort) -> list[float]:
    """Its users in each arm, as they would be in a simple sample that is as informative."""
    if not evidence.analysis.design_columns:
        return list(cohort.users())
    wholes, samples = evidence.everyone.cells(), evidence.everyone.moments([])
    shares = phase_shares(wholes)
    return [
        sample.users
        * sum(shares.get(p, 0) * cell.users.users / whole[p].users.users for p, cell in own.items())
        for own, whole, sample in zip(cohort.cells(), wholes, samples, strict=True)
    ]


def _shifted(found: str, finding: Finding) -> Reading:
    message = (
        f"{found} ({p_is(finding.p_value)}). Such a segment holds different people in each "
        "variant, so all segments can improve while the total does not: read the total, and "
        "segment only by what treatment cannot change."
    )
    return Reading("alert", message, *finding)


def _widest_gap(evidence: Evidence, levels: list[Cohort]) -> str:
    users = np.array([cohort.users() for cohort in levels])
    present = np.flatnonzero(users.sum(axis=0))
    shares = users[:, present] / users[:, present].sum(axis=0)
    level = int(np.ptp(shares, axis=1).argmax())
    low, high = (
        f"{percent(shares[level, arm])} of {evidence.analysis.variants[present[arm]]}"
        for arm in (shares[level].argmin(), shares[level].argmax())
    )
    return f"Users with {levels[level].segment} {levels[level].segment_value} are {low} but {high}"


def heterogeneity(evidence: Evidence, shifted: Collection[str | None]) -> Readings:
    """`shifted` names the segmentations whose groups are not comparable."""
    levels: dict[Subject, list[Comparison]] = defaultdict(list)
    for c in evidence.comparisons:
        if c.estimand.decides and not c.cohort.is_everyone:
            levels[Subject(c.metric.name, c.variant, c.cohort.segment)].append(c)

    def test(subject: Subject) -> Spread:
        if subject.segment in shifted:
            raise NotEstimable("undefined", "the segments hold different people in each variant")
        return Spread.of(
            [
                (c.cohort.segment_value, effect)
                for c in levels[subject]
                if (effect := c.plain_effect) and _has_enough_users(evidence, c)
            ]
        )

    def read(subject: Subject, spread: Spread, is_significant: bool) -> Reading:
        return spread.reading(
            f"By {subject.segment}, the lift of {subject.metric} in {subject.variant}",
            "The total hides this: look for a bug, or a reason, in the odd segment.",
            is_significant,
        )

    readings = run_family(evidence, "heterogeneity", levels, test, read)
    has_segments = bool(evidence.analysis.segments)
    return readings or skipped("there is nothing to compare" if has_segments else _NO_SEGMENTS)


def _has_enough_users(evidence: Evidence, c: Comparison) -> bool:
    try:
        if outcomes := c.estimand.outcomes:
            require_active(evidence, c.cohort, c.variant_key, outcomes[0], c.metric.population)
        else:
            require_users(*c.independent_users)
    except NotEstimable:
        return False
    return True
