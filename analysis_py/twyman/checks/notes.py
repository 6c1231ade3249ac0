"""Notes on results that are right as computed, but easy to read too much into."""

import math

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.analysis.significance import corrected_p_values
from twyman.checks.families import UNTIMED, gain, headlines, is_significant_today
from twyman.checks.rows import EXPERIMENT, Reading, Readings, Subject, skipped
from twyman.checks.wording import listed, moved, p_is, percent
from twyman.definitions.metric import Funnel
from twyman.stats.effect import Effect
from twyman.stats.power import detectable_effect, replication_size

# A p-value between this share of alpha and alpha is borderline.
BORDERLINE = 0.2
_RULED = "its stopping rule decides how much evidence is enough"


def _estimated(evidence: Evidence, *roles: str) -> list[tuple[Subject, Comparison, Effect]]:
    return [(s, c, c.effect) for s, c in headlines(evidence, *roles).items() if c.effect]


def _corrected(evidence: Evidence) -> dict[Subject, tuple[float, str]]:
    """Each headline's p-value that decides its significance, and the words for it."""
    found = {}
    for c, p_value in zip(evidence.comparisons, corrected_p_values(evidence), strict=True):
        if c.is_headline and c.effect and p_value is not None:
            prefix = "" if math.isclose(p_value, evidence.valid_p_value(c.effect)) else "corrected "
            found[Subject(c.metric.name, c.variant)] = p_value, prefix + p_is(p_value)
    return found


def underpowered(evidence: Evidence) -> Readings:
    if evidence.may_stop_early and not evidence.is_complete:
        return skipped(_RULED)
    settings, mde, readings = evidence.settings, evidence.analysis.experiment.mde, []
    corrected = _corrected(evidence)
    for subject, comparison, effect in _estimated(evidence, "primary"):
        if not effect.control_value:
            continue
        seen = detectable_effect(effect.std_error, evidence.final_alpha, settings.power)
        seen /= abs(effect.control_value)
        found = f"The smallest change in {subject.metric} that this test can see is {percent(seen)}"
        if mde is None:
            reading = Reading(
                "skipped", f"Not checked: the experiment has no `mde`. {found}.", seen
            )
        elif seen <= mde:
            reading = Reading("pass", f"{found}, within the {percent(mde)} that matters.", seen)
        else:
            risk = (
                "a significant lift is probably overstated"
                if corrected[subject][0] < settings.alpha
                else "finding no change does not show that there is none"
            )
            users = sum(comparison.users) * (seen / mde) ** 2
            size = f"about {math.ceil(users):,} users" if math.isfinite(users) else "more users"
            message = f"{found}, but {percent(mde)} matters, so {risk}. That would take {size}."
            reading = Reading("note", message, seen)
        readings.append((subject, reading))
    return readings or skipped("there is no lift of a primary metric")


def borderline_p_value(evidence: Evidence) -> Readings:
    if not evidence.is_complete:
        return skipped("the experiment is still running")
    if evidence.may_stop_early:
        return skipped(_RULED)
    settings, corrected, readings = evidence.settings, _corrected(evidence), []
    for subject, comparison, effect in _estimated(evidence):
        p_value, in_words = corrected[subject]
        found = f"{subject.metric} moved {moved(effect)} in {subject.variant} ({in_words})"
        if BORDERLINE * settings.alpha <= p_value < settings.alpha:
            users = sum(comparison.users)
            size = replication_size(users, effect.z_score, settings.alpha, settings.power)
            message = (
                f"{found}, which is weak evidence. Replicate it with at least {size:,} users, "
                "and more if you can, since such lifts tend to shrink."
            )
            readings.append((subject, Reading("note", message, effect.z_score, p_value)))
        else:
            message = f"{found}, which is not borderline."
            readings.append((subject, Reading("pass", message, effect.z_score, p_value)))
    return readings or skipped("no metric has an estimate")


def early_look(evidence: Evidence) -> Readings:
    analysis = evidence.analysis
    if not analysis.is_timed:
        return skipped(UNTIMED)
    if evidence.may_stop_early:
        return [(EXPERIMENT, Reading("pass", "Its stopping rule allows for a look every day."))]
    if analysis.is_open_ended or (evidence.is_complete and not analysis.has_fixed_end):
        message = "It is judged on the sequential interval, which allows for a stop on any day."
        return [(EXPERIMENT, Reading("pass", message))]
    if evidence.is_complete:
        return [(EXPERIMENT, Reading("pass", "The experiment ran for its planned length."))]
    share = evidence.elapsed_days / analysis.planned_days
    when = f"After {evidence.elapsed_days:.3g} of {analysis.planned_days:g} days"
    advice = "Read only the sequential interval, and wait for the planned end."
    readings = []
    for subject, _, effect in _estimated(evidence, "primary"):
        sequential = evidence.sequential_p_value(effect)
        found = f"{subject.metric} has moved {moved(effect)} in {subject.variant}"
        if effect.p_value < evidence.settings.alpha <= sequential:
            found += (
                f" and looks significant ({p_is(effect.p_value)}), but allowing for repeated "
                f"looks it may be noise ({p_is(sequential)})"
            )
        else:
            found += f" ({p_is(sequential)}, allowing for repeated looks)"
        readings.append((subject, Reading("note", f"{when}, {found}. {advice}", share, sequential)))
    return readings or [(EXPERIMENT, Reading("note", f"{when}, it is early. {advice}", share))]


def too_good_to_be_true(evidence: Evidence) -> Readings:
    settings, corrected, readings = evidence.settings, _corrected(evidence), []
    for subject, _, effect in _estimated(evidence):
        if effect.lift is None:
            continue
        p_value, in_words = corrected[subject]
        found = f"{subject.metric} moved {moved(effect)} in {subject.variant} ({in_words})."
        is_surprising = p_value < settings.alpha and abs(effect.lift) > settings.surprising_lift
        if is_surprising:
            found += (
                f" Real changes over {percent(settings.surprising_lift)} are rare: check the "
                "logging and the metric's definition before you believe it."
            )
        reading = Reading("note" if is_surprising else "pass", found, effect.lift, p_value)
        readings.append((subject, reading))
    return readings or skipped("no metric has a lift")


def funnel(evidence: Evidence) -> Readings:
    reached = {
        (c.estimand.metric, c.variant): c.effect
        for c in evidence.comparisons
        if c.cohort.is_everyone and c.estimand.aggregation == "user"
    }
    readings: Readings = []
    for subject, comparison in headlines(evidence).items():
        definition, whole = comparison.metric.definition, comparison.effect
        if not isinstance(definition, Funnel):
            continue
        *earlier, last = (step.name for step in definition.steps)
        steps = {name: reached[f"{subject.metric}.{name}", comparison.variant] for name in earlier}
        if not (whole or any(steps.values())):
            readings += skipped("the funnel has no estimate", subject)
            continue
        risen = [
            f"{name} ({moved(effect)})"
            for name, effect in steps.items()
            if effect and _improves(evidence, comparison, effect)
        ]
        end = f"{last} ({f'{moved(whole)}, {p_is(whole.p_value)}' if whole else 'no estimate'})"
        if risen and not (whole and _improves(evidence, comparison, whole)):
            message = (
                f"In {subject.variant}, {subject.metric} improves at {listed(risen)}, but not "
                f"significantly at {end}. Judge the change by the last step."
            )
            readings.append((subject, Reading("note", message, whole.lift if whole else None)))
        else:
            message = f"In {subject.variant}, no step of {subject.metric} improves without {end}."
            readings.append((subject, Reading("pass", message, whole.lift if whole else None)))
    return readings or skipped("no metric is a funnel")


def _improves(evidence: Evidence, comparison: Comparison, effect: Effect) -> bool:
    return gain(comparison, effect.effect) > 0 and is_significant_today(evidence, effect)
