"""The primary metric's figures, as a decision's reason gives them."""

from twyman.analysis.evidence import Evidence
from twyman.analysis.paths import Ending
from twyman.analysis.results import ResultRow
from twyman.checks.margins import valid_z
from twyman.checks.wording import amount, change, p_is
from twyman.stats.effect import Effect, Interval


def figures_of(
    evidence: Evidence, effect: Effect, result: ResultRow, ending: Ending | None
) -> tuple[Interval | None, str]:
    """The lift's interval that agrees with the corrected p-value, and both in words."""
    corrected, alpha = result.corrected_p_value or 0.0, evidence.settings.alpha
    if ending:
        compared = len(evidence.analysis.variants) - 1
        effects, lifts = ending.intervals(alpha / compared)
    else:
        compared = sum(c.role == "primary" and bool(c.effect) for c in evidence.headlines.values())
        divisor = float(compared)
        if result.is_significant and (alone := evidence.valid_p_value(effect)):
            divisor = corrected / alone  # Holm's later steps ask less than the first
        z = valid_z(evidence, alpha / divisor)
        effects, lifts = effect.interval(z=z), effect.lift_interval(z=z)
    low, high = map(change, lifts) if lifts else (amount(x, "+") for x in effects)
    moved = amount(result.effect or 0.0, "+") if result.lift is None else change(result.lift)
    correction = f", both corrected for {compared} comparisons" if compared > 1 else ""
    return lifts, f"{moved} ({low} to {high}, {p_is(corrected)}{correction})"
