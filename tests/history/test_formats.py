"""Histories that other releases wrote."""

from pathlib import Path

import duckdb
import pytest
from pandas.testing import assert_frame_equal

from tests.harness import Project, experiment
from tests.history import nights
from twyman.errors import InputError

FORMAT_1 = Path(__file__).with_name("format_1.parquet")
# Release 0.1 wrote this from `nights.shop(0)`, and one more line with an address for its value.
WITH_A_CELL = Path(__file__).with_name("format_1_with_a_cell.parquet")


def test_a_stored_history_opens_whole_and_a_later_format_is_refused(tmp_path):
    project = Project(tmp_path).write(assignments="user_id,variant,y\n1,a,1\n2,b,2")
    metrics = {"y": {"type": "average", "of": "assignments", "value": "y"}}
    project.define(metrics=metrics, experiments={"new": {"control": "a", "variants": ["a", "b"]}})
    project.out.mkdir()
    with duckdb.connect(project.out / "warehouse.duckdb") as warehouse:
        stored = warehouse.read_parquet(str(FORMAT_1))
        stored.create("twyman_history")
        before = stored.order("all").df()

    project.run()

    after = project.query(
        f"select {', '.join(before)} from twyman_history where run_id <= 2 order by all"
    )
    assert_frame_equal(after, before)
    assert set(
        project.rows("twyman_results_by_run", run_id=2, table_name="decisions").experiment_id
    ) == {"early", "late", "running"}
    assert project.rows("experiment_runs").run_id.max() == 3

    with duckdb.connect(project.out / "warehouse.duckdb") as warehouse:
        warehouse.execute("update twyman_history set format_version = 99 where table_name = 'runs'")
    with pytest.raises(InputError, match="format 99"):
        project.run()


def test_an_upgrade_keeps_a_result_whose_rows_are_gone_and_scrubs_quoted_cells(tmp_path):
    assignments, events = nights.shop(7)
    project = Project(tmp_path).write(events=events, assignments=assignments)
    project.define(experiments={"shop": experiment(primary="revenue_per_user", metrics=[])})
    project.out.mkdir()
    quoting = "select table_name from twyman_history as rows where rows::text like '%ada@%'"
    with duckdb.connect(project.out / "warehouse.duckdb") as warehouse:
        warehouse.read_parquet(str(WITH_A_CELL)).create("twyman_history")
        warehouse.execute("create table twyman_landed_events as select 'ada' as user_id")
        before = warehouse.sql(
            "select * exclude (message, example) from twyman_history order by all"
        ).df()
        assert sorted(warehouse.sql(quoting).fetchall()) == [("checks",), ("inputs",)]

    project.run(as_of=nights.NIGHTS[7].isoformat(), full_refresh=True)

    after = project.query(
        f"select {', '.join(before)} from twyman_history where run_id = 1 order by all"
    )
    overview = project.rows("experiment_overview").iloc[0]
    assert_frame_equal(after, before)
    assert project.query(quoting).empty
    assert "twyman_landed_events" not in set(project.query("show tables").name)
    assert overview.is_sealed and overview.users == nights.USERS > len(assignments)
    assert project.rows("experiment_decisions").decision.item() == "ship"
    assert (
        "rows of events" in project.rows("experiment_checks", check_name="data_loss").message.item()
    )
