"""Small made-up inputs, all in one run: enrolment, stale data, set-aside rows and own suites."""

import pandas as pd
import pytest
import yaml
from pytest import approx
from scipy.stats import chi2_contingency

from tests.harness import Project, experiment

DAY_ONE, DAY_TWO, DAY_THREE = (f"2026-03-0{day} 12:00:00" for day in (2, 3, 4))
AB = {"control": "A", "variants": {"A": 1, "B": 1}}
EXPERIMENTS = {
    "two_variants": AB,
    "empty_variant": AB | {"variants": {"A": 1, "B": 1, "C": 1}},
    "uneven_plan": AB | {"variants": {"A": 95, "B": 5}},
    "bad_day": AB,
    "other_ids": AB | {"metrics": ["clicks_per_user"]},
    "unplanned_even": AB | {"variants": ["A", "B"], "primary": "spend"},
    "unplanned_uneven": AB | {"variants": ["A", "B"], "primary": "spend"},
    "unplanned_ramp": AB | {"variants": ["A", "B"], "primary": "spend"},
    "unplanned_steady": AB | {"variants": ["A", "B"], "primary": "spend"},
    "no_primary": AB,
    "biased_trigger": AB | {"trigger": "click"},
    "silent_facts": AB | {"start": "2026-02-20", "days": 13, "metrics": ["orders", "returns"]},
    "stale": AB | {"days": 7},
    "implausible": AB | {"primary": "spend"},
    "upcoming": AB | {"start": "2026-06-01", "guardrails": {"spend": 0.1}},
    "unmeasured": AB | {"primary": "spend", "guardrails": {"spend": 0.1, "nothing": 0.1}},
    "lost_purchases": AB,
}
METRICS = {
    "orders": {"type": "count", "of": "ordered"},
    "returns": {"type": "count", "of": "returned"},
    "spend": {"type": "average", "of": "assignments", "value": "spend"},
    "nothing": {"type": "average", "of": "assignments", "value": "spend", "where": "spend < 0"},
}
OWN_SUITE = {
    "name": "plausible_spend",
    "meta": {"frame": "results"},
    "expectations": [
        {
            "type": "expect_column_values_to_be_between",
            "description": "Spend stays under 10.",
            "kwargs": {"column": "variant_value", "max_value": 10},
        },
        {
            "type": "expect_column_max_to_be_between",
            "severity": "warning",
            "kwargs": {"column": "control_users", "min_value": 300},
        },
    ],
}


def enrolled(name, at=DAY_ONE, gain=0.0, **users):
    return [
        (name, f"{name}-{at}-{variant}-{n}", variant, at, 5 + n % 5 + gain * (variant == "B"))
        for variant, count in users.items()
        for n in range(count)
    ]


def assignments():
    twice = [("u1", "A"), ("u1", "B"), ("u2", "A"), ("u3", "B"), ("u4", "Z")]
    rows = [("two_variants", user, variant, DAY_ONE, 1) for user, variant in twice]
    rows += [("other_ids", "007", "A", DAY_ONE, 1), ("other_ids", "008", "B", DAY_ONE, 1)]
    rows += enrolled("empty_variant", B=500, C=500) + enrolled("uneven_plan", A=950, B=50)
    rows += enrolled("bad_day", DAY_ONE, A=4750, B=5250) + enrolled(
        "bad_day", DAY_TWO, A=1500, B=500
    )
    rows += enrolled("bad_day", DAY_THREE, A=4750, B=5250)
    rows += enrolled("unplanned_uneven", gain=1, A=600, B=300) + enrolled("stale", A=5, B=5)
    for name, later in (("unplanned_ramp", 200), ("unplanned_steady", 45)):
        rows += enrolled(name, DAY_ONE, A=360, B=40) + enrolled(
            name, DAY_TWO, A=400 - later, B=later
        )
    for name in ("unplanned_even", "no_primary", "biased_trigger", "unmeasured", "lost_purchases"):
        rows += enrolled(name, gain=1, A=200, B=200)
    rows += enrolled("silent_facts", "2026-02-20 00:00:00", A=30, B=30)
    rows += enrolled("implausible", gain=9, A=400, B=400)
    return pd.DataFrame(
        rows, columns=["experiment_id", "user_id", "variant", "assigned_at", "spend"]
    )


def events(assigned):
    def users(name, variant):
        return assigned.query("experiment_id == @name and variant == @variant").user_id.tolist()

    clicking = ["7", "8", None, *users("biased_trigger", "A")[:50], *users("biased_trigger", "B")]
    buying = users("lost_purchases", "A") + users("lost_purchases", "B")
    names = [("click", clicking), ("confirmed", buying), ("purchase", buying[:340])]
    rows = [(user, DAY_THREE, name, user) for name, who in names for user in who]
    return pd.DataFrame(
        [*rows, rows[0]], columns=["user_id", "occurred_at", "event_name", "order_id"]
    )


def facts(assigned, last_day):
    users = assigned.query("experiment_id == 'silent_facts'")[["user_id"]]
    days = pd.DataFrame({"occurred_at": pd.date_range("2026-02-21", last_day)})
    return users.merge(days, how="cross")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project, assigned = Project(tmp_path_factory.mktemp("cases")), assignments()
    (project.folder / "suites").mkdir()
    (project.folder / "suites" / "spend.yml").write_text(yaml.safe_dump(OWN_SUITE))
    pair = {"server": "confirmed", "client": "purchase", "key": "order_id"}
    return (
        project.write(assignments=assigned, events=events(assigned))
        .write(ordered=facts(assigned, "2026-03-01"), returned=facts(assigned, "2026-03-02"))
        .define(
            settings={"expectations": "suites", "paired_events": [pair]},
            metrics=METRICS,
            experiments={
                name: experiment(**{"days": 3, "metrics": ["spend"]} | changes)
                for name, changes in EXPERIMENTS.items()
            },
        )
        .run(as_of="2026-04-01")
    )


@pytest.fixture(scope="module")
def check(project):
    rows = project.rows("experiment_checks")

    def first(name, check_name):
        return rows[(rows.experiment_id == name) & (rows.check_name == check_name)].iloc[0]

    return first


@pytest.fixture(scope="module")
def decision(project):
    return lambda name: project.rows("experiment_decisions", experiment_id=name).iloc[0]


def test_a_user_in_two_variants_counts_once_and_is_reported(project, check):
    users = project.rows("user_metrics", experiment_id="two_variants").user_id
    assert sorted(users) == ["u1", "u2", "u3"]
    found = check("two_variants", "multiple_variants")
    assert found.status == "note" and found.message.startswith("1 user of 3")


def test_an_empty_variant_is_a_sample_ratio_alert(check, decision):
    found = check("empty_variant", "sample_ratio")
    assert (found.status, found.statistic) == ("alert", approx(500))
    assert decision("empty_variant").decision == "untrustworthy"


def test_an_uneven_plan_that_is_met_passes(check):
    assert check("uneven_plan", "sample_ratio").status == "pass"


def test_a_bad_day_is_named_although_the_totals_are_even(check):
    found = check("bad_day", "sample_ratio")
    assert found.status == "alert"
    assert found.message.startswith("On 2026-03-03, new users are 1,500 in A and 500 in B")


def test_triggered_users_are_checked_too(check):
    found = check("biased_trigger", "sample_ratio")
    assert found.status == "alert" and "Triggered users are 50 in A and 200 in B" in found.message


def test_events_that_match_no_assigned_user_are_an_alert(check, decision):
    found = check("other_ids", "telemetry_loss")
    assert found.status == "alert" and "No event belongs to any assigned user" in found.message
    assert decision("other_ids").decision == "untrustworthy"


def test_server_events_reveal_lost_client_events(check):
    found = check("lost_purchases", "telemetry_loss")
    assert (found.status, found.statistic) == ("alert", approx(0.3))


def test_data_that_stops_days_before_the_end_is_stale(check, decision):
    found = check("stale", "stale_data")
    assert (found.status, found.statistic) == ("alert", approx(6 * 24))  # from the last busy table
    assert decision("stale").decision == "untrustworthy"
    assert check("uneven_plan", "stale_data").status == "pass"


def test_a_busy_fact_table_that_is_silent_for_three_days_is_named(check):
    found = check("silent_facts", "stale_data")
    assert (found.status, found.statistic) == ("alert", approx(3 * 24))
    assert found.message.startswith("The rows of ordered end") and "returned" not in found.message


def test_without_weights_only_an_even_split_can_ship(check, decision):
    assert check("unplanned_even", "sample_ratio").status == "pass"
    assert decision("unplanned_even").decision == "ship"
    assert check("unplanned_uneven", "sample_ratio").status == "note"
    uneven = decision("unplanned_uneven")
    assert uneven.decision == "inconclusive" and "`variants`" in uneven.reason


def test_a_ramp_is_an_alert_even_without_weights(check, decision):
    found = check("unplanned_ramp", "sample_ratio")
    expected = chi2_contingency([[360, 40], [200, 200]], correction=False).statistic
    assert (found.status, found.statistic) == ("alert", approx(expected))
    assert decision("unplanned_ramp").decision == "untrustworthy"
    assert check("unplanned_steady", "sample_ratio").status == "note"


def test_without_a_primary_metric_the_reason_asks_for_one(decision):
    assert decision("no_primary").decision == "inconclusive"
    assert "`primary`" in decision("no_primary").reason


def test_nothing_is_checked_before_the_start(project, decision):
    rows = project.rows("experiment_checks", experiment_id="upcoming")
    assert set(rows[rows.check_name != "input_contract"].status) == {"skipped"}
    assert decision("upcoming").decision == "keep_running"


def test_a_guardrail_without_an_estimate_never_passes(project, decision):
    verdicts = project.rows("experiment_guardrails", experiment_id="unmeasured")
    assert dict(zip(verdicts.metric, verdicts.verdict, strict=True)) == {
        "spend": "pass",
        "nothing": "inconclusive",
    }
    assert decision("unmeasured").decision == "inconclusive"


def test_own_suites_become_rows(check, decision):
    alert = check("implausible", "plausible_spend")
    assert (alert.status, alert.metric, alert.variant) == ("alert", "spend", "B")
    assert alert.message == "Not met: Spend stays under 10 (found 16.0)."
    assert alert.message in decision("implausible").reason
    assert check("unplanned_even", "plausible_spend").status == "note"
    assert check("unplanned_uneven", "plausible_spend").status == "pass"


def test_set_aside_rows_are_noted_on_every_experiment(project):
    rows = project.rows("experiment_checks", check_name="input_contract")
    assert set(rows.status) == {"note"}
    for words in ("example: Z", "repeated another row", "no user id"):
        found = rows[rows.message.str.contains(words)]
        assert sorted(found.experiment_id) == sorted(EXPERIMENTS) and set(found.statistic) == {1}
    repeats = rows[rows.message.str.contains("had several assignment rows")]
    assert repeats.experiment_id.tolist() == ["two_variants"]
