"""Ramps, accounts and switchbacks, against references that are worked out from the raw rows."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from testbed.designs import START
from tests.designs import END, MOVE, build
from twyman.warehouse import ranges


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    project, raw = build(tmp_path_factory.mktemp("designs"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranges, "NUMBERS_PER_BLOCK", 400_000)  # so that blocks could split a unit
        project.run(as_of="2026-04-01")
    project.raw = raw
    return project


def rows_of(lab, name, until=END):
    """Each user of an experiment with their totals, and their rows."""
    users = lab.raw["assignments"].query("experiment_id == @name").drop_duplicates("user_id")
    users = users.assign(phase=(users.assigned_at - START).dt.days // 7).set_index("user_id")
    rows = lab.raw["events"][["user_id", "occurred_at", "value", "load_time_ms"]].join(
        users, on="user_id", how="inner"
    )
    ends = until(rows) if callable(until) else until
    rows = rows[(rows.occurred_at >= rows.assigned_at) & (rows.occurred_at < ends)]
    totals = rows.groupby("user_id").value.agg(visits="size", spend="sum")
    return users.join(totals).fillna({"visits": 0, "spend": 0}), rows


def combined(users, column):
    shares = users.phase.value_counts(normalize=True)
    return users.groupby(["variant", "phase"])[column].mean().unstack() @ shares


def check(lab, name, check_name):
    return lab.rows("experiment_checks", experiment_id=name, check_name=check_name).iloc[0]


def test_phases_are_estimated_apart_and_combined_by_their_shares(lab):
    users, _ = rows_of(lab, "ramp")
    means, result = combined(users, "visits"), lab.result("ramp", "visits")
    cells = users.groupby(["variant", "phase"]).visits
    variance = ((cells.var() / cells.size()).unstack() @ users.phase.value_counts(True) ** 2).sum()
    assert (result.control_value, result.variant_value) == pytest.approx(tuple(means))
    assert result.plain_std_error == pytest.approx(variance**0.5)
    assert result.is_trusted and result.p_value > 0.01 and result.variance_reduction > 0.05
    pooled = users.groupby("variant").visits.mean()
    assert pooled.b < 0.7 * pooled.a
    ratios = combined(users, "spend") / means
    assert lab.result("ramp", "spend_per_visit").plain_effect == pytest.approx(ratios.b - ratios.a)


def test_a_quantile_weighs_each_phase_alike_in_both_variants(lab):
    users, rows = rows_of(lab, "ramp")
    sizes = users.groupby(["variant", "phase"]).size()
    result = lab.result("ramp", "load_p75")
    for variant, found in (("a", result.control_value), ("b", result.variant_value)):
        own = rows[rows.variant == variant]
        weights = own.phase.map(users.phase.value_counts() / sizes[variant])
        expected = np.quantile(own.load_time_ms, 0.75, weights=weights, method="inverted_cdf")
        assert found == pytest.approx(expected, abs=0.05 * result.plain_std_error)


def test_the_days_of_a_ramp_are_combined_too(lab):
    users, _ = rows_of(lab, "ramp", until=START + pd.Timedelta(days=12))
    means = combined(users[users.assigned_at < START + pd.Timedelta(days=12)], "visits")
    days = lab.rows("experiment_daily", experiment_id="ramp", metric="visits").sort_values("day")
    assert days.effect.iloc[11] == pytest.approx(means.b - means.a)


@pytest.mark.parametrize("name", ["ramp_unsaid", "ramp_overall"])
def test_an_undeclared_ramp_alerts_and_offers_its_phases(lab, name):
    alert = check(lab, name, "sample_ratio")
    pasted = yaml.safe_load("\n".join(re.findall("`(.+?)`", alert.message)))
    assert alert.status == "alert" and not lab.result(name, "visits").is_trusted
    assert pasted["variants"] == {"a": 95, "b": 5}
    assert [(str(p["start"]), p["variants"]["b"]) for p in pasted["phases"]] == [
        ("2026-03-09", 20),
        ("2026-03-16", 50),
    ]


def test_the_sample_ratio_is_checked_in_each_phase(lab):
    assert check(lab, "ramp", "sample_ratio").status == "pass"
    alert = check(lab, "ramp_misstated", "sample_ratio")
    assert alert.status == "alert" and "In phase 2, assigned users" in alert.message


def test_a_phase_without_control_is_left_out_and_reported(lab):
    users, _ = rows_of(lab, "ramp_to_all")
    result, note = lab.result("ramp_to_all", "visits"), check(lab, "ramp_to_all", "phases")
    means = combined(users[users.phase < 2], "visits")
    assert result.plain_effect == pytest.approx(means.b - means.a)
    assert result.control_users + result.variant_users == (users.phase < 2).sum()
    assert note.status == "note" and "leave out phase 3" in note.message and result.is_trusted


def test_users_from_before_a_move_are_measured_up_to_it(lab):
    users, _ = rows_of(lab, "ramp_moving", lambda rows: np.where(rows.phase < 2, MOVE, END))
    means, result = combined(users, "visits"), lab.result("ramp_moving", "visits")
    assert (result.control_value, result.variant_value) == pytest.approx(tuple(means))
    assert result.is_trusted and "2026-03-16 00:00" in check(lab, "ramp_moving", "phases").message
    night = START + pd.Timedelta(days=19)
    users, _ = rows_of(lab, "ramp_moving", lambda rows: np.where(rows.phase < 2, MOVE, night))
    days = lab.rows("experiment_daily", experiment_id="ramp_moving", metric="visits")
    expected = combined(users[users.assigned_at < night], "visits").a
    assert days.sort_values("day").control_value.iloc[18] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["one_phase", "one_each"])
def test_one_phase_or_one_user_in_each_unit_changes_no_number(lab, name):
    found, plain = (
        lab.rows("experiment_results", experiment_id=each).sort_values("metric")
        for each in (name, "plain")
    )
    columns = ["effect", "std_error", "p_value", "ci_low", "lift_high", "variant_units"]
    np.testing.assert_allclose(found[columns], plain[columns], rtol=1e-9)


def jackknife(users, estimate):
    """Leaves out each account in turn."""
    variance = 0
    for _, arm in users.groupby("variant"):
        others = [estimate(arm[arm.account_id != account]) for account in arm.account_id.unique()]
        variance += ((np.array(others) - estimate(arm)) ** 2).sum()
    return variance**0.5


def test_errors_are_the_jackknife_of_accounts(lab):
    users, _ = rows_of(lab, "accounts")
    mean, ratio = lab.result("accounts", "visits"), lab.result("accounts", "spend_per_visit")
    assert mean.plain_std_error == pytest.approx(jackknife(users, lambda u: u.visits.mean()))
    by_ratio = jackknife(users, lambda u: u.spend.sum() / u.visits.sum())
    assert ratio.plain_std_error == pytest.approx(by_ratio)
    assert (mean.control_units, mean.variant_units) == (15, 15) and mean.is_trusted
    assert mean.control_users == (users.variant == "a").sum()
    assert mean.ci_high - mean.effect > 2.05 * mean.std_error
    assert "15 in a and 15 in b" in check(lab, "accounts", "sample_ratio").message


def test_a_quantile_is_clustered_by_account(lab):
    clustered, by_user = (lab.result(n, "load_p75") for n in ("accounts", "accounts_unsaid"))
    assert clustered.plain_effect == pytest.approx(by_user.plain_effect)
    assert clustered.plain_std_error > 1.5 * by_user.plain_std_error


def test_assignments_can_name_accounts_alone_or_users_alone(lab):
    expected = lab.result("accounts", "spend_per_visit")
    found = lab.result("accounts_alone", "spend_per_visit")
    assert (found.effect, found.std_error) == pytest.approx((expected.effect, expected.std_error))
    assert found.control_users == expected.control_users


def test_an_undeclared_unit_alerts_by_name(lab):
    alert = check(lab, "accounts_unsaid", "assignment_unit")
    assert alert.status == "alert" and "`unit: account_id`" in alert.message
    assert not lab.result("accounts_unsaid", "visits").is_trusted
    statuses = lab.rows("experiment_checks", check_name="assignment_unit").set_index(
        "experiment_id"
    )
    assert list(statuses.query("status == 'alert'").index.sort_values()) == [
        "accounts_unsaid",
        "alternating",
        "together",
    ]


def test_users_of_one_account_in_two_variants_alert(lab):
    alert = check(lab, "accounts_wrongly", "multiple_variants")
    assert alert.status == "alert" and "values of account_id" in alert.message


def test_a_ramp_by_account_with_a_trigger_and_segments_from_a_table_of_accounts(lab):
    users, rows = rows_of(lab, "everything")
    triggered = rows[rows.value > 10].groupby("user_id").occurred_at.min()
    rows = rows[rows.occurred_at >= rows.user_id.map(triggered)]
    users = users.loc[triggered.index].assign(visits=rows.groupby("user_id").size())
    tiers = lab.raw["accounts"].set_index("account_id").tier
    means = combined(users[users.account_id.map(tiers) == "gold"], "visits")
    result = lab.result("everything", "visits", segment="tier", segment_value="gold")
    assert result.plain_effect == pytest.approx(means.b - means.a)
    assert lab.rows("experiment_checks", experiment_id="everything", status="alert").empty
    lifted = lab.result("everything", "load_p75")
    assert lifted.lift_low < 0.2 < lifted.lift_high and lifted.lift_low > 0


def test_a_plan_by_account_counts_accounts(lab):
    plans = lab.rows("experiment_plans").set_index("plan_name")
    assert "units of account_id" in plans.message.by_account
    assert plans.shortest_run_mde.by_account > plans.shortest_run_mde.by_user


def slots_of(lab, name):
    slots = lab.raw["assignments"].query("experiment_id == @name").sort_values("assigned_at")
    rows = lab.raw["events"].dropna(subset="city").sort_values("occurred_at")
    rows = pd.merge_asof(
        rows[["user_id", "occurred_at", "city", "value", "load_time_ms"]],
        slots[["city", "assigned_at", "variant"]],
        left_on="occurred_at",
        right_on="assigned_at",
        by="city",
    )
    return slots, rows[rows.occurred_at - rows.assigned_at >= pd.Timedelta(minutes=15)]


def test_a_switchback_takes_each_slots_rows_after_the_washout(lab):
    slots, rows = slots_of(lab, "switchback")
    sizes, arms = slots.variant.value_counts(), rows.groupby("variant")
    riders = rows.groupby(["variant", "city", "assigned_at"]).user_id.nunique().groupby("variant")
    for metric, values in {
        "visits": arms.size() / sizes,
        "riders": riders.sum() / sizes,
        "spend_per_visit": arms.value.mean(),
        "load_p75": arms.load_time_ms.agg(lambda x: np.quantile(x, 0.75, method="inverted_cdf")),
    }.items():
        result = lab.result("switchback", metric)
        assert (result.control_value, result.variant_value) == pytest.approx((values.a, values.b))
        assert result.variance_reduction > 0.1
    assert lab.result("switchback", "visits").control_units == sizes.a
    lifted = lab.result("switchback", "spend_per_visit")
    assert 0 < lifted.lift_low < 0.2 < lifted.lift_high
    assert lab.rows("experiment_checks", experiment_id="switchback", status="alert").empty


def test_an_effect_that_outlasts_the_washout_alerts(lab):
    assert check(lab, "switchback", "carry_over").status == "pass"
    assert check(lab, "lingering", "carry_over").status == "alert"
    assert not lab.result("lingering", "spend_per_visit").is_trusted


@pytest.mark.parametrize(
    ("name", "words"), [("alternating", "different times"), ("misspelt", "no slot has a row")]
)
def test_slots_that_cannot_be_compared_alert(lab, name, words):
    alert = check(lab, name, "slot_coverage")
    assert alert.status == "alert" and words in alert.message
