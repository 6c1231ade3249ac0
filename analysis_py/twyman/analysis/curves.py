"""The rows of `experiment_quantiles`: a quantile metric's effect at every level."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from twyman.analysis.comparisons import compare
from twyman.analysis.evidence import Evidence


@dataclass
class QuantileRow:
    table: ClassVar[str] = "quantiles"

    experiment_id: str
    metric: str
    variant: str
    p: float
    control_value: float
    variant_value: float
    effect: float
    std_error: float
    ci_low: float
    ci_high: float
    p_value: float
    plain_effect: float
    plain_std_error: float
    plain_low: float
    plain_high: float


def quantile_rows(evidence: Evidence) -> Iterator[QuantileRow]:
    """Levels that the data cannot support have no row."""
    plan, analysis, alpha = evidence.plan, evidence.analysis, evidence.settings.alpha
    for metric in (plan.metrics[name] for name in analysis.roles):
        if not (metric.deciding.level and metric.series):
            continue
        for level in sorted({*metric.series.curve, metric.deciding.level}):
            estimand = metric.deciding.model_copy(update={"level": level})
            for comparison in compare(analysis, metric, estimand, evidence.everyone):
                effect, plain = comparison.effect, comparison.plain_effect
                if effect and plain:
                    yield QuantileRow(
                        analysis.experiment_id,
                        metric.name,
                        comparison.variant,
                        level,
                        effect.control_value,
                        effect.variant_value,
                        effect.effect,
                        effect.std_error,
                        *effect.interval(alpha),
                        effect.p_value,
                        plain.effect,
                        plain.std_error,
                        *plain.interval(alpha),
                    )
