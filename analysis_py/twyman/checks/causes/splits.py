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
from twyman.checks.splits import split_rows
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

    failed = {row.scope for row in split_rows(evidence) if row.chi_square == check.statistic}
    rows = _units(people, analysis, timeline, is_triggered := failed == {"triggered"})
    attributes = common_values(people, rows, evidence.assigned_users("units"))
    counter = Counter(people, rows, attributes, timeline, variants, to_counts)
    if not counter.days:
        return None
    noun = "triggered " * is_triggered + analysis.units_name
    return _told(Teller(check, counter, counter.search(Imbalance()), noun), analysis, planned)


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

    (seen, due), (others_seen, others_due) = (
        teller.inside[key],
        teller.inside.sum(axis=0) - teller.inside[key],
    )
    # Had the variant kept step with the others.
    usual = others_seen * due / others_due if others_due else due
    if not has_surplus:
        amount = roughly(1 - seen / usual) if seen else "all"
        fault = f"{variant} lacks {amount} of its {teller.who}"
    elif usual:
        fault = f"{variant} has {roughly(seen / usual - 1)} too many {teller.who}"
    else:
        fault = f"{variant} has {seen:,.0f} {teller.who}, all beyond its share"
    fit = "is even" if np.ptp(planned) == 0 else "fits the plan"
    found = teller.found(fault, f"the split {'is off too' if cause.has_remainder else fit}", by_day)
    current = [name for name, _ in cause.conditions if name in teller.counter.people.current_labels]
    caveat = f" That holds only if treatment cannot change {' or '.join(current)}." * bool(current)
    return found._replace(sentences=found.sentences + caveat)
