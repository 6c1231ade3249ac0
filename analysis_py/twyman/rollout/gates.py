"""The two stages that no user sees: offline evaluation and shadow traffic."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from twyman.definitions.rollout import PROTECTED_GROUPS, Offline, Shadow
from twyman.rollout.verdict import Verdict
from twyman.stats.counts import paired_p_value
from twyman.stats.tails import share_interval

Rows = Sequence[dict[str, Any]]


def _totals(groups: Rows) -> Counter[str]:
    names = ("cases", "control_passed", "fixed", "broken", "unpaired", "side_effects")
    return Counter({name: sum(group[name] for group in groups) for name in names})


def score_change(groups: Rows) -> str:
    total = _totals(groups)
    before, cases = total["control_passed"], max(total["cases"], 1)
    after = before + total["fixed"] - total["broken"]
    return f"the score went from {before / cases:.1%} to {after / cases:.1%}"


def judge_offline(gate: Offline, groups: Rows, alpha: float) -> Verdict:
    total = _totals(groups)
    cases, fixed, broken = total["cases"], total["fixed"], total["broken"]
    protected = [g for g in groups if g["case_group"] in {name.lower() for name in gate.protected}]
    blockers = [
        f"{group['broken']} in the protected group '{group['case_group']}' broke, such as "
        f"{group['broken_example']}"
        for group in protected
        if group["broken"]
    ]
    if total["side_effects"]:
        blockers.append(f"{total['side_effects']} had an unconfirmed side effect")
    if not (cases or blockers):
        return Verdict("upcoming", "hold", "No case has a result for both versions yet.", 0)

    p_value = paired_p_value(fixed, broken)
    summary = (
        f"Of {cases:,} cases, the new version fixed {fixed} and broke {broken} "
        f"(paired p = {p_value:.2g}); {score_change(groups)}."
    )
    if total["unpaired"]:
        summary += f" {total['unpaired']} more lack a result for one version."
    if broken > fixed and p_value < alpha:
        blockers.append("significantly more broke than were fixed")
    numbers = cases, (fixed - broken) / max(cases, 1), p_value
    if blockers:
        return Verdict(
            "finished", "roll_back", f"Blocked: {'; '.join(blockers)}. {summary}", *numbers
        )
    if _totals(protected)["unpaired"]:
        return Verdict("running", "hold", f"{summary} Run the missing protected cases.", *numbers)
    # A default group may be absent, but a name of the user's own that matches nothing is a slip.
    known = {*PROTECTED_GROUPS, *(group["case_group"] for group in groups)}
    if unknown := [name for name in gate.protected if name.lower() not in known]:
        advice = f"No case is in the protected group '{unknown[0]}': check its spelling."
        return Verdict("running", "hold", f"{summary} {advice}", *numbers)
    checked = "No case is in a protected group."
    if protected:
        checked = f"None of the {_totals(protected)['cases']} protected cases broke."
    return Verdict("finished", "advance", f"{summary} {checked}", *numbers)


def judge_shadow(gate: Shadow, groups: Rows, alpha: float) -> Verdict:
    total = _totals(groups)
    cases, disagreements = total["cases"], total["broken"]
    if not cases:
        return Verdict("upcoming", "hold", "There are no paired outputs yet.", 0)
    rate = disagreements / cases
    low, high = share_interval(rate, cases, alpha)
    summary = (
        f"The versions disagreed on {disagreements:,} of {cases:,} requests: {rate:.1%} ({low:.1%} "
        f"to {high:.1%}). {min(disagreements, gate.sampled.size)} are in experiment_reviews."
    )
    if gate.max_disagreement is not None and rate > gate.max_disagreement:
        advice = f"That is over the limit of {gate.max_disagreement:.1%}: read them first."
        return Verdict("finished", "hold", f"{summary} {advice}", cases, rate)
    return Verdict("finished", "advance", summary, cases, rate)
