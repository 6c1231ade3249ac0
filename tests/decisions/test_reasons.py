"""Guardrails without events, few buyers and several variants. One run for all."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.harness import Project
from twyman.checks.rows import CheckRow
from twyman.decisions.quotes import findings_on, quotes

USERS = 2000
LOWER = {"of": "assignments", "value": "crashed", "better": "lower"}
METRICS = {
    "score": {"type": "sum", "of": "assignments", "value": "score"},
    "spend": {"type": "sum", "of": "assignments", "value": "spend"},
    "crashes": {"type": "proportion", **LOWER},
    "crash_count": {"type": "count", **LOWER, "value": "crashed = 1"},
    "crash_rate": {"type": "average", **LOWER},
    "refunds": {"type": "sum", **LOWER},
    "survives": {"type": "proportion", "of": "assignments", "value": "crashed = 0"},
    "unlogged_sales": {"type": "proportion", "of": "assignments", "value": "crashed"},
}
POINT = {"absolute": 0.01}
# The score improves and nobody crashes. By name: the guardrails, the decision, and its words.
EVENTLESS = {
    "rate": ({"crashes": POINT}, "ship", "0 for every user"),
    "count": ({"crash_count": POINT}, "ship", "at one event for each user"),
    "average": ({"crash_rate": POINT}, "ship", "at one event for each user"),
    "all_succeed": ({"survives": "1%"}, "ship", "bounds the harm at 0.15%"),
    "tight": ({"crashes": {"absolute": 0.001}}, "inconclusive", "either side"),
    "relative": ({"crashes": "5%"}, "inconclusive", "{absolute: ...}"),
    "amount": ({"refunds": POINT}, "inconclusive", "guard a `proportion`"),
    "unlogged": ({"unlogged_sales": POINT}, "inconclusive", "Check its logging"),
}


def arm(name, variant, users, shift=0.0, **columns):
    """Scores have exactly mean 20 + shift, and standard deviation 5."""
    score = 20 + shift + 5 * stats.zscore(stats.norm.ppf(np.arange(0.5, users) / users), ddof=1)
    ids = [f"{name}-{variant}-{n}" for n in range(users)]
    known = {"experiment_id": name, "user_id": ids, "variant": variant, "score": score}
    return pd.DataFrame(known | {"crashed": 0, "spend": 0.0} | columns)


def spend(users):
    """One user in ten buys, for lognormal amounts."""
    amounts = np.exp(1.5 * stats.norm.ppf(np.arange(0.5, users // 10) / (users // 10)))
    return np.concatenate([amounts, np.zeros(users - len(amounts))])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    arms = [arm(name, v, USERS, shift) for name in EVENTLESS for v, shift in (("A", 0), ("B", 1))]
    arms += [arm("one_crash", "A", 100, crashed=np.arange(100) < 1), arm("one_crash", "B", 100, 5)]
    arms += [arm("five", v, 1000, 0.49 * (v == "B")) for v in "ABCDE"]
    arms += [arm("steps", v, 1000, shift) for v, shift in zip("ABC", (0, 2, 0.46), strict=True)]
    few = np.concatenate([[0.2, 0.3, 0.5], np.zeros(47)])
    arms += [arm("few", "A", 4950, spend=spend(4950)), arm("few", "B", 50, spend=few)]
    arms += [arm("outage", "A", 9500, spend=spend(9500)), arm("outage", "B", 500)]

    def entry(variants, **more):
        return {"control": "A", "variants": variants, "primary": "score", "metrics": []} | more

    even = {"A": 1, "B": 1}
    experiments = {name: entry(even, guardrails=case[0]) for name, case in EVENTLESS.items()} | {
        "one_crash": entry(even, guardrails={"crashes": POINT}),
        "five": entry(dict.fromkeys("ABCDE", 1)),
        "steps": entry(dict.fromkeys("ABC", 1)),
        "few": entry({"A": 99, "B": 1}, guardrails={"spend": "5%"}),
        "outage": entry({"A": 95, "B": 5}, guardrails={"spend": "5%"}),
    }
    project = Project(tmp_path_factory.mktemp("reasons"))
    project.write(assignments=pd.concat(arms).astype({"crashed": int}))
    return project.define(metrics=METRICS, experiments=experiments).run()


def decision(project, name, variant="B"):
    return project.rows("experiment_decisions", experiment_id=name, variant=variant).iloc[0]


@pytest.mark.parametrize("name", EVENTLESS)
def test_a_guardrail_without_events(project, name):
    row = decision(project, name)

    assert row.decision == EVENTLESS[name][1] and EVENTLESS[name][2] in row.reason, row.reason


def test_the_bound_is_clopper_and_pearsons(project):
    row = project.rows("experiment_guardrails", experiment_id="rate").iloc[0]
    exact = stats.binomtest(0, USERS, alternative="less").proportion_ci(0.95).high

    assert (row.harm, row.harm_high) == (0, pytest.approx(exact))


def test_one_crash_in_control_does_not_clear_a_small_variant(project):
    row = project.rows("experiment_guardrails", experiment_id="one_crash").iloc[0]

    assert row.verdict == "inconclusive"
    assert row.harm_high == pytest.approx(stats.beta.ppf(0.95, 1, 100) - 0.01)


def test_a_few_small_purchases_prove_nothing_but_an_outage_does(project):
    assert project.result("few", "spend").p_value > 0.05
    assert decision(project, "few").decision == "inconclusive"
    assert decision(project, "outage").decision == "roll_back"


def figures(reason):
    found = re.search(r"\((\S+)% to (\S+)%, p = ([\d.]+), both corrected for (\d)", reason)
    return [float(number) for number in found.groups()]


def test_a_reason_tells_one_story_about_several_variants(project):
    welch = stats.ttest_ind(arm("", "B", 1000, 0.49).score, arm("", "A", 1000).score)
    ends = np.array(welch.confidence_interval(1 - 0.05 / 4)) / 20 * 100

    reason = decision(project, "five").reason

    assert figures(reason) == pytest.approx([*ends, round(4 * welch.pvalue, 2), 4], abs=0.1)
    assert figures(reason)[0] < 0 and reason.count("p = ") == 1


def test_a_win_at_holms_second_step_has_an_interval_above_zero(project):
    row = decision(project, "steps", "C")

    assert row.decision == "ship" and figures(row.reason)[0] > 0


def test_every_finding_that_bears_on_a_decision_is_quoted():
    checks = [CheckRow("e", f"check_{n}", "note", f"Finding {n}.", "primary") for n in range(5)]
    checks += [CheckRow("e", "novelty", "alert", "It fades.", m) for m in ("primary", "other")]
    checks += [CheckRow("e", "novelty", "alert", "Not ours.", "primary", "C")]

    said = " ".join(quotes(findings_on("B", checks), [], ["primary"]))

    assert said.startswith("Alert (novelty): It fades.") and "Not ours." not in said
    assert all(f"Finding {n}." in said for n in range(5))
    assert said.endswith("Secondary metrics have 1 alert: novelty on other.")
