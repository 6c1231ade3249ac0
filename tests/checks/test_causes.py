"""What an alert says of its cause: through the pipeline, on frames, and over many runs."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import twyman
from testbed.causes import PLANTED, study
from tests.checks import faults
from tests.harness import Project
from twyman.checks.causes.people import People
from twyman.report.site import write_report


@pytest.fixture(scope="module")
def tables():
    return faults.tables()


@pytest.fixture(scope="module")
def project(tmp_path_factory, tables):
    """The second run shows what the first stored, after the attributes have left the source."""
    project = Project(tmp_path_factory.mktemp("causes")).write(**tables)
    project.define(**faults.definitions()).run(as_of="2026-03-17")
    project.write(assignments=tables["assignments"].drop(columns="browser"))
    return project.run(as_of="2026-04-17")


def alerts(project, name):
    return list(project.rows("experiment_checks", experiment_id=name, status="alert").message)


@pytest.mark.parametrize(
    ("name", "cause", "percent"),
    [
        (
            "safari",
            'from 2026-03-10, treatment lacks N of its users whose browser is "safari"; '
            "elsewhere the split is even.",
            90,
        ),
        ("free_plan", 'treatment lacks N of its users whose plan is "free"; elsewhere', 70),
        ("one_manager", "treatment lacks N of its users with one particular value of manager;", 90),
        ("ramp", 'treatment lacks N of its users whose browser is "safari"; elsewhere', 70),
        ("teams", 'treatment lacks N of its units of account_id whose tier is "gold";', 90),
        ("clicks", 'from 2026-03-10, treatment loses about N of its "click" events;', 30),
        ("purchases", 'treatment loses N of its "purchase" events among users whose browser', 90),
    ],
)
def test_the_planted_cause_leads_the_alert_and_reaches_the_reason(project, name, cause, percent):
    pattern = "Likely cause[^:]*: " + re.escape(cause).replace("N", r"(\d+)%")
    (found,) = filter(None, (re.match(pattern, message) for message in alerts(project, name)))

    assert int(found[1]) == approx(percent, abs=8)
    assert found.string in project.rows("experiment_decisions", experiment_id=name).reason.item()
    assert project.rows("experiment_overview", experiment_id=name).is_sealed.item()


def test_triggered_users_are_searched_if_only_they_are_uneven(project):
    (message,) = alerts(project, "triggered")

    assert 'treatment lacks all of its triggered users whose browser is "safari";' in message


def test_a_fault_among_some_users_is_not_offered_as_a_ramp(project):
    (message,) = alerts(project, "safari")

    assert "changes from day to day" in message and "ramp" not in message


def test_the_other_explanation_is_of_the_days_that_are_named(project, tables):
    rows = tables["assignments"].query("experiment_id == 'safari'")
    late = rows.variant[rows.assigned_at >= faults.BROKE_AT].value_counts()
    lost = f"{1 - late.treatment / late.control:.0%} of its users of every kind on those days."

    assert lost in alerts(project, "safari")[0]
    assert "cannot change" not in alerts(project, "clicks")[0]  # a rate holds whoever moves


def test_a_loss_that_is_everywhere_has_no_cause(project):
    (message,) = alerts(project, "anywhere")

    assert message.endswith(
        "No cause stands out among the days and 6 attributes "
        "(platform, country, tenure, browser, plan and manager)."
    )
    assert not project.rows("experiment_causes", experiment_id="anywhere").is_affected.any()
    assert project.rows("experiment_causes", experiment_id="healthy").empty


def test_the_shares_by_day_are_those_of_the_raw_rows(project, tables):
    rows = tables["assignments"].query("experiment_id == 'safari'")
    keys = [rows.assigned_at.dt.date, rows.browser == "safari"]
    shares = (rows.variant == "treatment").groupby(keys).mean().unstack()

    found = project.rows("experiment_causes", experiment_id="safari").sort_values("day")

    assert list(found.share) == approx(list(shares[True]))
    assert list(found.share_elsewhere) == approx(list(shares[False]))
    assert list(found.is_affected) == [day >= date(2026, 3, 10) for day in shares.index]


def test_the_report_has_the_cause_and_no_address(project):
    report = project.out / "report"
    write_report(project.out / "results.duckdb", report)

    for name in ("index.html", "summary.md", "experiments/safari.html", "experiments/safari.md"):
        assert "from 2026-03-10, treatment lacks" in (report / name).read_text()
    assert "example.com" not in project.rows("twyman_history").to_csv()


def analyzed(columns, is_lost, **options):
    """The sample-ratio alert on 6,000 users, after treatment loses most of those chosen."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({name: rng.choice(values, 6000) for name, values in columns.items()})
    frame = frame.assign(arm=rng.choice(["a", "b"], 6000), y=rng.normal(size=6000))
    frame = frame[~((frame.arm == "b") & is_lost(frame) & (rng.random(6000) < 0.9))]
    options = {"metrics": "y", "weights": {"a": 1, "b": 1}} | options
    card = twyman.analyze(frame.reset_index(), variant="arm", control="a", **options)
    return card.checks.query("check_name == 'sample_ratio'").message.item()


@pytest.mark.parametrize("user", [None, "index"])
@pytest.mark.parametrize(
    ("column", "values", "said"),
    [
        ("app build", [7, 8, 9, 10], 'whose app build is "7"'),
        ("os", ["it's {{ x }}", "b", "c", "d"], 'whose os is "it\'s {{ x }}"'),
        ("os", [None, "b", "c", "d"], "whose os is missing"),
        ("firstName", ["Ana", "Bo", "Cy", "Di"], "with one particular value of firstName"),
        ("host", ["10.0.0.1", "b", "c", "d"], "with one particular value of host"),
        ("pet", ["Rex"] * 300 + list(map(str, range(900))), "with one particular value of pet"),
    ],
)
def test_a_frame_s_columns_are_searched(column, values, said, user):
    columns = {column: values, "size": ["s", "m", "l"]}

    message = analyzed(columns, lambda frame: frame[column].isin(values[:1]), user=user)

    opening = f"Likely cause, if treatment cannot change {column}: b lacks"
    assert re.match(rf"{opening} \d+% of its users {re.escape(said)}; else", message)


def test_a_loss_everywhere_beside_a_column_that_treatment_raises_gets_both_explanations():
    """Of 10,000 users each, b loses a tenth, and 44% of the rest convert in place of 40%."""
    cells = {("a", 1): 4000, ("a", 0): 6000, ("b", 1): 3960, ("b", 0): 5040}
    frame = pd.DataFrame(
        [cell for cell, users in cells.items() for _ in range(users)], columns=["arm", "converted"]
    )
    frame = frame.assign(y=np.arange(len(frame)) % 7).sample(frac=1, random_state=0)

    card = twyman.analyze(frame, variant="arm", control="a", metrics="y", weights={"a": 1, "b": 1})

    assert (
        card.checks.query("check_name == 'sample_ratio'")
        .message.item()
        .startswith(
            "Likely cause, if treatment cannot change converted: b lacks 16% of its users whose "
            'converted is "0"; elsewhere the split is even. If it can, the counts fit as well that '
            "b lacks 10% of its users of every kind."
        )
    )


def test_rare_values_and_outcomes_are_never_the_cause():
    towns = [f"town_{number:03}" for number in range(200)]
    rare = analyzed({"town": towns}, lambda frame: frame.town < "town_050")
    outcome = analyzed({"paid": [0, 1]}, lambda frame: frame.paid == 1, metrics="paid")

    for message in (rare, outcome):
        assert message.endswith("there are no days or common attributes to compare.")


def test_a_healthy_run_reads_nothing_more(monkeypatch):
    monkeypatch.delattr(People, "read")
    monkeypatch.delattr(People, "_sources")

    assert "fits the planned" in analyzed({"os": ["a", "b"]}, lambda frame: False)


def test_over_many_alerts_the_planted_cause_is_named():
    chosen = [planted for planted in PLANTED if planted.is_identifiable]
    found = [study(planted, 4, seed) for seed, planted in enumerate(chosen)]

    assert sum(each["named"] for each in found) >= 0.9 * 4 * len(chosen)
    assert sum(each["wrong"] for each in found) <= 0.05 * 4 * len(chosen)
