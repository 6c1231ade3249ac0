"""Corrects p-values for the number of comparisons, within families."""

from collections import defaultdict

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.stats.multiplicity import benjamini_hochberg, holm

_HOLM_FAMILIES = ("primary", "guardrail")


def _family(comparison: Comparison) -> str:
    """Rows that decide nothing stand apart, so that they cost the deciding rows no power."""
    if comparison.is_headline:
        return comparison.role
    return "details" if comparison.cohort.is_everyone else "segments"


def corrected_p_values(evidence: Evidence) -> list[float | None]:
    """One for each of `evidence.comparisons`; sequential until the experiment is complete."""
    families: dict[str, dict[int, float]] = defaultdict(dict)
    for index, comparison in enumerate(evidence.comparisons):
        if effect := comparison.effect:
            families[_family(comparison)][index] = evidence.valid_p_value(effect)
    corrected: dict[int, float] = {}
    for family, p_values in families.items():
        correct = holm if family in _HOLM_FAMILIES else benjamini_hochberg
        corrected.update(zip(p_values, correct(list(p_values.values())), strict=True))
    return [corrected.get(index) for index in range(len(evidence.comparisons))]
