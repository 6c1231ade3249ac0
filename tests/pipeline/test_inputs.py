"""Sources that are empty, anonymous or unreadable."""

import pytest

from tests.harness import Project, command, experiment

HEADER = "user_id,anonymous_id,occurred_at,event_name,value,arm\n"
EVENTS = """\
    ,phone,2026-03-03 10:00:00,saw_test,,treatment
    ,phone,2026-03-03 10:05:00,purchase,1,
    ,laptop,2026-03-04 10:00:00,purchase,2,
    ana,,2026-03-04 10:10:00,purchase,4,
    ben,,2026-03-03 09:00:00,purchase,8,
    ben,,2026-03-03 10:00:00,saw_test,,control
    ben,,2026-03-03 11:00:00,purchase,16,
    ,kiosk,2026-03-03 10:00:00,saw_test,,control
    ,kiosk,2026-03-03 11:00:00,purchase,32,
"""
BROWSING = "".join(f"reader_{n},,2026-03-03,page_view,,\n" for n in range(200))
UNREADABLE = "ben,,2026-03-05,purchase,twelve,\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("identities")).write(
        events=HEADER + EVENTS + BROWSING + UNREADABLE,
        identities="anonymous_id,user_id\nphone,ana\nlaptop,ana\nkiosk,ana\nkiosk,ben",
    )
    return project.define(
        sources={"assignments": {"from_event": "saw_test", "columns": {"variant": "arm"}}},
        experiments={"test": experiment(primary="revenue_per_user")},
    ).run(as_of="2026-03-06")


def test_an_exposure_event_assigns_the_person_behind_a_device(project):
    users = project.rows("user_metrics").set_index("user_id")
    assert users.variant.to_dict() == {"ana": "treatment", "ben": "control", "kiosk": "control"}
    assert users.revenue_per_user.to_dict() == {"ana": 7, "ben": 16, "kiosk": 32}
    assert len(project.rows("sessions", user_id="ana")) == 2


def test_a_shared_device_and_a_rare_bad_value_are_reported(project):
    inputs = project.rows("experiment_inputs").set_index(["source_name", "outcome"])
    assert inputs.row_count["identities", "shared_by_users"] == 2
    assert inputs.row_count["events"].to_dict() == {"used": 209, "used_in_part": 1}
    assert "column value" in inputs.example["events", "used_in_part"]


def test_many_bad_values_stop_the_run_and_keep_earlier_results(project):
    before = project.rows("experiment_results"), (project.out / "results.duckdb").read_bytes()
    project.write(events=HEADER + EVENTS + BROWSING + UNREADABLE * 20)
    done = command("twyman", "run", "--config", project.config, "--out", project.out)
    assert done.returncode == 2
    assert all(word in done.stderr for word in ("events.csv", "column value"))
    assert "twelve" not in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert project.rows("experiment_results").equals(before[0])
    assert (project.out / "results.duckdb").read_bytes() == before[1]


def test_empty_sources_give_a_finished_run(tmp_path):
    project = Project(tmp_path).write(
        events="user_id,occurred_at,event_name,value,load_time_ms",
        assignments="user_id,variant,assigned_at,platform,age",
        orders="user_id,occurred_at,amount",
    )
    plan = experiment(
        primary="revenue_per_user",
        guardrails={"load_time_p75": 0.05},
        segments=["platform"],
        covariates=["age"],
    )
    spend = {"type": "sum", "of": "orders", "value": "amount", "cap": "p99"}
    project.define(metrics={"spend": spend}, experiments={"test": plan}).run()
    results = project.rows("experiment_results")
    assert sorted(results.metric) == ["load_time_p75", "revenue_per_user", "spend"]
    assert set(results.status) == {"insufficient_data"}
    (decision,) = project.rows("experiment_decisions").decision
    assert decision in ("inconclusive", "untrustworthy")
