"""The rows of `experiment_results`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.analysis.paths import Ending
from twyman.analysis.significance import corrected_p_values
from twyman.stats.bayes import Prior, posterior
from twyman.stats.effect import Effect, variance_reduction
from twyman.stats.power import detectable_effect


@dataclass
class ResultRow:
    table: ClassVar[str] = "results"

    experiment_id: str
    metric: str
    variant: str
    role: str
    aggregation: str
    segment: str
    segment_value: str
    is_deciding: bool
    better: str
    control_users: int
    variant_users: int
    control_value: float | None
    variant_value: float | None
    effect: float | None
    lift: float | None
    plain_effect: float | None
    is_trusted: bool
    status: str = "ok"
    control_units: int | None = None
    variant_units: int | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    lift_low: float | None = None
    lift_high: float | None = None
    plain_std_error: float | None = None
    plain_p_value: float | None = None
    variance_reduction: float | None = None
    days_saved: float | None = None
    features_used: int | None = None
    features_dropped: int | None = None
    sequential_low: float | None = None
    sequential_high: float | None = None
    sequential_lift_low: float | None = None
    sequential_lift_high: float | None = None
    sequential_p_value: float | None = None
    corrected_p_value: float | None = None
    mde: float | None = None
    is_significant: bool = False
    chance_to_win: float | None = None
    expected_loss: float | None = None
    uncapped_effect: float | None = None
    uncapped_lift: float | None = None
    uncapped_p_value: float | None = None
    diluted_effect: float | None = None
    diluted_low: float | None = None
    diluted_high: float | None = None


def result_rows(evidence: Evidence, is_trusted: Callable[[Comparison], bool]) -> list[ResultRow]:
    """One for each of `evidence.comparisons`, in their order."""
    rows = []
    for comparison, corrected in zip(
        evidence.comparisons, corrected_p_values(evidence), strict=True
    ):
        row = _estimated(evidence, comparison, is_trusted(comparison))
        if comparison.effect:
            _add_dilution(row, evidence, comparison)
        _add_significance(row, corrected, evidence.settings.alpha)
        rows.append(row)
    return rows


def as_ended(evidence: Evidence, row: ResultRow, look: Evidence, ending: Ending) -> ResultRow:
    """A row of the primary metric or a guardrail, as of the look at which its variant ended."""
    comparison, alpha = look.headlines[row.metric, row.variant], evidence.settings.alpha
    row = _estimated(look, comparison, row.is_trusted)
    corrected = corrected_p_values(look)[[c is comparison for c in look.comparisons].index(True)]
    if row.role == "primary":
        row.effect, row.lift = ending.point
        effects, lifts = ending.intervals(alpha)
        row.ci_low, row.ci_high = row.sequential_low, row.sequential_high = effects
        row.lift_low, row.lift_high = lifts or (None, None)
        row.sequential_lift_low, row.sequential_lift_high = row.lift_low, row.lift_high
        row.p_value = row.sequential_p_value = ending.stagewise.p_value
        corrected = min(row.p_value * (len(evidence.analysis.variants) - 1), 1.0)
        if ending.stagewise.score > 0 and not ending.is_win:  # the boundary has the last word
            corrected = max(corrected, alpha)
    _add_significance(row, corrected, alpha)
    if comparison.effect:
        _add_dilution(row, look, comparison)
    return row


def _estimated(evidence: Evidence, comparison: Comparison, is_trusted: bool) -> ResultRow:
    row = _observed(evidence, comparison, is_trusted)
    if effect := comparison.effect:
        _add_inference(row, evidence, effect)
        _add_bayes(row, evidence, comparison, effect)
    _add_alternatives(row, evidence, comparison)
    return row


def _add_significance(row: ResultRow, corrected: float | None, alpha: float) -> None:
    row.corrected_p_value = corrected
    row.is_significant = row.is_trusted and corrected is not None and corrected < alpha


def _observed(evidence: Evidence, comparison: Comparison, is_trusted: bool) -> ResultRow:
    outcome = comparison.adjusted
    status = "ok" if isinstance(outcome, Effect) else outcome.status
    units = list(comparison.users)
    if evidence.analysis.experiment.cluster:
        every_arm = comparison.cohort.units(comparison.metric.population)
        units = list(map(min, units, (every_arm[0], every_arm[comparison.variant_key])))
    return ResultRow(
        experiment_id=evidence.analysis.experiment_id,
        metric=comparison.estimand.metric,
        variant=comparison.variant,
        role=comparison.role,
        aggregation=comparison.estimand.aggregation,
        segment=comparison.cohort.segment,
        segment_value=comparison.cohort.segment_value,
        is_deciding=comparison.estimand.decides,
        better=comparison.metric.definition.better,
        control_users=comparison.users[0],
        variant_users=comparison.users[1],
        control_units=units[0],
        variant_units=units[1],
        control_value=comparison.plain.control_value,
        variant_value=comparison.plain.variant_value,
        effect=outcome.effect,
        lift=outcome.lift,
        plain_effect=comparison.plain.effect,
        is_trusted=is_trusted,
        status=status if evidence.has_started else "not_started",
    )


def _add_inference(row: ResultRow, evidence: Evidence, effect: Effect) -> None:
    alpha, z = evidence.settings.alpha, evidence.sequential_z()
    row.std_error, row.p_value = effect.std_error, effect.p_value
    row.ci_low, row.ci_high = effect.interval(alpha)
    row.lift_low, row.lift_high = effect.lift_interval(alpha) or (None, None)
    row.sequential_low, row.sequential_high = effect.interval(z=z)
    row.sequential_lift_low, row.sequential_lift_high = effect.lift_interval(z=z) or (None, None)
    row.sequential_p_value = evidence.sequential_p_value(effect)
    row.features_used = len(effect.kept_features)
    row.features_dropped = len(effect.dropped_features)
    if effect.control_value:
        detectable = detectable_effect(effect.std_error, alpha, evidence.settings.power)
        row.mde = detectable / abs(effect.control_value)


def _add_bayes(row: ResultRow, evidence: Evidence, comparison: Comparison, effect: Effect) -> None:
    prior = evidence.settings.prior
    belief = Prior(prior.mean, prior.std_dev) if prior else None
    row.chance_to_win, row.expected_loss = posterior(
        effect, comparison.metric.definition.better, belief
    )


def _add_dilution(row: ResultRow, evidence: Evidence, comparison: Comparison) -> None:
    """Users who never trigger feel nothing, so a per-user effect shrinks by their share."""
    is_mean_of_users = len(comparison.estimand.outcomes) == 1
    is_diluted = evidence.analysis.experiment.trigger and comparison.cohort.is_everyone
    if is_diluted and is_mean_of_users:
        share = sum(evidence.everyone.users()) / evidence.assigned_users()
        ends = row.effect, row.ci_low, row.ci_high
        row.diluted_effect, row.diluted_low, row.diluted_high = (
            end and end * share for end in ends
        )


def _add_alternatives(row: ResultRow, evidence: Evidence, comparison: Comparison) -> None:
    """The same comparison without covariates, and without its cap."""
    if plain := comparison.plain_effect:
        row.plain_std_error, row.plain_p_value = plain.std_error, plain.uncorrected_p_value
        if effect := comparison.effect:
            removed = variance_reduction(effect, plain) if plain.std_error else 0.0
            row.variance_reduction = removed
            if removed is not None and removed < 1 and evidence.analysis.is_timed:
                row.days_saved = evidence.elapsed_days * removed / (1 - removed)
    if uncapped := comparison.uncapped:
        row.uncapped_effect, row.uncapped_lift = uncapped.effect, uncapped.lift
        row.uncapped_p_value = uncapped.p_value if isinstance(uncapped, Effect) else None
