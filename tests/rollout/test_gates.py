import pytest
from scipy.stats import binomtest

from twyman.definitions.rollout import Offline, Shadow
from twyman.rollout.gates import judge_offline, judge_shadow

GATE = Offline(source="cases")


def group(name="general", **counts):
    zeros = dict.fromkeys(["fixed", "broken", "unpaired", "side_effects"], 0)
    return (
        {"case_group": name, "cases": 100, "control_passed": 70, "broken_example": "c9"}
        | zeros
        | counts
    )


def test_fixed_and_broken_cases_get_an_exact_paired_test():
    verdict = judge_offline(GATE, [group(fixed=14, broken=4), group("tool", fixed=1)], 0.05)

    assert verdict.decision == "advance"
    assert verdict.p_value == pytest.approx(binomtest(15, 19).pvalue)
    assert "from 70.0% to 75.5%" in verdict.evidence


@pytest.mark.parametrize(
    ("other", "decision", "words"),
    [
        (
            group("sensitive", broken=1),
            "roll_back",
            "protected group 'sensitive' broke, such as c9",
        ),
        (group("other", side_effects=1), "roll_back", "unconfirmed side effect"),
        (group("other", broken=60), "roll_back", "significantly more broke"),
        (group("adversarial", unpaired=1), "hold", "missing protected cases"),
    ],
)
def test_no_gain_elsewhere_outweighs_a_blocker(other, decision, words):
    verdict = judge_offline(GATE, [group(fixed=25), other], 0.05)

    assert verdict.decision == decision
    assert words in verdict.evidence


def test_a_misspelt_protected_group_holds_the_gate():
    groups = [group(fixed=25), group("billing", broken=1)]

    verdict = judge_offline(Offline(source="cases", protected=["biling"]), groups, 0.05)

    assert verdict.decision == "hold" and "protected group 'biling'" in verdict.evidence
    assert judge_offline(GATE, groups, 0.05).evidence.endswith("No case is in a protected group.")


def test_a_gate_without_cases_holds():
    assert judge_offline(GATE, [], 0.05).decision == "hold"
    assert judge_shadow(Shadow(source="pairs"), [], 0.05).decision == "hold"


def test_shadow_holds_only_past_its_limit():
    gate, exact = Shadow(source="pairs", max_disagreement=0.2), binomtest(20, 100).proportion_ci()

    at_limit, past = (judge_shadow(gate, [group(broken=count)], 0.05) for count in (20, 21))

    assert (at_limit.decision, past.decision) == ("advance", "hold")
    assert f"20.0% ({exact.low:.1%} to {exact.high:.1%})" in at_limit.evidence
