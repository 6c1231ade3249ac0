"""Each pitfall, planted in raw events and run through the pipeline with default settings."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.harness import Project, experiment
from twyman.checks.battery import CHECK_NAMES
from twyman.simulate import Shop, concatenate, simulate_story
from twyman.simulate.demo import LONG_VISITS, REGULARS, SIMILAR_DEVICES

CLICKS, CTR, P75 = "clicks_per_user", "click_through_rate", "load_time_p75"
SUCCESS, QUERIES = "session_success_rate", "queries_per_user"
GUARDED = {"guardrails": {P75: 0.05}}
NO_HISTORY = Shop(pre_period_days=0)
METRICS = {
    QUERIES: {"type": "sum", "of": "sessions", "value": "queries", "better": "lower"},
    "checkout": {"type": "funnel", "steps": ["click", "add_to_cart", "purchase"]},
}

# By experiment: how to simulate it, and how it is defined.
PLANTED = {
    "no_effect": ({"users": 2500}, {"primary": CLICKS, "mde": 0.2, "segments": ["platform"]}),
    "faster_pages": (
        {"users": 3000, "shop": SIMILAR_DEVICES},
        {"primary": CLICKS, "metrics": [CTR], "segments": ["platform"]} | GUARDED,
    ),
    "new_tab": (
        {"users": 6000, "shop": LONG_VISITS},
        {"primary": CLICKS, "guardrails": {P75: 0.01}},
    ),
    "more_sessions": ({"users": 1500, "shop": REGULARS}, {"primary": SUCCESS}),
    "slower_with_more_pages": ({"users": 5000, "shop": LONG_VISITS}, {"primary": CLICKS} | GUARDED),
    "auto_refresh": ({"users": 2000}, {"primary": CTR}),
    "bad_ranker": ({"users": 3000}, {"primary": QUERIES, "metrics": ["queries_per_session"]}),
    "lost_clicks": ({"users": 800}, {"primary": CLICKS}),
    "equal_loss": ({"users": 800}, {"primary": CLICKS}),
    "collapsed_day": ({"users": 1000}, {"primary": CLICKS}),
    "lost_assignments": ({"users": 2000}, {"primary": CLICKS}),
    "lost_assignments_one_day": ({"users": 1500}, {"primary": CLICKS}),
    "one_platform": ({"users": 4000}, {"primary": CTR, "segments": ["platform"]}),
    "segment_shift": ({"users": 2500}, {"primary": CTR, "mde": 0.15, "segments": ["platform"]}),
    "bots": ({"users": 1000, "size": 8}, {"primary": "sessions_per_user"}),
    "fading_clicks": ({"users": 1000, "shop": REGULARS}, {"primary": CLICKS}),
    "carts_not_purchases": ({"users": 2500}, {"primary": "checkout"}),
    "huge_lift": ({"users": 1000}, {"primary": CLICKS}),
    "pre_period_bias": ({"users": 3000, "shop": REGULARS}, {"primary": CLICKS}),
    "two_variants": ({"users": 600}, {"primary": CLICKS}),
    "interaction": ({"users": 4000}, {"primary": CTR}),
}
# Nothing is planted in these. The seeds are ones in which chance favours the treatment.
UNCHANGED = {
    "underpowered": ({}, {"mde": 0.01}),
    "borderline": ({"shop": NO_HISTORY, "seed": 305}, {}),
    "early_winner": (
        {"shop": Shop(start="2026-03-13", pre_period_days=0), "seed": 2},
        {"start": "2026-03-13"},
    ),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    traffic = concatenate(
        [simulate_story(name, **how) for name, (how, _) in PLANTED.items()]
        + [
            simulate_story("no_effect", 400, experiment_id=n, **h)
            for n, (h, _) in UNCHANGED.items()
        ]
    )
    plans = {name: plan for name, (_, plan) in (PLANTED | UNCHANGED).items()}
    plans["interaction_neighbour"] = {"primary": "sessions_per_user"}
    defaults = {"primary": CLICKS, "metrics": []}
    experiments = {name: experiment(**defaults | plan) for name, plan in plans.items()}
    project = Project(tmp_path_factory.mktemp("stories")).write(**traffic._asdict())
    return project.define(metrics=METRICS, experiments=experiments).run(as_of="2026-03-16")


@pytest.fixture(scope="module")
def checks(project):
    return project.rows("experiment_checks")


@pytest.fixture(scope="module")
def decisions(project):
    return project.rows("experiment_decisions").set_index("experiment_id")


def found(checks, name, check_name, status):
    rows = checks.query("experiment_id == @name and check_name == @check_name")
    assert status in set(rows.status), rows.message.tolist()
    return rows[rows.status == status].iloc[0]


@pytest.mark.parametrize(
    ("name", "check_name", "status", "words", "decision"),
    [
        ("new_tab", "denominator_shift", "alert", "page views per user", "inconclusive"),
        ("more_sessions", "denominator_shift", "alert", "sessions per user", "untrustworthy"),
        ("slower_with_more_pages", "denominator_shift", "alert", P75, "roll_back"),
        ("auto_refresh", "denominator_shift", "alert", "numerator", "untrustworthy"),
        ("bad_ranker", "denominator_shift", "pass", "pooled ratio times", "do_not_ship"),
        ("lost_clicks", "telemetry_loss", "alert", "sequence gaps", "untrustworthy"),
        ("equal_loss", "telemetry_loss", "note", "equal loss", "inconclusive"),
        ("collapsed_day", "telemetry_loss", "note", "2026-03-07", "inconclusive"),
        ("lost_assignments", "sample_ratio", "alert", "planned 50/50", "untrustworthy"),
        ("lost_assignments_one_day", "sample_ratio", "alert", "2026-03-07", "untrustworthy"),
        ("one_platform", "heterogeneity", "alert", "for mobile (", "ship"),
        ("segment_shift", "segment_shift", "alert", "platform", "do_not_ship"),
        ("fading_clicks", "novelty", "alert", "fades", "inconclusive"),
        ("carts_not_purchases", "funnel", "note", "add_to_cart", "inconclusive"),
        ("huge_lift", "too_good_to_be_true", "note", "over 20.0%", "ship"),
        ("pre_period_bias", "pre_period_bias", "alert", "could explain", "untrustworthy"),
        ("two_variants", "multiple_variants", "alert", "more than one", "untrustworthy"),
        ("interaction", "interaction", "alert", "interaction_neighbour", "ship"),
        ("underpowered", "underpowered", "note", "does not show", "inconclusive"),
        ("borderline", "borderline_p_value", "note", "Replicate it with", "ship"),
        ("early_winner", "early_look", "note", "may be noise", "keep_running"),
    ],
)
def test_a_story_raises_its_check(checks, decisions, name, check_name, status, words, decision):
    check = found(checks, name, check_name, status)
    assert words in check.message
    assert decisions.decision[name] == decision, decisions.reason[name]
    assert status == "pass" or check.message in decisions.reason[name]


@pytest.mark.parametrize(
    ("name", "decision"), [("no_effect", "do_not_ship"), ("faster_pages", "ship")]
)
def test_healthy_experiments_stay_quiet(checks, decisions, name, decision):
    assert "alert" not in set(checks[checks.experiment_id == name].status)
    assert decisions.decision[name] == decision


def test_every_experiment_has_a_row_of_every_check(checks):
    for _, rows in checks.groupby("experiment_id"):
        assert set(CHECK_NAMES) <= set(rows.check_name)
    assert not checks.message.str.contains(r"\bnan\b|\bNone\b|\binf\b").any()


def test_new_tabs_look_slower_but_the_bounds_allow_no_harm(project):
    result = project.result("new_tab", P75)
    guardrail = project.rows("experiment_guardrails", experiment_id="new_tab").iloc[0]
    assert result.lift > 0.05 and not result.is_trusted
    assert guardrail.harm_low < -0.05 and guardrail.verdict == "inconclusive"
    assert project.result("new_tab", CLICKS).is_trusted


def test_a_shifted_segment_is_untrusted_and_the_total_stands(project, checks):
    results = project.rows("experiment_results", experiment_id="segment_shift")
    assert results.is_trusted.tolist() == (results.segment == "all").tolist()
    assert "different people" in found(checks, "segment_shift", "heterogeneity", "skipped").message


def test_an_experiment_wide_alert_spoils_only_its_own_experiment(project):
    trusted = project.rows("experiment_results").groupby("experiment_id").is_trusted
    assert not trusted.any()["lost_clicks"] and trusted.all()["faster_pages"]


def users_of(project, name):
    return project.rows("user_metrics", experiment_id=name).set_index("user_id")


def test_several_bots_are_noted_with_the_capped_lift(project, checks):
    users = users_of(project, "bots")
    sessions = users.sessions_per_user
    capped = sessions.clip(upper=np.quantile(sessions[sessions > 0], 0.99, method="inverted_cdf"))
    means = capped.groupby(users.variant).mean()
    note = found(checks, "bots", "outliers", "note")
    assert note.statistic < 0.25
    assert f"to {means.treatment / means.control - 1:+.1%}" in note.message
    assert "changes the conclusion" in note.message


def test_interacting_lifts_equal_a_row_level_join(project):
    ours, theirs = users_of(project, "interaction"), users_of(project, "interaction_neighbour")
    cells = ours[CTR].groupby([theirs.variant, ours.variant])
    lifts = cells.mean().unstack().pipe(lambda means: means.treatment / means.control - 1)
    check = project.rows("experiment_checks", experiment_id="interaction", check_name="interaction")
    quoted = pd.Series(check.message.item()).str.extractall(r"([-+][\d.]+)%")[0].astype(float)
    assert quoted.tolist() == approx(sorted(100 * lifts), abs=0.051)
