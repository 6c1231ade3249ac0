"""The warehouse's counts as an earlier night had them."""

import pyarrow as pa

from twyman.analysis.aggregates import Aggregates
from twyman.summaries.replay import Night


def counts_on(night: Night, aggregates: Aggregates) -> Aggregates:
    """Only enrolment can be rewound. To read any other count fails, since it has later days."""

    def enrolment() -> pa.Table:
        counts = aggregates.group("enrolment_counts", analysis_key=night.source.key)
        if not counts:
            return pa.table({})
        keys = [night.request.analysis.key] * len(counts["day_number"])
        is_past = counts["day_number"] < night.plan.calendar.day_of(night.plan.as_of_us)
        return pa.table(counts | {"analysis_key": keys}).filter(is_past)

    return Aggregates(lambda name: {"twyman_enrolment_counts": enrolment}[name]())
