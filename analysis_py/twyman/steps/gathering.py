"""Gathers evidence, with trial caps only where the check for outliers can read them."""

from collections.abc import Sequence

from twyman.analysis.aggregates import Aggregates
from twyman.analysis.evidence import Evidence, gather
from twyman.checks.outliers import suspects
from twyman.plan.model import Analysis, Plan
from twyman.summaries.fold import Feed, summarise

# From this size, one user seldom stands out, and trying every cap costs more than going back.
_MANY_USERS = 100_000


def evidence_for(
    plan: Plan, analyses: Sequence[Analysis], aggregates: Aggregates, feed: Feed
) -> list[Evidence]:
    for analysis in analyses:
        counts = aggregates.rows("enrolled_users", analysis_key=analysis.key)
        if analysis.is_comparison and sum(row["users"] for row in counts) >= _MANY_USERS:
            analysis.without_trial_cap = set(plan.metrics)
    everything = gather(plan, analyses, aggregates, feed)

    untried = [
        (e.everyone, e.everyone.request.for_trial_caps(e.plan.metrics[n] for n in sorted(names)))
        for e in everything
        if e.analysis.without_trial_cap and (names := suspects(e))
    ]
    found = summarise([request for _, request in untried], feed)
    for cohort, request in untried:
        cohort.add_moments(request.groups, found[request.analysis.key])
    return everything
