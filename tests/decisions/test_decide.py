"""Guardrails and decisions, on simulated users. The guardrail is clicks per page, within 10%."""

import numpy as np
import pytest
from pytest import approx

from testbed.alerts.aggregating import look_at
from testbed.alerts.world import DAYS, GUARDRAIL, PRIMARY, Fault, simulate
from twyman.analysis.evidence import Evidence
from twyman.analysis.results import result_rows
from twyman.checks.battery import run_checks
from twyman.checks.rows import CheckRow
from twyman.checks.trust import Trust
from twyman.decisions.decide import decide
from twyman.decisions.guardrails import judge_guardrail, judge_guardrails
from twyman.definitions.experiment import Guardrail
from twyman.stats.sequential import sequential_z

# By name: what treatment does, the day of the run, and the decision.
CASES = {
    "gain": ({"primary": 1.15}, DAYS, "ship"),
    "early_gain": ({"primary": 1.5}, 4, "keep_running"),
    "loss": ({"primary": 0.85}, DAYS, "do_not_ship"),
    "flat_and_large": ({"users": 20_000}, DAYS, "do_not_ship"),
    "flat_and_small": ({"users": 300}, DAYS, "inconclusive"),
    "early_breach": ({"primary": 1.5, "clicks": 0.5}, 3, "roll_back"),
    "breach_with_bad_split": ({"clicks": 0.5, "kept_users": 0.7}, DAYS, "roll_back"),
    "early_bad_split": ({"primary": 1.5, "kept_users": 0.5}, 3, "untrustworthy"),
    "near_the_margin": ({"primary": 1.15, "clicks": 0.87}, DAYS, "inconclusive"),
    "fading": ({"primary_on_first_days": 1.5}, DAYS, "inconclusive"),
    "growing": ({"primary": 1.5, "primary_on_first_days": 0.7}, DAYS, "ship"),
    "diluted": ({"primary": 1.15, "pages": 1.4}, DAYS, "inconclusive"),
    "diluted_breach": ({"pages": 1.2, "clicks": 0.4}, DAYS, "roll_back"),
    "passes_on_worst_bound": ({"primary": 1.15, "pages": 1.2, "clicks": 1.7}, DAYS, "ship"),
}


@pytest.fixture(scope="module")
def judged():
    looks = [
        look_at(simulate(np.random.default_rng(key), Fault(**fault)), [day], key)[0]
        for key, (fault, day, _) in enumerate(CASES.values(), 1)
    ]
    return dict(zip(CASES, zip(looks, run_checks(looks).values(), strict=True), strict=True))


def decision_on(evidence, checks):
    overall = Evidence(evidence.plan, evidence.analysis, evidence.aggregates, evidence.cohorts[:1])
    results = result_rows(overall, Trust(checks).in_result)
    return decide(evidence, results, checks, judge_guardrails(evidence, checks))[0]


@pytest.mark.parametrize("name", CASES)
def test_the_first_decision_that_applies(judged, name):
    row = decision_on(*judged[name])
    assert row.decision == CASES[name][2], row.reason


def test_a_guardrail_fails_on_the_sequence_and_passes_on_one_look(judged):
    evidence, checks = judged["gain"]
    (row,), effect = (
        judge_guardrails(evidence, checks),
        evidence.headlines[GUARDRAIL, "treatment"].effect,
    )
    assert row.harm == -effect.lift
    assert row.harm_high == approx(-effect.lift_interval(alpha=0.1).low)
    assert row.harm_low == approx(-effect.lift_interval(z=3.04).high, abs=1e-3)


def test_a_running_guardrail_passes_only_on_the_sequence(judged):
    evidence, checks = judged["early_gain"]
    interval = evidence.headlines[GUARDRAIL, "treatment"].effect.lift_interval(
        z=sequential_z(4 / 7)
    )
    assert judge_guardrails(evidence, checks)[0].harm_high == approx(-interval.low)


def test_added_rows_alone_would_have_rolled_back(judged):
    evidence, checks = judged["diluted"]
    assert judge_guardrails(evidence, [])[0].verdict == "fail"
    assert judge_guardrails(evidence, checks)[0].verdict == "inconclusive"


@pytest.mark.parametrize(("margin", "verdict"), [(0.1, "fail"), (1.5, "pass")])
def test_an_absolute_margin_is_in_the_metrics_units(judged, margin, verdict):
    evidence, checks = judged["loss"]
    comparison = evidence.headlines[PRIMARY, "treatment"]
    row = judge_guardrail(evidence, comparison, Guardrail(absolute=margin), checks)
    assert (row.verdict, row.is_relative, row.harm) == (verdict, False, -comparison.effect.effect)


@pytest.mark.parametrize(
    ("metric", "is_corrected", "decision"),
    [
        (PRIMARY, True, "ship"),
        (PRIMARY, False, "untrustworthy"),
        (GUARDRAIL, False, "inconclusive"),
    ],
)
def test_earlier_bias_matters_unless_covariates_correct_it(judged, metric, is_corrected, decision):
    evidence, checks = judged["gain"]
    alert = CheckRow("simulated", "pre_period_bias", "alert", "They differed.", metric, "treatment")
    alert.is_corrected = is_corrected
    row = decision_on(evidence, [*checks, alert])
    assert row.decision == decision and "They differed." in row.reason
