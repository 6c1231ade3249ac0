"""A stopped experiment is analysed as a run at that moment would have analysed it."""

from twyman.plan.copying import changed
from twyman.plan.estimands import MetricPlan
from twyman.plan.model import Analysis, Plan


def as_stopped(plan: Plan, analysis: Analysis) -> Plan:
    """The plan itself, unless the analysis has been stopped by now."""
    at_us = analysis.stopped_us
    if at_us >= plan.as_of_us:
        return plan
    closed = {name: closed_by(plan.metrics[name], at_us) for name in analysis.roles}
    horizons = changed(plan.horizons, as_of_us=at_us)
    return changed(plan, as_of_us=at_us, horizons=horizons, metrics=plan.metrics | closed)


def closed_by(metric: MetricPlan, at_us: int) -> MetricPlan:
    """Without the users whose window was still open, since the launch may have reached them."""
    if metric.population is None:
        return metric
    population = min(metric.population, at_us - metric.shape.window_us)
    estimands = [
        changed(estimand, shape=estimand.shape._replace(population=population))
        for estimand in metric.estimands
    ]
    series = metric.series
    series = series and series._replace(shape=series.shape._replace(population=population))
    shape = metric.shape._replace(population=population)
    return changed(metric, shape=shape, estimands=estimands, series=series)
