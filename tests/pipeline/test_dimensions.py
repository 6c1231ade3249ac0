"""Dimension tables give attributes, and a fact table never passes for one."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from tests.harness import Project, experiment
from twyman.definitions.loading import load_definitions
from twyman.errors import InputError
from twyman.plan.compiler import compile_plan
from twyman.stats.balance import balance_p_value
from twyman.stats.moments import Moments
from twyman.warehouse.duck import DuckWarehouse

COUNT, START, AS_OF = 2000, pd.Timestamp("2026-03-02"), "2026-03-17T00:00:00Z"
rng = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "user_id": [f"u{n}" for n in range(COUNT)],
        "variant": rng.choice(["control", "treatment"], COUNT),
        "plan": rng.choice(["free", "pro"], COUNT),
        "seats": rng.integers(1, 20, COUNT),
        "is_employee": rng.random(COUNT) < 0.05,
        "is_bot": rng.random(COUNT) < 0.02,
        "is_listed": rng.random(COUNT) < 0.9,
        "country": rng.choice(["DE", "FR"], COUNT),
    }
)
PEOPLE["spend"] = PEOPLE.seats + rng.normal(20, 3, COUNT) + 4 * (PEOPLE.variant == "treatment")
PEOPLE["lifetime_spend"] = PEOPLE.spend + rng.normal(50, 1, COUNT)
COLUMNS = ["plan", "seats", "is_employee", "lifetime_spend"]
KEPT = PEOPLE[~(PEOPLE.is_employee & PEOPLE.is_listed | PEOPLE.is_bot)].copy()
KEPT[COLUMNS] = KEPT[COLUMNS].where(KEPT.is_listed)
SPEND = {"type": "sum", "of": "orders", "value": "spend"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    users = PEOPLE[PEOPLE.is_listed][["user_id", *COLUMNS]].assign(country="?", joined="2025-01-01")
    assigned = PEOPLE[["user_id", "variant", "country"]].assign(assigned_at=START)
    when = START + pd.to_timedelta(rng.uniform(0, 14, COUNT), "D")
    days = pd.concat(
        [PEOPLE[["user_id"]].assign(occurred_at=when - pd.Timedelta(days=n)) for n in (0, 14)]
    )
    experiments = {
        "plain": experiment(primary="spend", segments=["plan", "country", ["plan", "country"]]),
        "fair": experiment(primary="spend", covariates=["seats", "plan"]),
        "spoilt": experiment(primary="spend", covariates=["lifetime_spend", "seats", "plan"]),
    }
    return (
        Project(tmp_path_factory.mktemp("dimensions"))
        .write(
            assignments=pd.concat(assigned.assign(experiment_id=name) for name in experiments),
            events=days.assign(event_name="page_view"),
            orders=PEOPLE[["user_id", "spend"]].assign(occurred_at=when),
            users=users.rename(columns={"is_employee": "Is Employee"}).to_csv(index=False),
            bots=PEOPLE[PEOPLE.is_bot][["user_id", "is_bot"]],
            survey=PEOPLE[["user_id"]].assign(user_id=PEOPLE.user_id.str.upper(), stars=3),
        )
        .define(
            settings={"exclude_users": "is_employee or is_bot"},
            metrics={
                "spend": SPEND,
                "median_spend": {"type": "quantile", "of": "spend", "p": 0.5},
                "pro_spend": SPEND | {"where": "plan = 'pro'"},
                "pro_pages": {"type": "count", "of": "page_views", "where": "plan = 'pro'"},
                "pro_return": {
                    "type": "followed_by",
                    "then_of": "orders",
                    "then_where": "plan = 'pro'",
                    "within_minutes": 1,
                },
                "seats": {"type": "average", "of": "users", "value": "seats"},
                "listed": {"type": "proportion", "of": "users"},
                "stars": {"type": "max", "of": "survey", "value": "stars"},
            },
            experiments=experiments,
            plans={"next": {"metric": "pro_pages", "mde": 0.1}},
        )
        .run(as_of=AS_OF)
    )


def effect(values, where=None):
    return (
        values.where(values.notna() if where is None else where)
        .groupby(KEPT.variant)
        .mean()
        .diff()
        .iloc[1]
    )


def test_excluded_users_are_left_out_and_counted(project):
    assert set(project.rows("user_metrics").user_id) == set(KEPT.user_id)
    inputs = project.rows("experiment_inputs").set_index(["source_name", "outcome"]).row_count
    assert inputs["assignments", "excluded_user"] == 3 * (COUNT - len(KEPT))
    assert inputs["users", "used"] == PEOPLE.is_listed.sum()
    assert set(project.rows("experiment_checks", check_name="input_contract").status) == {"pass"}


def test_excluded_users_are_left_out_of_plans_too(project):
    watched = project.query(
        "select distinct user_id from twyman_enrolments join twyman_users using (user_key) "
        "join twyman_analyses using (analysis_key) where experiment_key is null"
    )
    assert set(watched.user_id) == set(KEPT.user_id)


def test_metrics_of_a_dimension_table_and_with_its_columns(project):
    expected = {
        "seats": effect(KEPT.seats),
        "listed": effect(KEPT.is_listed * 1.0),
        "pro_spend": effect(KEPT.spend * (KEPT.plan == "pro")),
        "pro_return": effect(1.0 * (KEPT.plan == "pro")),
        "pro_pages": effect(1.0 * (KEPT.plan == "pro")),
    }
    found = {name: project.result("plain", name).plain_effect for name in expected}
    assert found == pytest.approx(expected)


def test_todays_values_never_reach_a_metrics_history(project):
    users = project.rows("user_metrics")
    assert users.pro_pages.any() and not users.pro_pages__before.any()
    assert project.result("plain", "pro_pages").variance_reduction == 0


def test_segments_prefer_the_value_at_assignment(project):
    cohorts = {
        ("plan", "pro"): KEPT.plan == "pro",
        ("plan", "(missing)"): ~KEPT.is_listed,
        ("country", "DE"): KEPT.country == "DE",
        ("plan x country", "free x FR"): (KEPT.plan == "free") & (KEPT.country == "FR"),
    }
    for (segment, value), is_member in cohorts.items():
        row = project.result("plain", "spend", segment=segment, segment_value=value)
        assert row.plain_effect == pytest.approx(effect(KEPT.spend, is_member))


@pytest.mark.parametrize("metric", ["spend", "median_spend"])
def test_a_covariate_that_treatment_moved_is_not_used(project, metric):
    fair, spoilt = project.result("fair", metric), project.result("spoilt", metric)

    assert fair.std_error < 0.8 * fair.plain_std_error
    assert (spoilt.effect, spoilt.std_error) == pytest.approx((fair.effect, fair.std_error))
    assert spoilt.ci_low < 4 < spoilt.ci_high


def test_the_checks_say_why(project):
    checks = project.rows("experiment_checks", check_name="covariate_balance")
    (note,) = checks[checks.status != "pass"].itertuples()
    assert note.experiment_id == "spoilt"
    assert note.message.startswith("The covariate lifetime_spend is not used, because it differs")


def test_ids_in_another_spelling_are_an_alert(project):
    alerts = project.rows("experiment_checks", check_name="id_match", status="alert")
    assert set(alerts.metric) == {"stars"}


def test_the_balance_of_a_category_is_pearsons_test():
    arms = [np.random.default_rng(size).integers(0, 4, size) for size in (200, 300, 500)]
    moments = [Moments.from_arrays(*(arm == level for level in range(6))) for arm in arms]
    expected = chi2_contingency([np.bincount(arm) for arm in arms]).pvalue
    assert balance_p_value(moments) == pytest.approx(expected)


def small(folder, table, sources=None, settings=None, metric=None, **changes):
    metric = {"type": "count", "of": "orders"} | (metric or {})
    project = Project(folder).write(assignments="user_id,variant,tier\na,control,1", orders=table)
    return project.define(
        sources,
        settings=settings or {},
        metrics={"orders": metric},
        experiments={"test": experiment(**changes)},
    )


def compiled(project):
    with duckdb.connect() as connection:
        definitions = load_definitions(project.config)
        return compile_plan(definitions, 2**51, {}, project.folder, DuckWarehouse(connection))


def test_two_rows_for_one_user_stop_the_run(tmp_path):
    with pytest.raises(InputError, match="sources.orders: .* one row for each user, but .* 1 row"):
        small(tmp_path, "user_id,amount\na,1\na,2\nb,3").run(as_of=AS_OF)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("ordered", "2026-03-03 10:00:00"),
        ("Datum", "03.03.2026"),
        ("t", "1772532000"),
        ("placed", "3 Mar 2026"),
        ("order_date", "46084"),
    ],
)
def test_a_fact_table_with_a_misnamed_time_is_refused(tmp_path, column, value):
    table = f"user_id,amount,{column}\na,1,{value}"
    with pytest.raises(InputError, match=f"columns: {{occurred_at: {column}}}"):
        compiled(small(tmp_path, table))

    declared = small(tmp_path, table, {"orders": {"columns": {"occurred_at": None}}})
    assert list(compiled(declared).sql.dimensions.tables) == ["orders"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"metric": {"window_hours": 5}},
            "no column 'occurred_at', and metrics.orders needs times",
        ),
        ({"metric": {"type": "first", "value": "amount"}}, "metrics.orders needs times"),
        ({"trigger": {"of": "orders", "where": "amount > 0"}}, "test.trigger needs times"),
        ({"segments": [{"metric": "orders", "edges": [1]}]}, "has no pre-period"),
        ({"settings": {"exclude_users": "amont > 5"}}, "no dimension table has .* 'amount'"),
        ({"metric": {"where": "tier = 1"}, "segments": ["tier"]}, "assignments has a column of"),
    ],
)
def test_mistakes(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        compiled(small(tmp_path, "user_id,amount,tier\na,1,2", **changes))


def test_only_rows_with_times_need_a_start(tmp_path):
    assert compiled(small(tmp_path, "user_id,amount\na,1", start=None, days=None)).metrics
    with pytest.raises(InputError, match="start: is required"):
        compiled(small(tmp_path, "user_id,occurred_at\na,2026-03-03", start=None, days=None))
