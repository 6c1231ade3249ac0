"""Refuses early stopping where earlier nights cannot be replayed."""

from collections.abc import Iterable, Mapping

from twyman.errors import InputError
from twyman.plan.estimands import MetricPlan
from twyman.plan.model import Analysis


def require_timed_rows(analyses: Iterable[Analysis], metrics: Mapping[str, MetricPlan]) -> None:
    for analysis in analyses:
        for name in analysis.watched if analysis.experiment.early_stopping else ():
            if len(metrics[name].totals) < len(metrics[name].shape.amounts):
                raise InputError(
                    f"experiments.{analysis.experiment_id}.early_stopping: '{name}' reads rows "
                    "without times, so no one can say what was known on each day. Give its values "
                    "as a table with times, or make it a secondary metric."
                )
