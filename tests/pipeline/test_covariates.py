"""Variance reduction uses the covariates that it should, and nothing that treatment can touch."""

from copy import copy

import numpy as np
import pandas as pd
import pytest

import twyman
from tests import reference as ref
from tests.harness import experiment
from tests.pipeline import shop
from twyman.stats import quantiles

PAIR = shop.EXPERIMENTS["pair"]
ALONE = ["clicks_per_user", "load_time_p75"]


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
    copies = [assigned.assign(experiment_id=name) for name in ("aged", "alone")]
    twins["assignments"] = pd.concat([twins["assignments"], *copies])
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
        alone=experiment(metrics=ALONE),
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


def long_and_left(reference, rule, design=PAIR):
    """Each user's totals over 90 days, and the days left at their first assignment."""
    further = copy(reference)
    further.pre_period = pd.Timedelta(days=90)
    long = further.totals(design, rule, "pre")
    own = reference.assignments[reference.assignments.experiment_id == design.experiment_id]
    first = own.groupby("user_id").assigned_at.min()[long.index].clip(lower=design.starts_at)
    return long, (design.ends_at - first) / pd.Timedelta(days=1)


def more_precise(y, treated, recent, long, denominator=None):
    choices = (
        twyman.mean_effect(y, treated, denominator, features)
        for features in (recent, np.c_[recent, long])
    )
    return min(choices, key=lambda result: result.std_error)


@pytest.mark.parametrize("name", ["pair", "late", "triggered"])
@pytest.mark.parametrize("metric", ["clicks_per_user", "page_views_per_user", "sessions_per_user"])
def test_a_total_is_adjusted_by_its_own_history(run, metric, name):
    project, reference = run
    now, before, treated = now_and_before(reference, shop.TOTALS[metric][0], shop.EXPERIMENTS[name])
    long, left = long_and_left(reference, shop.TOTALS[metric][0], shop.EXPERIMENTS[name])
    expected = more_precise(
        now.total, treated, before[["total", "any"]], np.c_[left * long.total, left, long.total]
    )
    assert (long.total > before.total).any()
    assert_adjusted(project.result(name, metric), expected)


def test_a_windowed_metric_takes_no_time_left(run):
    project, reference = run
    windowed = {
        name: rule
        for name, (rule, column) in shop.TOTALS.items()
        if rule.window_hours and column != "any"
    }
    assert windowed
    for name, rule in windowed.items():
        now, before, treated = now_and_before(reference, rule)
        column, (long, _) = shop.TOTALS[name][1], long_and_left(reference, rule)
        expected = more_precise(now[column], treated, before[[column, "any"]], long[column])
        assert_adjusted(project.result("pair", name), expected)


def test_other_metrics_change_no_result(run):
    project, _ = run
    for metric in ALONE:
        among, alone = (project.result(name, metric) for name in ("pair", "alone"))
        assert among.features_used == alone.features_used
        assert (among.effect, among.std_error) == pytest.approx((alone.effect, alone.std_error))


@pytest.mark.parametrize("metric", ["mean_load_time", "click_through_rate", "session_success_rate"])
def test_both_aggregations_of_an_average(run, metric):
    project, reference = run
    now, before, treated = now_and_before(reference, shop.AVERAGES[metric])
    long, left = long_and_left(reference, shop.AVERAGES[metric])
    sides = long[["total", "values"]]
    single = more_precise(
        now.total,
        treated,
        before[["total", "values", "any"]],
        np.c_[sides.mul(left, axis=0), left, sides],
        now["values"],
    )
    assert_adjusted(project.result("pair", metric, aggregation="single"), single)
    own, earlier, usual = ((u.total / u["values"]).fillna(0) for u in (now, before, long))
    double = more_precise(
        own, treated, np.c_[earlier, before["any"]], np.c_[usual, long["any"]], now["any"]
    )
    row = project.result("pair", metric, aggregation="double")
    assert (row.effect, row.std_error) == pytest.approx((double.effect, double.std_error))


def test_numeric_and_categorical_attributes(run):
    project, reference = run
    design = ref.Experiment("aged", PAIR.start, PAIR.days)
    now, before, treated = now_and_before(reference, shop.CLICKS, design)
    regions = pd.get_dummies(now.region, drop_first=True, dtype=float)
    # Of two assignments at one instant, the lower value counts.
    own = reference.assignments.query("experiment_id == 'aged'")
    first = own.sort_values(["assigned_at", "age"]).drop_duplicates("user_id")
    ages = first.set_index("user_id").age[now.index]
    covariates = np.c_[before.total, before["any"], ages, regions]
    long, left = long_and_left(reference, shop.CLICKS, design)
    expected = more_precise(
        now.total, treated, covariates, np.c_[left * long.total, left, long.total]
    )
    assert_adjusted(project.result("aged", "clicks_per_user"), expected)


def long_steps(long):
    usual, levels = long.total / long["values"], [0.5, 0.8, 0.2, 0.9, 0.7, 0.3, 0.95]
    return np.transpose([usual.notna(), *(usual > ref.quantile(usual, p) for p in levels)])


def test_a_quantile_of_pages(run):
    project, reference = run
    users, before, treated = now_and_before(reference, shop.LOAD_TIME)
    rows, earlier = (reference.rows(PAIR, shop.LOAD_TIME, when) for when in ("experiment", "pre"))
    fast = earlier[earlier.y <= ref.quantile(earlier.y, 0.75)].groupby("user_id").size()
    covariates = np.c_[fast.reindex(users.index, fill_value=0), before["values"], before["any"]]
    long, left = long_and_left(reference, shop.LOAD_TIME)
    covariates = np.c_[covariates, long_steps(long) * np.c_[left * long["values"]]]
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
    long, _ = long_and_left(reference, shop.LOAD_TIME)
    covariates = np.c_[long_steps(long), np.transpose(steps)]
    expected = shop.exact_quantile(now, own, 0.75, covariates=covariates)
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
    features = [name for name in totals if name.endswith(("__before", "__long"))]
    outcomes = [name.rpartition("__")[0] for name in features]
    assert len(features) > 50
    assert (pair[outcomes].fillna(0) != twin[outcomes].fillna(0)).any().mean() > 0.9
    pd.testing.assert_frame_equal(pair[features], twin[features])
