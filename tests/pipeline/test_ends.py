"""Stops, open ends and a holdout over two nights. Treatment is launched on day 9."""

import math
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import stats

from testbed.folding import plan_of
from tests.harness import Project, experiment
from twyman.definitions.loading import load_definitions
from twyman.errors import InputError
from twyman.plan.compiler import compile_plan
from twyman.stats.sequential import sequential_z
from twyman.warehouse.duck import DuckWarehouse

START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
STOP, NIGHTS = START + 9 * DAY, (9, 20)
METRICS = {
    "orders": {"type": "count", "of": "sales"},
    "capped": {"type": "sum", "of": "sales", "value": "price", "cap": "p90", "window_hours": 48},
    "soon": {"type": "proportion", "of": "sales", "window_hours": 72},
    "price": {"type": "average", "of": "sales", "value": "price"},
    "median": {"type": "quantile", "of": "sales", "value": "price", "p": 0.5, "window_hours": 48},
    "again": {"type": "followed_by", "of": "sales", "within_minutes": 1440},
}
OPEN, STOPPED = {"days": None}, {"stopped": "2026-03-11"}
HOLDOUT = {"control": "held", "variants": {"held": 10, "launched": 90}}
HOLDOUT |= {"assignments_logged": "on_change"}
EVERY_KIND = {"metrics": list(METRICS), "guardrails": {"median": "50%", "again": "50%"}}


class Case(NamedTuple):
    rate: float = 1.0  # of treatment's orders
    plan: dict = {}
    edit: dict = {}  # after the first night
    launch: str | None = None  # what becomes of the assignments


CASES = {
    "stopped": Case(1.4, EVERY_KIND | {"guardrails": {"soon": "50%"}}, STOPPED, "turn"),
    "open_launched": Case(1.6, OPEN, STOPPED, "turn"),
    "open_stopped": Case(1.4, OPEN | EVERY_KIND | {"mde": "10%"}, STOPPED, "turn"),
    "ruled_stopped": Case(1.6, {"early_stopping": True, "days": 28}, STOPPED, "turn"),
    "ruled_flat": Case(1.0, {"early_stopping": True, "days": 28}, STOPPED, "turn"),
    "turned": Case(1.4, {"days": 28}, launch="turn"),
    "silent": Case(1.4, {"days": 28}, launch="silence"),
    "open": Case(1.4, OPEN),
    "young": Case(3.0, OPEN | {"start": "2026-03-04T06:00"}),
    "brief": Case(3.0, OPEN | {"stopped": "2026-03-08"}),
    "flat": Case(1.0, OPEN),
    "worse": Case(0.6, OPEN),
    "ruled_out": Case(1.0, OPEN | {"mde": "50%"}),
    "retuned": Case(1.0, OPEN | {"mde": "15%"}, {"mde": "60%"}),
    "closed": Case(1.0, OPEN, {"days": 12}),
}


def simulate(name, case, rng, users=1500):
    ids = list(CASES).index(name) * users + np.arange(users)
    is_treated, entered = np.arange(users) % 2 == 1, rng.uniform(0, 21, users)
    if case.launch == "turn":
        is_treated |= entered > 9
    owners = np.repeat(np.arange(users), rng.poisson(50 * rng.gamma(6, 1 / 6, users)))
    day = rng.uniform(-4, 21, len(owners))
    is_changed = (is_treated[owners] | (bool(case.launch) & (day > 9))) & (day > entered[owners])
    sales = pd.DataFrame({"user_id": ids[owners], "occurred_at": START + day * DAY})
    sales["price"] = rng.lognormal(3, 1, len(owners))
    roster = pd.DataFrame({"user_id": ids, "assigned_at": START + entered * DAY})
    roster["experiment_id"], roster["variant"] = name, np.where(is_treated, "treatment", "control")
    is_logged = (entered < 9) | (case.launch != "silence")
    return roster[is_logged], sales[3 * rng.random(len(day)) < np.where(is_changed, case.rate, 1)]


def simulate_holdout(rng, users=6000):
    """Two launches of +10% each, long before the start. A tenth of the users join late."""
    ids, is_held = 10**6 + np.arange(users), rng.random(users) < 0.1
    joined = np.where(np.arange(users) % 10, -30, rng.uniform(-30, 14, users))
    owners = np.repeat(np.arange(users), rng.poisson(50 * rng.gamma(6, 1 / 6, users)))
    day = rng.uniform(-44, 21, len(owners))
    rate = np.where(
        is_held[owners] | (day < joined[owners]), 1, 1.1 ** np.digitize(day, [-20, -10])
    )
    sales = pd.DataFrame({"user_id": ids[owners], "occurred_at": START + day * DAY, "price": 1.0})
    roster = pd.DataFrame({"user_id": ids, "assigned_at": START + joined * DAY})
    roster["experiment_id"], roster["variant"] = "holdout", np.where(is_held, "held", "launched")
    return roster, sales[1.21 * rng.random(len(day)) < rate]


@pytest.fixture(scope="module")
def sources():
    rng = np.random.default_rng(5)
    worlds = [*(simulate(*case, rng) for case in CASES.items()), simulate_holdout(rng)]
    rosters, sales = zip(*worlds, strict=True)
    return {"assignments": pd.concat(rosters), "sales": pd.concat(sales)}


@pytest.fixture(scope="module")
def nights(sources, tmp_path_factory):
    """Each night's tables, by experiment."""
    project, found = Project(tmp_path_factory.mktemp("ends")).write(**sources), {}
    for night in NIGHTS:
        entries = {
            name: experiment(primary="orders", metrics=[])
            | case.plan
            | (night > 9 and case.edit or {})
            for name, case in CASES.items()
        } | {"holdout": experiment(primary="orders", metrics=[], **HOLDOUT)}
        project.define(metrics=METRICS, experiments=entries, settings={"settle_days": 10})
        project.run(as_of=(START + night * DAY).isoformat())
        names = ("overview", "results", "decisions", "guardrails", "checks", "daily")
        tables = {name: f"experiment_{name}" for name in names} | {"users": "user_metrics"}
        found[night] = {n: project.rows(t).set_index("experiment_id") for n, t in tables.items()}
    return found


def notes(tables, check_name):
    return tables["checks"].query("check_name == @check_name and status == 'note'").message


@pytest.mark.parametrize("name", ["stopped", "open_stopped"])
@pytest.mark.parametrize("table", ["results", "guardrails", "daily", "users"])
def test_a_stop_gives_what_a_run_at_that_moment_gave(nights, name, table):
    then, now = (nights[night][table].loc[[name]] for night in (9, 20))
    keys = [key for key in ("metric", "aggregation", "day", "user_id") if key in then]
    columns = [column for column in then if not column.startswith("again") and column != "run_id"]
    assert_frame_equal(then.sort_values(keys)[columns], now.sort_values(keys)[columns], rtol=1e-6)


def test_windows_and_follow_ups_that_were_open_at_the_stop_are_left_out(nights, sources):
    users = sources["assignments"].query("experiment_id == 'stopped' and variant == 'control'")
    sales = sources["sales"].sort_values("occurred_at").merge(users)
    sales["wait"] = -sales.groupby("user_id").occurred_at.diff(-1)
    sales = sales[sales.occurred_at >= sales.assigned_at]
    closed = users[users.assigned_at + 3 * DAY < STOP]
    buyers = sales[sales.occurred_at <= sales.assigned_at + 3 * DAY].user_id
    followed = sales[sales.occurred_at + DAY < STOP].wait <= DAY

    rows = nights[20]["results"].loc["stopped"].query("is_deciding").set_index("metric")

    assert rows.control_users["soon"] == len(closed)
    assert rows.control_value["soon"] == approx(closed.user_id.isin(buyers).mean())
    assert rows.control_value["again"] == approx(followed.mean())


def test_a_stop_decides_on_the_sequence_and_is_no_change_of_plan(nights):
    tables = nights[20]
    overview, decision = tables["overview"].loc["stopped"], tables["decisions"].loc["stopped"]
    rows = tables["results"].loc["stopped"].query("metric == 'orders'")

    assert nights[9]["decisions"].decision["stopped"] == "keep_running"
    assert decision.decision == "ship" and "stopped after 9 of 14 days" in decision.reason
    assert (overview.is_complete, overview.is_sequential, overview.is_trusted) == (True,) * 3
    assert (overview.ends_at, overview.elapsed_days, overview.planned_days) == (STOP, 9, 14)
    assert rows.corrected_p_value.item() == rows.sequential_p_value.item() > rows.p_value.item()
    assert set(notes(tables, "plan_changed").index) == {"retuned", "closed"}


def test_a_stop_keeps_what_the_stopping_rule_had_found_and_makes_no_last_look(nights):
    before, after = (nights[night]["decisions"].loc["ruled_stopped"] for night in (9, 20))
    flat = nights[20]["daily"].loc["ruled_flat"].dropna(subset="winning_score")

    assert before.decision == after.decision == "ship"
    assert before.reason.split("that.")[0] == after.reason.split("that.")[0]
    assert nights[20]["decisions"].decision["ruled_flat"] == "inconclusive"
    assert len(flat) == 3 and flat.winning_score.min() > stats.norm.isf(0.025 * (9 / 28) ** 1.5)


@pytest.mark.parametrize(
    ("name", "night", "decision", "words"),
    [
        ("open", 9, "ship", "set `stopped`"),
        ("young", 9, "keep_running", "whole week"),
        ("young", 20, "ship", "improved"),
        ("brief", 20, "inconclusive", "whole week"),
        ("flat", 20, "keep_running", "no planned end"),
        ("worse", 9, "do_not_ship", "got worse"),
        ("ruled_out", 9, "do_not_ship", "50.0% is ruled out"),
        ("open_launched", 20, "ship", "stopped after 9 days"),
    ],
)
def test_an_open_ended_experiment_decides_after_a_week(nights, name, night, decision, words):
    row = nights[night]["decisions"].loc[name]
    assert row.decision == decision and words in row.reason, row.reason


def test_it_has_no_end_and_is_sealed_only_once_stopped(nights):
    overview = nights[20]["overview"]
    row, days = overview.loc["open"], nights[20]["daily"].loc["open"].day

    assert pd.isna(row.ends_at) and pd.isna(row.planned_days) and row.elapsed_days == 20
    assert (row.is_complete, row.is_sealed, row.is_sequential) == (False, False, True)
    assert (len(days), days.max()) == (20, START + 19 * DAY)
    assert set(overview.query("is_sealed").index) - {"ruled_stopped"} == {"brief"}


@pytest.mark.parametrize("name", ["flat", "closed", "retuned"])
def test_the_sequence_keeps_the_tuning_of_the_first_plan(nights, name):
    row = nights[20]["results"].loc[name]
    width = (row.sequential_high - row.sequential_low) / (2 * row.std_error)
    z = stats.norm.isf(stats.t.sf(width, row.control_users + row.variant_users - 2))
    progress = {"flat": 20 / 28, "closed": 12 / 28, "retuned": (0.15 / row.mde) ** 2}[name]
    assert z == approx(sequential_z(progress), rel=0.002)
    assert not math.isclose(z, sequential_z((0.6 / row.mde) ** 2), rel_tol=0.01)


def test_a_launch_that_the_definitions_lack_gets_a_note_that_offers_the_stop(nights):
    found = notes(nights[20], "ended_early")
    lifts = nights[20]["results"].query("metric == 'orders'").lift

    assert set(found.index) == {"turned", "silent"} and notes(nights[9], "ended_early").empty
    assert found.str.contains("`stopped: 2026-03-11`").all() and "treatment" in found["turned"]
    assert lifts["silent"] < 0.15 and lifts["stopped"] == approx(0.4, abs=0.12)


def test_a_holdout_gives_the_joint_effect_of_earlier_launches(nights):
    tables = nights[20]
    row, checks = tables["results"].loc["holdout"], tables["checks"].loc["holdout"]

    assert row.control_users + row.variant_users == 6000
    assert row.lift_low < 1.1 * 1.1 - 1 < row.lift_high < row.lift_low + 0.12
    assert row.is_trusted and row.variance_reduction > 0.2
    assert set(checks.query("status in ('note', 'alert')").check_name) <= {"too_good_to_be_true"}


def test_a_stop_is_refused_with_stages():
    staged = experiment(primary="orders", stages={"full": {"limits": {"orders": 1}}}) | STOPPED
    who = {"user_id": "u", "occurred_at": START, "price": 1.0}
    rows = {"sales": who, "assignments": {"user_id": "u", "variant": "control"}}
    with pytest.raises(InputError, match="stopped cannot go with stages"):
        plan_of({"metrics": METRICS, "experiments": {"x": staged}}, rows, 0)


def test_whoever_joins_an_account_after_the_stop_is_no_member(tmp_path):
    seen = {"user_id": ["early", "late"], "occurred_at": [STOP - DAY, STOP + DAY]}
    project = Project(tmp_path).write(
        events=pd.DataFrame(seen).assign(team="a", event_name="click"),
        assignments=pd.DataFrame({"team": ["a"], "variant": "control", "assigned_at": START}),
    )
    project.define(
        experiments={"one": experiment(primary="clicks_per_user", unit="team", **STOPPED)}
    )
    warehouse = DuckWarehouse(duckdb.connect())

    plan = compile_plan(load_definitions(project.config), 2**51, {}, tmp_path, warehouse)

    assert warehouse.read(plan.sql.assignments.sql)["user_id"].to_pylist() == ["early"]
