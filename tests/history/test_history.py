"""One warehouse through several nights. Each test is the next night."""

import json
from pathlib import Path

import duckdb
import pytest
from pandas.testing import assert_frame_equal

from tests.harness import Project, experiment
from twyman.errors import InputError
from twyman.simulate import Experiment, Shop, simulate_shop

FORMAT_1 = Path(__file__).with_name("format_1.parquet")
EXPERIMENTS = {
    "early": experiment(days=7, primary="clicks_per_user", metrics=["load_time_p75"]),
    "late": experiment(start="2026-03-22", days=7, primary="clicks_per_user"),
    "running": experiment(start="2026-04-01", days=14, primary="clicks_per_user"),
}
PLANNED = [
    Experiment("early", days=7),
    Experiment("late", start_day=20, days=7),
    Experiment("running", start_day=30),
]
TRAFFIC = simulate_shop(600, PLANNED, shop=Shop(days=36))
EVENTS = TRAFFIC.events.to_pandas()


def results(project, experiment_id):
    query = f"select * from experiment_results where experiment_id = '{experiment_id}' order by all"
    return project.query(query)


def reused(project):
    return set(
        project.query("select * from twyman_reuse where computed_in_run is not null").experiment_id
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("history"))
    project.write(events=EVENTS, assignments=TRAFFIC.assignments)
    project.define(experiments=EXPERIMENTS, settings={"pre_period_days": 7}).run(as_of="2026-04-04")
    project.first = {name: results(project, name) for name in EXPERIMENTS}
    return project


def test_a_run_is_recorded(project):
    run = project.rows("experiment_runs").iloc[0]

    assert (run.run_id, str(run.as_of), run.format_version) == (1, "2026-04-04 00:00:00", 1)
    assert run.rows_read == len(EVENTS) + len(TRAFFIC.assignments) > run.rows_used
    assert json.loads(run.definitions)["experiments"]["early"]["days"] == 7
    assert run.seconds > 0


def test_new_days_and_others_metrics_leave_sealed_experiments_alone(project):
    changed = EXPERIMENTS["running"] | {"primary": "revenue_per_user", "days": 21}

    project.define(experiments=EXPERIMENTS | {"running": changed}, settings={"pre_period_days": 7})
    project.run(as_of="2026-04-18")

    flag = project.rows("experiment_checks", check_name="plan_changed")
    assert reused(project) == {"early", "late"}
    assert_frame_equal(results(project, "early"), project.first["early"])
    assert flag.experiment_id.item() == "running"
    assert "primary metric from clicks_per_user to revenue_per_user" in flag.message.item()
    assert "length from 14 days to 21 days" in flag.message.item()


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
    ) == set(EXPERIMENTS)
    assert project.rows("experiment_runs").run_id.max() == 3

    with duckdb.connect(project.out / "warehouse.duckdb") as warehouse:
        warehouse.execute("update twyman_history set format_version = 99 where table_name = 'runs'")
    with pytest.raises(InputError, match="format 99"):
        project.run()
