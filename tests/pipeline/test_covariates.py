"""Variance reduction uses the covariates that it should, and nothing that treatment can touch."""

import numpy as np
import pandas as pd
import pytest

import twyman
from tests import reference as ref
from tests.harness import experiment
from tests.pipeline import shop
from twyman.stats import quantiles

PAIR = shop.EXPERIMENTS["pair"]


def with_twins(sources):
    """Adds a copy of `pair` whose users share its past, and then do quite other things."""
    assigned = sources["assignments"].query("experiment_id == 'pair'")
    first = assigned.groupby("user_id").assigned_at.min()
    twins = {"assignments": assigned.assign(experiment_id="twin")}
    for name in ("events", "tickets", "calls"):
        rows = sources[name]
        past = rows[rows.occurred_at < rows.user_id.map(first)]
        # Straight after assignment, each returns to their last page and acts on it again.
        again = past.sort_values("occurred_at").groupby("user_id").tail(6)
        steps = pd.to_timedelta(again.groupby("user_id").cumcount(), unit="s")
        again = again.assign(occurred_at=again.user_id.map(first) + steps)
        if name == "events":
            past = past.assign(event_id=past.event_id + "t")
            again = again.assign(event_id=again.event_id + "a", value=again.value * 9)
        twins[name] = pd.concat([past, again])
    twins = {name: rows.assign(user_id=rows.user_id + "-twin") for name, rows in twins.items()}
    twins["assignments"] = pd.concat([twins["assignments"], assigned.assign(experiment_id="aged")])
    return {name: pd.concat([sources[name], twins[name]], ignore_index=True) for name in twins}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    sources = shop.simulate_sources()
    # Some are assigned in the middle of a visit, when their latest clicks are still undecided.
    assignments, clicks = sources["assignments"], sources["events"].query("event_name == 'click'")
    clicks = clicks[ref.utc(clicks.occurred_at) > PAIR.starts_at]
    midway = assignments.user_id.map(clicks.groupby("user_id").occurred_at.min()[::3])
    is_moved = midway.notna() & (assignments.experiment_id == "pair")
    assignments.loc[is_moved, "assigned_at"] = midway + pd.Timedelta(seconds=1)
    assignments["region"] = assignments.country.replace({"DE": "GB", "BR": "US"})
    return shop.run_shop(
        tmp_path_factory.mktemp("covariates"),
        with_twins(sources),
        "2026-03-21",
        twin=experiment(primary="clicks_per_user"),
        aged=experiment(primary="clicks_per_user", metrics=[], covariates=["age", "region"]),
    )


def assert_adjusted(row, expected):
    assert row.variance_reduction != 0
    found = row.effect, row.std_error, row.ci_low, row.ci_high, row.p_value
    assert found == pytest.approx(
        (expected.effect, expected.std_error, expected.ci_low, expected.ci_high, expected.p_value)
    )


def now_and_before(reference, rule, design=PAIR):
    users = reference.totals(design, rule)
    return users, reference.totals(design, rule, "pre"), users.variant == "treatment"


@pytest.mark.parametrize("name", ["pair", "late", "triggered"])
@pytest.mark.parametrize("metric", ["clicks_per_user", "page_views_per_user", "sessions_per_user"])
def test_a_total_is_adjusted_by_its_own_pre_period(run, metric, name):
    project, reference = run
    now, before, treated = now_and_before(reference, shop.TOTALS[metric][0], shop.EXPERIMENTS[name])
    expected = twyman.mean_effect(now.total, treated, covariates=before[["total", "any"]])
    assert_adjusted(project.result(name, metric), expected)


@pytest.mark.parametrize("metric", ["mean_load_time", "click_through_rate", "session_success_rate"])
def test_both_aggregations_of_an_average(run, metric):
    project, reference = run
    now, before, treated = now_and_before(reference, shop.AVERAGES[metric])
    single = twyman.mean_effect(
        now.total, treated, now["values"], before[["total", "values", "any"]]
    )
    assert_adjusted(project.result("pair", metric, aggregation="single"), single)
    own, earlier = ((users.total / users["values"]).fillna(0) for users in (now, before))
    double = twyman.mean_effect(own, treated, now["any"], np.c_[earlier, before["any"]])
    row = project.result("pair", metric, aggregation="double")
    assert (row.effect, row.std_error) == pytest.approx((double.effect, double.std_error))


def test_numeric_and_categorical_attributes(run):
    project, reference = run
    design = ref.Experiment("aged", PAIR.start, PAIR.days)
    now, before, treated = now_and_before(reference, shop.CLICKS, design)
    regions = pd.get_dummies(now.region, drop_first=True, dtype=float)
    covariates = np.c_[before.total, before["any"], now.age, regions]
    expected = twyman.mean_effect(now.total, treated, covariates=covariates)
    assert_adjusted(project.result("aged", "clicks_per_user"), expected)


def test_a_quantile_of_pages(run):
    project, reference = run
    users, before, treated = now_and_before(reference, shop.LOAD_TIME)
    rows, earlier = (reference.rows(PAIR, shop.LOAD_TIME, when) for when in ("experiment", "pre"))
    fast = earlier[earlier.y <= ref.quantile(earlier.y, 0.75)].groupby("user_id").size()
    covariates = np.c_[fast.reindex(users.index, fill_value=0), before["values"], before["any"]]
    row = project.result("pair", "load_time_p75")
    assert row.variance_reduction > 0.2

    owners, arms = users.index.get_indexer(rows.user_id), (~treated.values, treated.values)
    (exact,) = quantiles.quantile_arms(rows.y.values, arms, [0.75], list(covariates.T), owners)
    same = quantiles.quantile_effect(exact, 0.75)
    assert row.effect == pytest.approx(same.effect, abs=0.05 * same.std_error)
    assert row.std_error == pytest.approx(same.std_error, rel=0.02)
    # The array function also cuts each covariate into steps.
    public = shop.exact_quantile(users, rows, 0.75, covariates=covariates)
    assert row.effect == pytest.approx(public.effect, abs=0.5 * public.std_error)
    assert row.std_error == pytest.approx(public.std_error, rel=0.1)


def test_a_quantile_of_users(run):
    project, reference = run
    now, before, _ = now_and_before(reference, shop.LOAD_TIME)
    earlier = before.total / before["values"]
    # These arms are too small for every step, so the coarse ones come first.
    levels = [0.5, 0.8, 0.2, 0.9, 0.7, 0.3, 0.95, 0.6, 0.4, 0.1, 0.98, 0.05, 0.99]
    steps = [earlier.notna(), *(earlier <= ref.quantile(earlier, p) for p in levels)]
    own = shop.as_rows(now, now.total / now["values"] / 1000)
    expected = shop.exact_quantile(now, own, 0.75, covariates=np.transpose(steps))
    row = project.result("pair", "own_load_p75")
    assert row.variance_reduction > 0.1
    assert row.effect == pytest.approx(expected.effect, abs=0.1 * expected.std_error)
    assert row.std_error == pytest.approx(expected.std_error, rel=0.05)


def test_what_happens_after_assignment_changes_no_covariate(run):
    project, _ = run
    totals = project.rows("twyman_user_totals").merge(project.rows("twyman_users"))
    totals = totals.merge(project.rows("twyman_analyses")[["analysis_key", "experiment_id"]])
    totals.index = totals.user_id.str.removesuffix("-twin")
    pair, twin = (totals[totals.experiment_id == name].sort_index() for name in ("pair", "twin"))
    features = [name for name in totals if name.endswith("__before")]
    outcomes = [name.removesuffix("__before") for name in features]
    assert len(features) > 25
    assert (pair[outcomes].fillna(0) != twin[outcomes].fillna(0)).any().mean() > 0.9
    pd.testing.assert_frame_equal(pair[features], twin[features])
