"""Designs that cannot be right are refused before any heavy work, by name."""

import duckdb
import pandas as pd
import pytest

from tests.harness import Project, experiment
from twyman.definitions.loading import load_definitions
from twyman.errors import InputError
from twyman.plan.compiler import compile_plan
from twyman.warehouse.duck import DuckWarehouse

SLOTS = {"by": "city", "minutes": 60}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"phases": [{"start": "2026-03-09"}, {"start": "2026-03-05"}]}, "in order"),
        ({"phases": [{"start": "2026-03-02"}]}, "after the start"),
        ({"phases": [{"start": "2026-04-02"}]}, "begins after the experiment's 14 days"),
        ({"phases": [{"start": "2026-03-09", "variants": {"treatmnt": 1}}]}, "'treatment'"),
        ({"phases": [{"start": "2026-03-09"}], "early_stopping": True}, "cannot go with phases"),
        ({"unit": "acount_id"}, "no source has a column 'acount_id'.*'account_id'"),
        ({"switchback": SLOTS, "unit": "account_id"}, "cannot have `unit`"),
        ({"switchback": SLOTS | {"washout_minutes": 60}}, "less than minutes"),
        ({"switchback": SLOTS | {"by": "town"}}, "assignments have no column 'town'"),
        ({"switchback": SLOTS | {"minutes": 120}}, "typically 60 minutes apart"),
        ({"switchback": SLOTS, "primary": "sessions_per_user"}, "sessions has no column 'city'"),
        ({"switchback": SLOTS, "primary": "active_days"}, "'active_days' follows users"),
    ],
)
def test_it_is_refused(changes, words, tmp_path):
    times = pd.date_range("2026-03-02", periods=30, freq="h")
    rows = pd.DataFrame({"user_id": "u", "account_id": "a", "city": "Oslo"}, range(30))
    project = Project(tmp_path).write(
        events=rows.assign(occurred_at=times, event_name="click"),
        assignments=rows.assign(assigned_at=times, variant="control"),
    )
    project.define(experiments={"e": experiment(**{"primary": "clicks_per_user"} | changes)})

    with pytest.raises(InputError, match=words):
        warehouse = DuckWarehouse(duckdb.connect())
        compile_plan(load_definitions(project.config), 2**51, {}, tmp_path, warehouse)


def units_of(tmp_path, **sources):
    project = Project(tmp_path).write(**sources)
    project.define(experiments={"e": experiment(primary="clicks_per_user", unit="market")})
    warehouse = DuckWarehouse(duckdb.connect())
    plan = compile_plan(load_definitions(project.config), 2**51, {}, tmp_path, warehouse)
    rows = warehouse.read(f"select user_id, market from ({plan.sql.assignments.sql}) order by 1")
    return [tuple(row.values()) for row in rows.to_pylist()]


def test_a_market_called_na_is_a_unit_but_a_user_called_na_is_missing(tmp_path):
    found = units_of(
        tmp_path,
        events="user_id,occurred_at,event_name\na,2026-03-03 10:00,click",
        assignments="user_id,variant,market\na,control,NA\nb,control,null\nNA,control,EU",
    )

    assert [row for row in found if row[0] in ("a", "b", "NA")] == [("a", "NA"), ("b", None)]


def test_a_user_is_in_the_unit_of_the_day_of_their_assignment(tmp_path):
    users = ["early", "late", "listed", "moves_after", "moves_before", "moves_that_day"]
    found = units_of(
        tmp_path,
        events="""user_id,occurred_at,event_name,market
            early,2026-02-20 09:00,click,old
            late,2026-03-08 09:00,click,new
            late,2026-03-09 09:00,click,newer
            listed,2026-03-05 09:00,click,old
            moves_after,2026-03-05 09:00,click,old
            moves_after,2026-03-06 09:00,click,new
            moves_before,2026-03-01 09:00,click,old
            moves_before,2026-03-04 09:00,click,new
            moves_that_day,2026-03-04 09:00,click,old
            moves_that_day,2026-03-05 10:00:01,click,new""",
        homes="user_id,market\nlisted,home",
        assignments=pd.DataFrame({"user_id": users, "variant": "control"}).assign(
            assigned_at=pd.Timestamp("2026-03-05 10:00")
        ),
    )

    assert found == list(zip(users, ["old", "new", "home", "old", "new", "new"], strict=True))
