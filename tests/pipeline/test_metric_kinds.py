"""Distinct counts, extremes, first and last values, waits and active days, against pandas."""

import numpy as np
import pandas as pd
import pytest

from tests.harness import Project, experiment

ZONE, USERS, HOUR, DAY = "America/Los_Angeles", 1200, pd.Timedelta(hours=1), pd.Timedelta(days=1)
# Local midnights, with a change of the clocks between them.
START, END = pd.Timestamp("2026-03-02 08:00"), pd.Timestamp("2026-03-16 07:00")
SCORE = {"of": "plays", "value": "score"}
KINDS = {
    "levels": {"type": "count_distinct", "of": "plays", "value": "level"},
    "big_ids": {"type": "count_distinct", "of": "plays", "value": "big_id", "where": "score > 3"},
    "early_best": {"type": "max", **SCORE, "window_hours": 48},
    "hours_to_win": {"type": "time_to", "of": "plays", "where": "score > 6", "window_hours": 72},
} | {kind: {"type": kind, **SCORE} for kind in ("max", "min", "first", "last")}
NAMES = [*KINDS, "active_days"]
BUILT_ON = {
    "total": {"type": "sum", **SCORE},
    "capped_max": KINDS["max"] | {"cap": 7, "scale": 2},
    "capped_levels": KINDS["levels"] | {"cap": 3},
    "median_wait": {"type": "quantile", "of": "hours_to_win", "p": 0.3},
    "median_max": {"type": "quantile", "of": "max", "p": 0.5},
    "levels_a_day": {"type": "ratio", "numerator": "levels", "denominator": "active_days"},
}


def make_plays(users, seed):
    """Keen and skilled users stay so. Times are coarse, so that many rows tie."""
    rng = np.random.default_rng(seed)
    owners = np.repeat(np.arange(users), rng.poisson(rng.gamma(1.2, 12, users)))
    scores = (rng.normal(4, 2, users)[owners] + rng.normal(0, 2, len(owners))).round(1)
    return pd.DataFrame(
        {
            "user_id": [f"u{n}" for n in owners],
            "occurred_at": START + rng.integers(-4 * 16, 4 * 19, len(owners)) * 6 * HOUR,
            "score": np.where(rng.random(len(owners)) < 0.1, np.nan, scores),
            "level": rng.choice(np.array([*"abcdefAB", None]), len(owners)),
            "big_id": 2**60 + rng.integers(0, 5, len(owners)),  # all one number as a float
        }
    )


def make_project(folder, plays, assignments):
    events = plays[["user_id", "occurred_at"]].assign(event_name="page_view")
    return Project(folder).write(events=events, plays=plays, assignments=assignments)


PLAYS = make_plays(USERS, seed=0)
_rng = np.random.default_rng(1)
ASSIGNED = pd.DataFrame(
    {
        "user_id": [f"u{n}" for n in range(USERS)],
        "variant": _rng.choice(["control", "treatment"], USERS),
        "assigned_at": START + _rng.integers(0, 24 * 6, USERS) * HOUR,
        "team": _rng.choice(["red", "blue"], USERS),
    }
)
USER = ASSIGNED.set_index("user_id")
ROWS = PLAYS.merge(ASSIGNED).assign(wait=lambda r: (r.occurred_at - r.assigned_at) / HOUR)
ROWS["day"] = ROWS.occurred_at.dt.tz_localize("UTC").dt.tz_convert(ZONE).dt.date
DURING = ROWS[(ROWS.wait >= 0) & (ROWS.occurred_at < END)]


def reference(name, rows):
    """Each user's value."""
    if name == "hours_to_win":
        waits = rows[rows.score > 6].groupby("user_id").wait.min()
        return waits.reindex(USER.index).fillna(72).clip(upper=72)
    if name in ("levels", "big_ids", "active_days"):
        column = {"levels": "level", "big_ids": "big_id", "active_days": "day"}[name]
        rows = rows[rows.score > 3] if name == "big_ids" else rows
        return rows.groupby("user_id")[column].nunique().reindex(USER.index, fill_value=0)
    if name == "early_best":
        name, rows = "max", rows[rows.wait <= 48]
    in_order = rows.sort_values(["occurred_at", "score"])
    return in_order.groupby("user_id").score.agg(name).reindex(USER.index)


def assert_means(row, values):
    means = values.groupby(USER.variant).mean()
    assert [row.control_value, row.variant_value] == pytest.approx(means.tolist())


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    # In `shifted`, treatment holds most of the users who play.
    has_score = reference("max", DURING).notna().to_numpy()
    is_treated = np.random.default_rng(2).random(USERS) < np.where(has_score, 0.55, 0.25)
    shifted = ASSIGNED.assign(variant=np.where(is_treated, "treatment", "control"))
    assignments = pd.concat(
        [ASSIGNED.assign(experiment_id="main"), shifted.assign(experiment_id="shifted")]
    )
    project = make_project(tmp_path_factory.mktemp("kinds"), PLAYS, assignments)
    segments = ["team", {"metric": "max", "edges": [5], "name": "skill"}]
    return project.define(
        settings={"timezone": ZONE, "exposure_lag_seconds": 0},
        metrics=KINDS | BUILT_ON,
        experiments={
            "main": experiment(
                guardrails=dict.fromkeys([*NAMES, "median_max"], 0.2), segments=segments
            ),
            "shifted": experiment(primary="max", guardrails={"last": 0.1}, metrics=["median_max"]),
        },
        plans={name: {"metric": name, "mde": 0.1} for name in NAMES},
    ).run(as_of="2026-03-21T00:00:00Z")


@pytest.fixture(scope="module")
def per_user(project):
    return project.rows("user_metrics", experiment_id="main").set_index("user_id").loc[USER.index]


def test_the_rows_have_ties_that_matter():
    tied = DURING.dropna(subset="score").groupby(["user_id", "occurred_at"]).score.nunique()
    assert (tied.groupby("user_id").first() > 1).sum() > 30


@pytest.mark.parametrize("name", NAMES)
def test_each_users_value(per_user, name):
    np.testing.assert_allclose(per_user[name], reference(name, DURING))


@pytest.mark.parametrize("name", ["levels", "max", "min", "first", "last", "active_days"])
def test_each_users_value_before_exposure(per_user, name):
    before = ROWS[(ROWS.wait < 0) & (ROWS.wait >= -14 * 24)]
    np.testing.assert_allclose(per_user[f"{name}__before"], reference(name, before))


def test_a_sum_of_the_same_column_stays_a_sum(per_user):
    totals = DURING.groupby("user_id").score.sum().reindex(USER.index, fill_value=0)
    np.testing.assert_allclose(per_user.total, totals, atol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_the_estimate_is_of_users_with_a_value_and_history_sharpens_it(project, name):
    row, arms = project.result("main", name), reference(name, DURING).groupby(USER.variant)

    assert row.aggregation == "user"
    assert [row.control_users, row.variant_users] == arms.count().tolist()
    assert row.plain_effect == pytest.approx(arms.mean().diff().iloc[1])
    assert row.plain_std_error == pytest.approx(np.hypot(*arms.sem()), rel=0.005)
    assert row.std_error < 0.97 * row.plain_std_error


def test_caps_scales_ratios_and_quantiles(project):
    best, levels = reference("max", DURING), reference("levels", DURING)
    days = reference("active_days", DURING)
    expected = {
        "capped_max": (2 * best).clip(-7, 7).groupby(USER.variant).mean(),
        "capped_levels": levels.clip(upper=3).groupby(USER.variant).mean(),
        "levels_a_day": levels.groupby(USER.variant).sum() / days.groupby(USER.variant).sum(),
    }
    for name, arms in expected.items():
        assert project.result("main", name).plain_effect == pytest.approx(arms.diff().iloc[1])
    control = USER.variant == "control"
    assert project.result("main", "median_max").control_value == pytest.approx(
        best[control].median(), abs=0.1
    )
    assert project.result("main", "median_wait").control_value == pytest.approx(
        reference("hours_to_win", DURING)[control].quantile(0.3), abs=1
    )


def test_segments_of_and_by_an_extreme(project):
    earlier = reference("max", ROWS[(ROWS.wait < 0) & (ROWS.wait >= -14 * 24)])
    cohorts = {
        ("team", "red"): USER.team == "red",
        ("skill", "5 or more"): earlier >= 5,
        ("skill", "(missing)"): earlier.isna(),
    }
    for (segment, value), is_member in cohorts.items():
        row = project.result("main", "first", segment=segment, segment_value=value)
        arms = reference("first", DURING)[is_member].groupby(USER.variant).mean()
        assert row.plain_effect == pytest.approx(arms.diff().iloc[1])


@pytest.mark.parametrize("name", NAMES)
def test_each_day_shows_the_value_so_far(project, name):
    days = project.rows("experiment_daily", experiment_id="main", metric=name)
    assert len(days) >= 14
    for row in days.itertuples():
        midnight = (pd.Timestamp(row.day) + DAY).tz_localize(ZONE).tz_convert(None)
        values = reference(name, DURING[DURING.occurred_at < midnight])
        if name == "hours_to_win":
            values = values.clip(upper=(midnight - USER.assigned_at) / HOUR)
        assert_means(row, values[USER.assigned_at < midnight])


@pytest.mark.parametrize("name", ["levels", "max", "first", "last", "active_days"])
def test_a_day_since_exposure_has_that_days_own_value(project, name):
    exposed = DURING.assigned_at.dt.tz_localize("UTC").dt.tz_convert(ZONE).dt.date
    rows = DURING[pd.to_datetime(DURING.day) - pd.to_datetime(exposed) == 2 * DAY]
    found = project.rows("experiment_days_since_exposure", experiment_id="main", metric=name)
    assert_means(found.set_index("days_since_exposure").loc[2], reference(name, rows))


def test_a_wait_belongs_to_no_one_day(project):
    assert project.rows("experiment_days_since_exposure", metric="hours_to_win").empty


def test_a_shift_in_who_has_a_value_is_an_alert(project):
    alerts = project.rows("experiment_checks", check_name="denominator_shift", status="alert")
    assert set(alerts.experiment_id) == {"shifted"}
    assert set(alerts.metric) == {"max", "last", "median_max"}
    assert "share of users who have a value" in alerts.set_index("metric").message["max"]


def test_each_can_be_planned_and_is_put_into_words(project):
    plans = project.rows("experiment_plans")
    assert set(plans[plans.baseline > 0].metric) == set(NAMES)
    words = project.rows("experiment_metrics", experiment_id="main").set_index("metric")
    assert words.definition["early_best"] == (
        'The highest value of "score" among rows of plays, per user, within 2 days of exposure. '
        "Users without one are left out."
    )
    assert words.unit["hours_to_win"] == "h"


def test_a_a_splits_are_significant_one_time_in_twenty(tmp_path):
    splits, size, rng = 300, 300, np.random.default_rng(3)
    assignments = pd.DataFrame(
        {
            "experiment_id": np.repeat([f"split_{n}" for n in range(splits)], size),
            "user_id": [f"u{n}" for _ in range(splits) for n in rng.choice(6000, size, False)],
            "variant": rng.choice(["control", "treatment"], splits * size),
            "assigned_at": START + rng.integers(0, 24 * 6, splits * size) * HOUR,
        }
    )
    project = make_project(tmp_path, make_plays(6000, seed=4), assignments)
    experiments = {name: experiment(metrics=NAMES) for name in assignments.experiment_id.unique()}
    project.define(metrics=KINDS, experiments=experiments).run(as_of="2026-03-21T00:00:00Z")

    p_values = project.rows("experiment_results", status="ok").groupby("metric").p_value
    rates = p_values.apply(lambda p: (p < 0.05).mean())
    assert p_values.count().to_dict() == dict.fromkeys(NAMES, splits)
    # Over 99.9% of binomial draws of 300 at 5% lie from 4 to 29.
    assert rates.between(4 / splits, 29 / splits).all(), rates
    assert 0.03 < rates.mean() < 0.07
