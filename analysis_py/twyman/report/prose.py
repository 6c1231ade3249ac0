"""Rewords stored sentences for readers who know no identifiers.

Sealed experiments keep the sentences of the version that wrote them, so this is done on display.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from twyman.report.metrics import Metric
from twyman.report.readings import read_result
from twyman.report.results import Experiment, Results, Row
from twyman.report.wording import UNTRUSTED, label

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
_CHECK_NAMES = re.compile(r"\b(Alert|Note) \((\w+)\):")
_AMOUNT = r"[+-]?\d++(?:,\d{3})*+(?:\.\d+)?+(?:e[+-]\d+)?+(?!%)"
_AMOUNTS = re.compile(
    (
        r"(?P<values>went from # to #|are past # \(control|is #, [a-z, ]+ its limit of #"
        r"|\(now #\)|# in control and # in the new version)"
        r"|is # (?:worse|better)|harm is from # to #|its margin of #"
        r"|Harm of up to #(?= to (?P<of>.+?) is not excluded)"
    ).replace("#", _AMOUNT)
)


class Finding(NamedTuple):
    check: Row
    subject: str
    message: str
    alone: str  # the message where no subject stands beside it


def plain(text: str | None, about: Experiment | Results | None = None) -> str:
    """With metrics' labels and units, words for tables' names, and quotes for backticks."""
    metrics = about.metrics if about else {}

    def reword(found: re.Match[str]) -> str:
        if found["code"]:
            return f'"{found["code"]}"'
        return metrics[found[0]].label if found[0] in metrics else _TABLES.get(found[0], found[0])

    text = _CHECK_NAMES.sub(lambda found: f"{found[1]} ({label(found[2]).lower()}):", text or "")
    return _NAMES.sub(reword, _with_units(text, metrics))


def _with_units(text: str, metrics: Mapping[str, Metric]) -> str:
    """An amount is of the metric that was named last."""

    def reword(found: re.Match[str]) -> str:
        subjects = (
            rf"\b({'|'.join(map(re.escape, metrics))})(?= is [\d-]| went from| \(now|: [\d-])"
        )
        named = [found["of"]] if found["of"] else re.findall(subjects, text[: found.end()])
        metric = metrics.get(named[-1]) if named else None
        if not (metric and metric.unit):
            return found[0]

        def show(number: re.Match[str]) -> str:
            amount = float(number[0].replace(",", ""))
            if found["values"]:
                return metric.value(amount)
            return metric.difference(amount)[number[0][0] not in "+-" :]

        return re.sub(_AMOUNT, show, found[0])

    return _AMOUNTS.sub(reword, text)


def finding(check: Row, experiment: Experiment) -> Finding:
    metric = check.metric and experiment.metric(check.metric).label
    subject = metric, check.segment, check.variant if experiment.has_many_variants else None
    message = " ".join([plain(check.message, experiment), *_caveats(check, experiment)])
    is_named = not metric or metric in message or check.metric in message
    alone = message if is_named else f"For {metric}: {message}"
    return Finding(check, " · ".join(filter(None, subject)), message, alone)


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
