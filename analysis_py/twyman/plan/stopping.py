"""What a metric's kind means for early stopping."""

from collections.abc import Iterable, Mapping

from twyman.errors import InputError
from twyman.plan.estimands import MetricPlan
from twyman.plan.model import Analysis, Plan
from twyman.plan.reductions import reduction_of
from twyman.plan.variables import Variable, nonzero

# `benchmarks.stopping.looks` shows that these hold the error.
SETTLED, ADDED_TO, REVISED, REPLACED = 0, 1, 4, 20


def pace_of(metric: MetricPlan) -> int:
    """How soon a score forgets the earlier ones, as a power of the days.

    Information alone says so only while new rows add to what is known. A row that moves a user's
    mean, or moves a user across a quantile, also undoes some of it.
    """
    if all(total.window.until_us for total in metric.totals):
        return SETTLED
    reductions = {reduction_of(total.measure) for total in metric.totals}
    if "last" in reductions:
        return REPLACED
    is_ranked = metric.deciding.level and not (metric.series and metric.series.is_of_rows)
    is_revised = is_ranked or metric.deciding.aggregation == "double" or reductions & {"max", "min"}
    return REVISED if is_revised else ADDED_TO


def has_converted(metric: MetricPlan) -> Variable | None:
    """0/1, for a proportion or a funnel that users have until the end to reach."""
    shape = metric.shape
    is_flag = shape.kind == "total" and shape.amounts[0].is_flag and not metric.deciding.level
    return nonzero(metric.deciding.outcomes[0]) if is_flag and not shape.has_window else None


def night_before_us(plan: Plan) -> int:
    return plan.calendar.start_of(plan.calendar.day_of(plan.as_of_us) - 1)


def require_stoppable(analyses: Iterable[Analysis], metrics: Mapping[str, MetricPlan]) -> None:
    for analysis in analyses:
        for name in analysis.watched if analysis.experiment.early_stopping else ():
            if obstacle := _obstacle(metrics[name]):
                raise InputError(
                    f"experiments.{analysis.experiment_id}.early_stopping: '{name}' {obstacle}, "
                    "or make it a secondary metric."
                )


def _obstacle(metric: MetricPlan) -> str | None:
    amounts = metric.shape.amounts
    if len(metric.totals) < len(amounts):
        return (
            "reads rows without times, so no one can say what was known on each day. Give its "
            "values as a table with times"
        )
    is_open = [amount.is_flag and not amount.total.window.until_us for amount in amounts]
    if len(amounts) > 1 and all(is_open):
        return (
            "is a ratio of two proportions without windows, whose false wins the rule cannot "
            "hold. Give them `window_hours`"
        )
    return None
