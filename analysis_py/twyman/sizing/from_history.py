"""The rows of `experiment_plans`, from rehearsals of an experiment on recent history."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import ndtr

from twyman.analysis.comparisons import compare
from twyman.analysis.evidence import Evidence
from twyman.definitions.settings import Settings
from twyman.definitions.sizing import LONGEST_PLAN_WEEKS, Sizing
from twyman.plan.model import Plan
from twyman.plan.stopping import pace_of
from twyman.sizing.from_rates import weeks_in_words
from twyman.sizing.stopping import Lengths, expected_lengths, planned_rule
from twyman.stats.effect import critical_z, variance_reduction
from twyman.stats.power import detectable_effect_at
from twyman.stats.spending import Rule


@dataclass
class PlanRow:
    table: ClassVar[str] = "plans"

    plan_name: str
    metric: str
    mde: float
    is_feasible: bool
    message: str
    baseline: float | None = None
    days_needed: int | None = None
    users_needed: int | None = None
    users_expected: int | None = None
    power: float | None = None
    shortest_run_mde: float | None = None
    variance_reduction: float | None = None
    is_extrapolated: bool | None = None
    expected_days_without_effect: float | None = None
    expected_days_at_mde: float | None = None


class Rehearsal(NamedTuple):
    """A run of some weeks. A variant of n users would have a squared relative error of V / n.

    With a `unit`, users here and in the plan are units.
    """

    weeks: int
    users: float
    variance: float  # V
    baseline: float
    variance_reduction: float


def plan_rows(plan: Plan, history: Sequence[Evidence]) -> Iterator[PlanRow]:
    for name, sizing in plan.sizings.items():
        runs = [run for run in history if run.analysis.experiment.cluster == sizing.cluster]
        rehearsals = [found for run in runs if (found := _rehearse(run, sizing.metric))]
        if rehearsals:
            pace = pace_of(plan.metrics[sizing.metric])
            yield _plan_row(name, sizing, rehearsals, plan.definitions.settings, pace)
        else:
            message = (
                f"Planning needs a week of history in which {sizing.metric} varies and is not zero."
            )
            yield PlanRow(name, sizing.metric, sizing.mde, False, message)


def _rehearse(evidence: Evidence, name: str) -> Rehearsal | None:
    """Compares all users with themselves, through the very estimator that an experiment uses."""
    metric, everyone = evidence.plan.metrics[name], evidence.everyone
    twins = replace(everyone, arms=[0, 0])
    comparison = compare(evidence.analysis, metric, metric.deciding, twins)[0]
    effect, plain = comparison.effect, comparison.plain_effect
    if not (effect and plain and effect.control_value and 0 < effect.std_error < math.inf):
        return None
    users = everyone.units(metric.population)[0]
    return Rehearsal(
        round(evidence.analysis.planned_days / 7),
        everyone.units()[0],
        (effect.std_error / effect.control_value) ** 2 * users / 2,
        effect.control_value,
        variance_reduction(effect, plain) or 0.0,
    )


def _at(weeks: int, rehearsals: Sequence[Rehearsal]) -> Rehearsal:
    """Past the history, users keep arriving at their slowing pace.

    Their variance is a part between users, which stays, and a part that falls with the time that
    each is observed. A total per user can grow noisier with time, and then it is held as it is.
    """
    nearest = min(rehearsals, key=lambda rehearsal: abs(rehearsal.weeks - weeks))
    earlier, latest = rehearsals[(len(rehearsals) - 1) // 2], rehearsals[-1]
    if weeks <= latest.weeks or earlier is latest:
        return nearest._replace(weeks=weeks, users=nearest.users * math.sqrt(weeks / nearest.weeks))
    before = rehearsals[-2]
    growth = math.log(latest.users / before.users) / math.log(latest.weeks / before.weeks)
    users = latest.users * (weeks / latest.weeks) ** min(max(growth, 0.0), 1.0)
    # Each user's share of the traffic shrinks with this, since traffic grows with the weeks.
    crowding = earlier.users / earlier.weeks, latest.users / latest.weeks, users / weeks
    slope = 0.0
    if crowding[0] > crowding[1]:
        slope = (earlier.variance - latest.variance) / (crowding[0] - crowding[1])
    slope = min(max(slope, 0.0), latest.variance / crowding[1])
    variance = latest.variance - slope * (crowding[1] - crowding[2])
    return latest._replace(weeks=weeks, users=users, variance=variance)


def _plan_row(
    name: str, sizing: Sizing, rehearsals: list[Rehearsal], settings: Settings, pace: int = 1
) -> PlanRow:
    def rule(run: Rehearsal) -> Rule | None:
        early, levels = sizing.early_stopping, (settings.alpha, settings.power)
        if early is None:
            return None
        return planned_rule(*levels, len(sizing.weights), early.min_days, 7 * run.weeks, pace)

    def detectable(run: Rehearsal) -> float:
        return at_one_look(run) * math.sqrt(own.inflation if (own := rule(run)) else 1)

    def at_one_look(run: Rehearsal) -> float:
        """On the log scale, where a lift leaves the variance as it is."""
        users = run.users * sizing.traffic_share
        return detectable_effect_at(
            users, run.variance, weights=sizing.weights, alpha=settings.alpha, power=settings.power
        )

    wanted = math.log1p(sizing.mde)
    runs = [_at(weeks, rehearsals) for weeks in range(sizing.min_weeks, LONGEST_PLAN_WEEKS + 1)]
    enough = next(
        (run for run in runs if at_one_look(run) <= wanted and detectable(run) <= wanted), None
    )
    run = enough or runs[0]
    users = run.users * sizing.traffic_share
    z = critical_z(settings.alpha / (len(sizing.weights) - 1))
    drift = z + critical_z(2 * (1 - settings.power))
    row = PlanRow(
        name,
        sizing.metric,
        sizing.mde,
        is_feasible=enough is not None and run.weeks <= max(sizing.max_weeks, sizing.min_weeks),
        message="",
        baseline=run.baseline,
        days_needed=enough and 7 * run.weeks,
        users_needed=math.ceil(users * (detectable(run) / wanted) ** 2),
        users_expected=round(users),
        power=float(ndtr(drift * wanted / detectable(run) - z)),
        shortest_run_mde=math.expm1(min(detectable(runs[0]), 700)),
        variance_reduction=run.variance_reduction,
        is_extrapolated=run.weeks > rehearsals[-1].weeks,
    )
    lengths = None
    if enough and (own := rule(run)):
        weeks = range(1, run.weeks + 1)
        gained = [(drift * wanted / at_one_look(_at(n, rehearsals))) ** 2 for n in weeks]
        lengths = expected_lengths(
            own, lambda day: float(np.interp(day / 7, [0, *weeks], [0, *gained]))
        )
        row.expected_days_without_effect, row.expected_days_at_mde, row.power = lengths
    row.message = _message(row, sizing, lengths)
    return row


def _message(row: PlanRow, sizing: Sizing, lengths: Lengths | None) -> str:
    goal = f"A change of {100 * row.mde:g}% in {row.metric} (now {row.baseline:.4g})"
    length = weeks_in_words(row.days_needed // 7) if row.days_needed else "over three years"
    users = f"units of {sizing.cluster}" if sizing.cluster else "users"
    text = f"{goal} needs {row.users_needed:,} {users} in all and {length}"
    if row.is_feasible:
        text += f", which should bring {row.users_expected:,} {users} and {row.power:.0%} power."
        text += f" {lengths.explain()}" if lengths else ""
    else:
        text += f". This is not feasible: the limit is {weeks_in_words(sizing.max_weeks)}."
    text += f" In {weeks_in_words(sizing.min_weeks)} you could detect {row.shortest_run_mde:.1%}."
    if row.is_extrapolated:
        text += " That length is extrapolated, since the history is shorter."
    return text
