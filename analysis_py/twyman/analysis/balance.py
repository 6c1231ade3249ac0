"""A dimension table holds today's values. Adjusting for one that treatment moved hides effects."""

from twyman.analysis.cohorts import Cohort
from twyman.plan.copying import changed
from twyman.plan.model import Analysis
from twyman.stats.balance import balance_p_value

# Strict, since a covariate that differs by chance is the one that is most worth keeping.
LEVEL = 0.001


def balance_p_values(analysis: Analysis, everyone: Cohort) -> dict[str, float]:
    return {
        covariate.name: balance_p_value(everyone.moments(covariate.features(as_steps=False)))
        for covariate in analysis.covariates
        if covariate.is_current
    }


def without_unbalanced(analysis: Analysis, p_values: dict[str, float]) -> Analysis:
    """The same object if all its covariates can stay."""
    kept = [c for c in analysis.covariates if p_values.get(c.name, 1) >= LEVEL]
    return analysis if kept == analysis.covariates else changed(analysis, covariates=kept)
