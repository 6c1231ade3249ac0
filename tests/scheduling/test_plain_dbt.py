"""A source's faults stop `twyman_plan`, where `dbt retry` starts, and no log quotes a cell."""

import json

import duckdb
import pytest
import yaml

from tests.harness import CHECKOUT, Project, command, experiment
from twyman.steps.planning import plan_step
from twyman.warehouse.duck import models_of

ASSIGNMENTS = "user_id,variant,assigned_at\nu,control,2026-03-02\nv,treatment,2026-03-02"
HEADER, ADDRESS = "user_id,occurred_at,event_name,value,price,step", "ada@mail.test"
PRIMARY = "revenue_per_user"
GOOD = "\nu,2026-03-02 10:00,purchase,1,a1,s1"


def test_a_retry_reads_a_mended_source_and_the_log_quotes_no_cell(tmp_path):
    project = Project(tmp_path).write(assignments=ASSIGNMENTS)
    env = {"TWYMAN_CONFIG": str(project.config), "TWYMAN_OUT": str(tmp_path)}
    env |= {"DBT_TARGET_PATH": str(tmp_path / "target"), "DBT_LOG_PATH": str(tmp_path)}

    def failure(*arguments, price):
        project.write(events=f"{HEADER}{GOOD}\nv,2026-03-02 10:00,purchase,1,{price},{ADDRESS}")
        project.define(
            sources={"events": {"columns": {"value": {"sql": "cast(ltrim(price, 'a') as int)"}}}},
            experiments={
                "e": experiment(
                    primary=PRIMARY, trigger={"where": "cast(ltrim(step, 's') as int) = 1"}
                )
            },
        )
        output = command("dbt", *arguments, cwd=CHECKOUT, env=env).stdout
        results = json.loads((tmp_path / "target" / "run_results.json").read_text())["results"]
        assert ADDRESS[1:] not in output + (tmp_path / "dbt.log").read_text()
        (failed,) = (row for row in results if row["status"] == "error")
        return failed["unique_id"].rpartition(".")[2], failed["message"]

    model, message = failure("run", "--select", "+twyman_triggers", price=ADDRESS)
    assert model == "twyman_plan" and "sources.events: cannot read" in message

    model, message = failure("retry", price="a2")
    assert model == "twyman_triggers" and "experiments.e.trigger: the SQL failed" in message


def error_in_plan(project):
    request = dict.fromkeys(["experiments", "accepted_losses"], [])
    request |= dict.fromkeys(["is_dry_run", "is_full_refresh", "is_own_project"], False)
    request |= {"config_path": str(project.config), "project_dir": ".", "relations": {}}
    request["as_of"] = "2026-03-20"
    with duckdb.connect() as db:
        refs = {
            "twyman_request": db.sql(f"select '{yaml.safe_dump(request).encode().hex()}' request"),
            "twyman_last_records": db.sql("select 1 where false"),
        }
        return plan_step(models_of(db, refs))["error"][0]


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("v,2026-03-02 10:00,purchase,lots,,", "events.csv, line 11, column value"),
        ("v,,purchase,1,,", "events.csv, line 11, column occurred_at"),
        ("v,2026-03-02 10:00", "events.csv, line 11, a line with 2 fields"),
        ("v,2026-03-21 10:00,purchase,lots,,", None),  # after as_of
        (",2026-03-02 10:00,purchase,lots,,", None),  # set aside as no one's
    ],
)
def test_the_plan_counts_unreadable_rows(tmp_path, line, place):
    project = Project(tmp_path).write(assignments=ASSIGNMENTS, events=f"{HEADER}{GOOD * 9}\n{line}")

    error = error_in_plan(project.define(experiments={"e": experiment(primary=PRIMARY)})).as_py()

    if place:
        assert "of rows cannot be read" in error and place in error
    else:
        assert error is None


def test_the_plan_finds_a_repeated_user_in_a_dimension_table(tmp_path):
    project = Project(tmp_path).write(assignments=ASSIGNMENTS, people="user_id,plan\nu,a\nu,b\nv,a")
    project.write(events=HEADER + GOOD).define(
        experiments={"e": experiment(primary=PRIMARY, segments=["plan"])}
    )

    assert "a user_id is repeated in 1 row" in error_in_plan(project).as_py()
