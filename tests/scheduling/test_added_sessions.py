"""Users who only gain sessions are not rebuilt, yet the activity equals a rebuild from nothing."""

import random
from datetime import datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

from testbed.tables import differences
from tests.harness import Project, experiment
from twyman.running.invocation import start_dbt
from twyman.running.options import RunOptions

USERS = [f"u{number}" for number in range(2000)]
SECONDS = [1, 10, 29, 30, 899, 900, 1799, 1800, 5000]  # about a click's 30, and the session gap
ACTIVITY = ("observations", "page_views", "sessions")
ALL, UP_TO_EVENTS = "+tag:twyman_activity", "+twyman_events"


def visit(rng, user, day, at):
    """Now and then it names a page view of another day, earlier or later."""
    for _ in range(rng.randint(1, 3)):
        yield {
            "user_id": user,
            "occurred_at": at + timedelta(seconds=rng.randrange(9)),
            "event_name": rng.choice(["page_view", "page_view", "click", "click", "purchase"]),
            "page_view_id": rng.choice([None] * 4 + [f"p{day}"] * 6 + ["any day"]),
            "page_url": rng.choice(["/a", "/a", "/b", None]),
            "value": float(rng.randint(1, 10**6)),
        }


def events_of(day):
    rng, midnight = random.Random(day), datetime(2026, 3, day)
    rows = []
    for user in USERS:
        for at in (
            midnight + timedelta(seconds=rng.choice(SECONDS)),
            midnight + timedelta(days=1, seconds=-9 - rng.choice(SECONDS)),
        ):
            rows += visit(rng, user, day, at) if rng.random() < 0.6 else []
    return rows


def build(project, rows, models=ALL):
    assignments = pd.DataFrame({"user_id": USERS, "variant": "control"})
    project.write(events=pd.DataFrame(rows), assignments=assignments)
    project.define(experiments={"one": experiment(primary="clicks_per_user")})
    with start_dbt(RunOptions(config=project.config, out=project.out)) as dbt:
        dbt.invoke(["run", "--select", models])
    names = [*ACTIVITY, "twyman_users"] if models == ALL else []
    return {name: project.query(f"from {name} order by all") for name in names}


def activity(tables):
    return {name: tables[name] for name in ACTIVITY}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    project, seen = Project(tmp_path_factory.mktemp("nightly")), SimpleNamespace()
    two_days = events_of(2) + events_of(3)
    three_days = two_days + events_of(4)
    ahead = {"user_id": "ahead", "occurred_at": datetime(2026, 3, 9), "event_name": "page_view"}

    seen.first = build(project, events_of(2))
    build(project, two_days, UP_TO_EVENTS)
    seen.third = build(project, [*three_days, ahead])
    seen.third_anew = build(Project(tmp_path_factory.mktemp("new")), [*three_days, ahead])

    build(project, three_days, UP_TO_EVENTS)
    seen.fourth = build(project, three_days + events_of(5))
    seen.fourth_anew = build(Project(tmp_path_factory.mktemp("new")), three_days + events_of(5))
    return seen


def test_added_days_equal_a_rebuild_though_one_run_stopped_halfway(seen):
    assert differences(activity(seen.third), activity(seen.third_anew)) == {}


def test_so_do_they_after_a_stopped_run_erased_the_latest_event(seen):
    assert differences(activity(seen.fourth), activity(seen.fourth_anew)) == {}


def test_some_users_gained_sessions_under_the_same_key_and_others_were_rebuilt(seen):
    users = seen.first["twyman_users"].merge(seen.third["twyman_users"], on="user_id")
    changed = users[users.fingerprint_x != users.fingerprint_y]
    assert 0.2 < (changed.user_key_x == changed.user_key_y).mean() < 0.8
