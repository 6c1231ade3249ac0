"""Experiments by device, with orders that name only an account."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx

from testbed.aa import SPLIT
from testbed.comparing import differences, published
from testbed.devices import DAY, METRICS, PLAN, START, World, days_in, joined, simulate
from testbed.folding import plan_of
from tests.engines.servers import postgres_server
from tests.harness import Project, command
from twyman.errors import InputError

AS_OF, PEOPLE = "2026-03-17", {"fewer": 6000, "logins": 3000}
# Each story: when its devices are assigned, what they show, and its orders, in hours from the
# start; then each device's orders since its assignment, and in its history.
STORIES = {
    "goes to the device in use": (
        {"A": 1, "B": 5},
        [("A", "ann", 1), ("B", "ann", 5), ("A", None, 9), ("B", None, 20)],
        [("ann", 1.1), ("ann", 5.1), ("ann", 9.1), ("ann", 20.4)],
        {"A": (2, 0), "B": (2, 0)},
    ),
    "away from both it goes to the first": (
        {"A": 1, "B": 5},
        [("A", "ann", 1), ("B", "ann", 5)],
        [("ann", 5.6), ("ann", 90)],
        {"A": (2, 0), "B": (0, 0)},
    ),
    "a device outside the experiment keeps its own": (
        {"A": 1},
        [("A", "ann", 1), ("B", "ann", 5)],
        [("ann", 5.1)],
        {"A": (0, 0)},
    ),
    "a login reveals no history": (
        {"A": 1},
        [("A", None, -30), ("A", "ann", 1.1)],
        [("ann", -29.9), ("ann", 0.9), ("ann", 1.05)],
        {"A": (1, 0)},
    ),
    "an earlier login does": (
        {"A": 1},
        [("A", "ann", -30)],
        [("ann", -40), ("ann", -29.9)],
        {"A": (0, 1)},
    ),
    "a shared device has both accounts": (
        {"A": 1},
        [("A", "ann", 2), ("A", "bob", 5)],
        [("ann", 2.1), ("bob", 5.1), ("bob", 3)],
        {"A": (2, 0)},
    ),
    "another's use of it draws no rows": (
        {"A": 1, "B": 1},
        [("A", "ann", 2), ("B", "ann", 4), ("B", "bob", 6), ("B", None, 8)],
        [("ann", 6.1), ("ann", 8.1)],
        {"A": (2, 0), "B": (0, 0)},
    ),
    "an account is no device of the same name": ({"A": 1}, [], [("A", 2)], {"A": (0, 0)}),
    "a link without a time gives no history": (
        {"A": 1, "B": 5},
        [("A", "ann", None), ("B", "ann", None), ("A", None, -9)],
        [("ann", -8.9), ("ann", 1.1), ("ann", 5.1), ("ann", 50)],
        {"A": (2, 0), "B": (1, 0)},
    ),
}


def told(name, assigned, shown, orders, _):
    def frame(rows, *columns):
        rows = pd.DataFrame(rows, columns=[*columns, "occurred_at"])
        rows["occurred_at"] = START + pd.to_timedelta(rows.occurred_at.astype(float), "h")
        return rows.assign(**{c: (f"{name}: " + rows[c].astype("string")) for c in columns})

    roster = frame(assigned.items(), "anonymous_id").rename(columns={"occurred_at": "assigned_at"})
    return World(
        roster.assign(experiment_id="stories", variant="a"),
        frame(shown, "anonymous_id", "user_id").assign(event_name="visit"),
        frame(orders, "user_id").assign(price=1.0),
    )


@pytest.fixture(scope="module")
def tables():
    worlds = [simulate("fewer", PEOPLE["fewer"], 1, orders=0.85)]
    worlds += [simulate("logins", PEOPLE["logins"], 2, logins=4)]
    world = joined(*worlds, *(told(name, *story) for name, story in STORIES.items()))
    is_timed, rng = world.events.occurred_at.notna(), np.random.default_rng(3)
    accounts = [f"{name} account {n}" for name in ("fewer", "logins") for n in range(3000)]
    renewed_at = days_in(rng.uniform(0, 14, len(accounts)))
    dated = world.sales.assign(occurred_at=world.sales.occurred_at.dt.floor("D"))
    found = {
        "assignments": world.assignments,
        "events": world.events[is_timed],
        "identities": world.events[~is_timed][["anonymous_id", "user_id"]],
        "sales": world.sales,
        "renewals": pd.DataFrame({"user_id": accounts, "occurred_at": renewed_at}),
        "days": dated[["user_id", "occurred_at"]],
        "carts": world.sales[["made_on", "occurred_at"]].dropna(),
        "screens": world.assignments[["anonymous_id"]].assign(width=lambda t: t.index % 2 * 1.0),
    }
    return {name: as_arrow(frame) for name, frame in found.items()}


def as_arrow(frame):
    kinds = {"M": pa.timestamp("us"), "f": pa.float64(), "O": pa.string()}
    schema = pa.schema({name: kinds[frame[name].dtype.kind] for name in frame})
    return pa.Table.from_pandas(frame, schema, preserve_index=False, safe=False)


def definitions(sources, **changes):
    counts = {name: {"type": "count", "of": name} for name in ("renewals", "days", "carts")}
    if "screens" in sources:
        counts["wide"] = {"type": "count", "of": "sales", "where": "width > 0"}
    entry = SPLIT | PLAN | {"primary": "orders", "metrics": ["median_price", *counts]} | changes
    sources = sources | {"carts": sources["carts"] | {"columns": {"anonymous_id": "made_on"}}}
    experiments = dict.fromkeys(["fewer", "logins", "stories"], entry)
    return {"sources": sources, "metrics": METRICS | counts, "experiments": experiments}


@pytest.fixture(scope="module")
def by_user(tables, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("devices")).write(**tables)
    later = {name: project.sources.pop(name) for name in ("identities", "screens")}
    project.define(**definitions(project.sources, unit="user_id")).run(as_of=AS_OF)
    project.sources |= later
    return project, project.rows("experiment_checks", check_name="multiple_variants")


@pytest.fixture(scope="module")
def project(by_user):
    """The same folder, once the alert's advice is taken."""
    project = by_user[0]
    return project.define(**definitions(project.sources)).run(as_of=AS_OF)


def test_users_in_two_variants_are_put_down_to_their_devices(by_user):
    row = by_user[1].set_index("experiment_id").loc["fewer"]
    assert row.status == "alert" and "100.0% of them" in row.message
    assert row.message.endswith("set `unit: anonymous_id`.")


@pytest.mark.parametrize("name", STORIES)
def test_which_device_an_order_reaches(project, name):
    totals = project.query(
        "select user_id, coalesce(orders__count, 0), coalesce(orders__count__before, 0) "
        "from twyman_user_totals inner join twyman_users using (user_key)"
    )
    found = {device: tuple(counts) for device, *counts in totals.itertuples(index=False)}
    assert {device: found[f"{name}: {device}"] for device in STORIES[name][3]} == STORIES[name][3]


@pytest.mark.parametrize(("name", "lift"), [("fewer", -0.15), ("logins", 0.0)])
def test_orders_give_what_they_would_if_they_named_their_device(project, tables, name, lift):
    roster = tables["assignments"].to_pandas().query("experiment_id == @name")
    made = tables["sales"].to_pandas().merge(roster, left_on="made_on", right_on="anonymous_id")
    made = made[made.occurred_at.between(made.assigned_at, START + 14 * DAY)]
    truth = made.made_on.value_counts().reindex(roster.anonymous_id, fill_value=0)
    found = project.rows("user_metrics", experiment_id=name).set_index("user_id").loc[truth.index]
    result, number = project.result(name, "orders"), truth.index.str.split().str[-1].astype(int)
    is_only_device = (number >= PEOPLE[name] // 3) & (number < PEOPLE[name])

    assert len(project.rows("user_metrics", experiment_id=name)) == len(roster)
    assert (found.carts == truth).all() and (found.orders == truth).mean() > 0.999
    assert (found.days == truth)[is_only_device].all()  # a date cannot always tell two apart
    widths = tables["screens"].to_pandas().set_index("anonymous_id").width[truth.index]
    assert (found.wide == found.orders * widths).all() and found.wide.any()
    assert result.is_trusted and result.lift_low < lift < result.lift_high
    assert result.lift == approx(project.result(name, "carts").lift, abs=0.005)
    assert result.is_significant == bool(lift)


def test_rows_that_need_no_login_are_untrusted_only_if_treatment_changes_logins(project):
    alerts = project.rows("experiment_checks", status="alert")
    alerts = alerts.query("experiment_id != 'stories' and check_name != 'denominator_shift'")
    renewals = project.result("logins", "renewals")

    assert alerts[["experiment_id", "check_name", "metric"]].to_numpy().tolist() == [
        ["logins", "id_match", "renewals"]
    ]
    assert renewals.lift > 0 and not renewals.is_trusted
    assert project.rows("experiment_checks", check_name="data_loss").empty


def test_postgres_agrees(project, tables, tmp_path):
    other = Project(tmp_path).define(**definitions({name: {"table": name} for name in tables}))
    arguments = ["--target", "postgres", "--as-of", AS_OF, "--out", other.out]
    with postgres_server() as server:
        server.load(tables)
        done = command("twyman", "run", *arguments, cwd=tmp_path, env=server.env)

    assert done.returncode == 0, done.stderr
    assert differences(published(project.out), published(other.out)) == []


ENTRY = SPLIT | PLAN | {"primary": "sessions_per_user"}
WHO = {"user_id": "u", "anonymous_id": "d"}
ROWS = {
    "assignments": WHO | {"variant": "a", "experiment_id": "x"},
    "events": WHO | {"occurred_at": START, "event_name": "visit"},
}


@pytest.mark.parametrize(
    ("others", "rows", "words"),
    [
        ({"y": ENTRY | {"unit": "user_id"}}, {}, "experiments.y: .* share a project with x"),
        ({}, {"assignments": {"user_id": "u", "variant": "a"}}, "assignments.columns.anonymous_id"),
        ({}, {"events": ROWS["events"] | {"anonymous_id": None}}, "events.columns.anonymous_id"),
        ({}, {"users": {"user_id": "u", "plan": "free"}}, "users.* in a dimension table"),
    ],
)
def test_what_cannot_be_right_is_refused(others, rows, words):
    given = {name: {c: v for c, v in row.items() if v} for name, row in (ROWS | rows).items()}
    with pytest.raises(InputError, match=words):
        plan_of({"experiments": {"x": ENTRY} | others}, given, 0)
