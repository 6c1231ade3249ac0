"""Rewords stored sentences for readers who know no identifiers.

Sealed experiments keep the sentences of the version that wrote them, so this is done on display.
"""

import re
from typing import NamedTuple

from twyman.report.readings import read_result
from twyman.report.results import Experiment, Row
from twyman.report.wording import UNTRUSTED

_TABLES = {
    "experiment_checks": "the checks",
    "experiment_daily": "the cumulative effect",
    "experiment_days_since_exposure": "the effect by days since exposure",
    "experiment_guardrails": "the guardrails",
    "experiment_inputs": "the counts of rows read",
    "experiment_quantiles": "the quantile curves",
    "experiment_results": "the results",
    "experiment_reviews": "the review samples",
}
# A name with no underscore may also be an ordinary word, but not where it opens a sentence.
_NAMES = re.compile(r'`(?P<code>[^`\n]+)`|"[^"\n]*"|\b\w+_\w+|(?:^|(?<=[.?] ))\w+')


class Finding(NamedTuple):
    check: Row
    subject: str
    message: str


def plain(text: str | None, experiment: Experiment | None = None) -> str:
    """With labels for metrics' names, words for tables' names, and quotes for backticks."""
    metrics = experiment.metrics if experiment else {}

    def reword(found: re.Match[str]) -> str:
        if found["code"]:
            return f'"{found["code"]}"'
        return metrics[found[0]].label if found[0] in metrics else _TABLES.get(found[0], found[0])

    return _NAMES.sub(reword, text or "")


def finding(check: Row, experiment: Experiment) -> Finding:
    metric = check.metric and experiment.metric(check.metric).label
    subject = metric, check.segment, check.variant if experiment.has_many_variants else None
    message = [plain(check.message, experiment), *_caveats(check, experiment)]
    return Finding(check, " · ".join(filter(None, subject)), " ".join(message))


def _caveats(check: Row, experiment: Experiment) -> list[str]:
    """What a sentence on one metric leaves out: that it is spoilt, or tested among many."""
    result = experiment.deciding_result(check.metric, check.variant)
    if result is None or check.status == "skipped":
        return []
    if not result.is_trusted:
        # An alert in a sound experiment is itself the cause of the doubt.
        is_cause = check.status == "alert" and experiment.overview.is_trusted
        return [] if is_cause else [UNTRUSTED]
    if check.check_name == "borderline_p_value" and "corrected" not in check.message.lower():
        return list(filter(None, [read_result(result, experiment).correction]))
    return []
