"""Histories that other releases wrote."""

from pathlib import Path

import duckdb
import pytest
from pandas.testing import assert_frame_equal

from tests.harness import Project
from twyman.errors import InputError

FORMAT_1 = Path(__file__).with_name("format_1.parquet")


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
