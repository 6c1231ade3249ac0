"""The first decision that applies to each variant, with its reason."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from twyman.analysis.comparisons import Comparison
from twyman.analysis.evidence import Evidence
from twyman.analysis.results import ResultRow
from twyman.checks.families import gain
from twyman.checks.rows import CheckRow
from twyman.checks.trust import Trust, is_experiment_wide
from twyman.checks.wording import day_name, percent
from twyman.decisions.figures import figures_of
from twyman.decisions.guardrails import unproven
from twyman.decisions.open_ends import ACT_ON_IT, first_week, how_it_ended
from twyman.decisions.quotes import findings_on, quotes
from twyman.decisions.rows import DecisionRow, GuardrailRow
from twyman.decisions.stopping import Course
from twyman.stats.errors import NotEstimable
from twyman.stats.guardrails import harm


@dataclass(frozen=True)
class _Case:
    """All that bears on one variant."""

    evidence: Evidence
    primary: Comparison | None
    result: ResultRow | None
    guardrails: list[GuardrailRow]
    findings: list[CheckRow]  # alerts and notes
    doubts: list[CheckRow]  # the alerts that leave nothing to decide on
    course: Course  # empty without a stopping rule


def decide(
    evidence: Evidence,
    results: Sequence[ResultRow],
    checks: Sequence[CheckRow],
    guardrails: Sequence[GuardrailRow],
    courses: Mapping[str, Course] | None = None,
) -> list[DecisionRow]:
    analysis, trust, rows = evidence.analysis, Trust(checks), []
    primary_results = {
        r.variant: r
        for r in results
        if r.role == "primary" and r.is_deciding and r.segment == "all"
    }
    for variant in analysis.variants[1:]:
        primary = evidence.headlines.get((analysis.experiment.primary or "", variant))
        course = (courses or {}).get(variant, Course())
        case = _Case(
            evidence,
            course.steps[-1].primary if course.ending else primary,
            primary_results.get(variant),
            [guardrail for guardrail in guardrails if guardrail.variant == variant],
            findings_on(variant, checks),
            trust.failures(analysis.watched)
            or (trust.doubts(primary) if primary else trust.experiment_wide),
            course,
        )
        decision, reason = _first_that_applies(case)
        reason = " ".join([reason, *quotes(case.findings, case.doubts, analysis.watched)])
        rows.append(DecisionRow(analysis.experiment_id, variant, decision, reason))
    return rows


def _first_that_applies(case: _Case) -> tuple[str, str]:
    evidence = case.evidence
    if failed := [row.message for row in case.guardrails if row.verdict == "fail"]:
        return "roll_back", " ".join(["A guardrail is breached.", *failed])
    if case.doubts:
        is_wide = any(map(is_experiment_wide, case.doubts))
        spoilt = "No result can" if is_wide else "The primary metric cannot"
        if case.doubts[0].check_name == "metric_error":
            spoilt = "A metric that decides has failed, so no decision can"
        return "untrustworthy", f"{spoilt} be trusted."
    if not evidence.has_started:
        start = day_name(evidence.plan.calendar.day_of(evidence.analysis.starts_us))
        return "keep_running", f"The experiment starts on {start}."
    if case.course.is_early and not _missing_plan(case):
        return _stopped(case)
    if not evidence.is_complete:
        is_open = evidence.analysis.is_open_ended
        return _judge_so_far(case) if is_open else ("keep_running", _why_it_runs(case))
    if missing := _missing_plan(case):
        return "inconclusive", " ".join(missing)
    assert case.primary and case.result
    decision, reason = _judge_primary(case, case.primary, case.result)
    return decision, " ".join([reason, *how_it_ended(evidence)])


def _judge_so_far(case: _Case) -> tuple[str, str]:
    """With no end to wait for, whatever the sequence has settled is final, and the rest runs on."""
    if waits := first_week(case.evidence) or _missing_plan(case):
        return "keep_running", " ".join(["It has no planned end.", *waits])
    assert case.primary and case.result
    decision, reason = _judge_primary(case, case.primary, case.result)
    if decision == "inconclusive":
        return "keep_running", f"{reason} It has no planned end, so look again any day."
    return decision, f"{reason} {ACT_ON_IT}"


def _why_it_runs(case: _Case) -> str:
    experiment, course = case.evidence.analysis.experiment, case.course
    last_day = case.evidence.plan.calendar.day_of(case.evidence.analysis.complete_us)
    final = f"Results are final on {day_name(last_day)}"
    if not (case.evidence.may_stop_early and experiment.early_stopping):
        return f"{final}, however they look before."
    found = [f"{experiment.primary} has crossed no boundary."]
    if not course.steps:
        found = [f"It cannot stop before it has {experiment.early_stopping.min_days:g} whole days."]
    elif holds := course.holds or (_missing_plan(case) if course.ending else []):
        found = [f"{experiment.primary} has crossed its boundary.", *holds]
    return " ".join([*found, f"{final} at the latest."])


def _stopped(case: _Case) -> tuple[str, str]:
    assert case.primary and case.result and case.primary.effect
    step, name, mde = (
        case.course.steps[-1],
        case.result.metric,
        case.evidence.analysis.experiment.mde,
    )
    figures = figures_of(case.evidence, case.primary.effect, case.result, case.course.ending)[1]
    days = f"{step.look.elapsed_days:.3g} of {step.look.analysis.planned_days:g} days"
    when = f"It stopped early, after {days}, and the figures allow for that."
    if step.is_win:
        return "ship", f"{_why_it_ships(case, f'{name} improved: {figures}')} {when}"
    verb = "got worse" if case.result.is_significant else "did not change significantly"
    futile = f"A gain of {percent(mde or 0)} is too unlikely to go on."
    return "do_not_ship", f"{name} {verb}: {figures}. {futile} {when}"


def _why_it_ships(case: _Case, found: str) -> str:
    guardrails = ", and every guardrail passes" if case.guardrails else ""
    unseen = [row.message for row in case.guardrails if _has_no_estimate(case, row)]
    return " ".join([f"{found}{guardrails}.", *unseen])


def _missing_plan(case: _Case) -> list[str]:
    missing = []
    is_uneven = any(check.check_name == "sample_ratio" for check in case.findings)
    if is_uneven and case.evidence.analysis.weights is None:
        missing.append(
            "The split is uneven, and without planned weights that may be a fault: give them "
            "under `variants`."
        )
    if case.primary is None:
        missing.append("There is no primary metric: name the one that decides, as `primary`.")
    return missing


def _judge_primary(case: _Case, primary: Comparison, result: ResultRow) -> tuple[str, str]:
    effect, name, mde = primary.adjusted, result.metric, case.evidence.analysis.experiment.mde
    if isinstance(effect, NotEstimable):
        return "inconclusive", f"{name} has no estimate: {effect.message}."
    lifts, figures = figures_of(case.evidence, effect, result, case.course.ending)

    improves = result.is_significant and gain(primary, effect.effect) > 0
    obstacles = _obstacles(case, primary)
    if improves and not obstacles:
        return "ship", _why_it_ships(case, f"{name} improved: {figures}")
    if result.is_significant and not improves:
        return "do_not_ship", f"{name} got worse: {figures}."
    found = f"{name} {'improved' if improves else 'did not change significantly'}: {figures}."
    if mde and lifts and -harm(lifts, primary.metric.definition.better).low < mde:
        rest = obstacles if improves else []
        return "do_not_ship", " ".join([found, f"A gain of {percent(mde)} is ruled out.", *rest])
    if improves:
        return "inconclusive", " ".join([found, *obstacles])
    if mde and case.course.ending and case.course.steps[-1].is_futile:
        return "do_not_ship", f"{found} A gain of {percent(mde)} is unlikely."
    if mde:
        return "inconclusive", f"{found} A gain of {percent(mde)} is still possible."
    return "inconclusive", f"{found} Set `mde`, so that a worthwhile gain can be ruled out."


def _has_no_estimate(case: _Case, guardrail: GuardrailRow) -> bool:
    then = case.course.steps[-1].look if case.course.ending else case.evidence
    return then.headlines[guardrail.metric, guardrail.variant].effect is None


def _obstacles(case: _Case, primary: Comparison) -> list[str]:
    """What keeps an improvement from shipping."""
    is_fading = any(
        (check.check_name, check.status, check.metric) == ("novelty", "alert", primary.metric.name)
        and gain(primary, check.statistic or 0.0) < 0
        for check in case.findings
    )
    fading = ["But the gain fades."] if is_fading else []
    return [*fading, *unproven(case.guardrails), *first_week(case.evidence)]
