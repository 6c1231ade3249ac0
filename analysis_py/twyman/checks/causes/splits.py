"""Which users does a variant lack, and since when?"""

import numpy as np

from twyman.analysis.evidence import Evidence
from twyman.checks.causes.attributes import common_values
from twyman.checks.causes.counting import Counter
from twyman.checks.causes.people import People
from twyman.checks.causes.rows import Explanation
from twyman.checks.causes.telling import Teller, roughly, shares
from twyman.checks.causes.timeline import Timeline
from twyman.checks.rows import CheckRow
from twyman.checks.splits import read_splits, split_rows
from twyman.checks.suites import judge_rows
from twyman.plan.model import Analysis
from twyman.stats.faults import Imbalance


def explain_split(check: CheckRow, evidence: Evidence, people: People) -> Explanation | None:
    analysis, variants = evidence.analysis, len(evidence.analysis.variants)
    starts_us = [start_us for start_us, _ in analysis.splits]
    timeline = Timeline(evidence, starts_us)
    # A phase that the check cannot test has no shares, and its users are left out.
    planned = np.array([w if w and all(w) else [0] * variants for _, w in analysis.splits])
    planned = planned[np.searchsorted(starts_us, timeline.starts_us, side="right") - 1]
    if not planned.any():
        return None

    def to_counts(sums: np.ndarray) -> np.ndarray:
        return Imbalance.counts(sums[..., 0] * planned.any(axis=1, keepdims=True), planned)

    splits = split_rows(evidence)
    failed = {row.scope for row in splits if row.chi_square == check.statistic}
    rows = _units(people, analysis, timeline, is_triggered := failed == {"triggered"})
    attributes = common_values(people, rows, evidence.assigned_users("units"))
    counter = Counter(people, rows, attributes, timeline, variants, to_counts)
    if not counter.days:
        return None
    noun = "triggered " * is_triggered + analysis.units_name
    cause = counter.search(Imbalance())
    told = _told(Teller(check, counter, cause, noun), analysis, planned)
    if not cause.conditions:
        return told
    # A ramp changes the split for everyone, and declaring one would hide a fault among a few.
    judged = list(zip(splits, judge_rows("sample_ratio", splits), strict=True))
    [(_, reading)] = read_splits(evidence, judged, may_be_ramp=False)
    return told._replace(alert=reading.message)


def _units(people: People, analysis: Analysis, timeline: Timeline, is_triggered: bool) -> str:
    if not people.have_ids:
        return people.without_ids(analysis, timeline)
    model = "exposures" if is_triggered else "enrolments"
    rows = f"""
        select own.user_key, own.variant_key, {timeline.period_of("assigned_us")} as period,
            1 as part, 1 as whole
        from ({people.one_for_each_unit(model, analysis)}) as chosen
        inner join {people.model("enrolments")} as own on chosen.user_key = own.user_key
        where own.analysis_key = {analysis.key}
    """
    return people.with_attributes(rows, analysis, is_of_units=True)


def _told(teller: Teller, analysis: Analysis, planned: np.ndarray) -> Explanation:
    cause = teller.cause
    has_surplus, key = divmod(cause.direction, len(analysis.variants))
    variant, others = analysis.variants[key], teller.counter.total - cause.counts
    own, expected = shares(cause.counts[:, key], cause.counts[..., :1].sum(axis=1)).T
    rest = shares(others[:, key, 0], others[..., 0].sum(axis=1))
    by_day = teller.by_day(f"Share of new {teller.noun} in {variant}", own, expected, rest)
    if not teller.is_confined:
        return teller.not_found(by_day)
    fault = _fault(teller.inside, key, bool(has_surplus), teller.who)
    fit = "is even" if np.ptp(planned) == 0 else "fits the plan"
    elsewhere = f"the split {'is off too' if cause.has_remainder else fit}"
    otherwise = _had_users_moved(teller, key, variant) if cause.conditions else ""
    return teller.found(f"{variant} {fault}", elsewhere, by_day, otherwise)


def _had_users_moved(teller: Teller, key: int, variant: str) -> str:
    """A loss among all users, while treatment moves some between values, gives the same counts."""
    everyone = teller.counter.total[teller.span].sum(axis=0)
    seen, due = everyone[key]
    days = " on those days" * bool(teller.cause.days)
    return f"{variant} {_fault(everyone, key, seen > due, f'{teller.noun} of every kind')}{days}"


def _fault(counts: np.ndarray, key: int, has_surplus: bool, who: str) -> str:
    (seen, due), (others_seen, others_due) = counts[key], counts.sum(axis=0) - counts[key]
    # Had the variant kept step with the others.
    usual = others_seen * due / others_due if others_due else due
    if not has_surplus:
        return f"lacks {roughly(1 - seen / usual) if seen else 'all'} of its {who}"
    if usual:
        return f"has {roughly(seen / usual - 1)} too many {who}"
    return f"has {seen:,.0f} {who}, all beyond its share"
