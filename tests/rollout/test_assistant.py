"""The assistant example, as its README runs it, and one night on which it goes wrong."""

import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.harness import CHECKOUT, Project, command
from tests.rollout.model import HAS_MODEL, needs_model

AS_OF = "2026-03-28"


def decisions(project, experiment_id):
    rows = project.rows("experiment_rollouts", experiment_id=experiment_id)
    return dict(zip(rows.stage, rows.decision, strict=True))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("assistant"))
    for name in ("simulate.py", "grade.py", "twyman.yml"):
        shutil.copy(CHECKOUT / "examples" / "assistant" / name, project.folder)
    if not HAS_MODEL:
        with project.config.open("a") as definitions:
            definitions.write("settings: {name_recogniser: none}\n")
    project.out = project.folder / "twyman_out"
    subprocess.run([sys.executable, "simulate.py"], cwd=project.folder, check=True)
    project.run(as_of=AS_OF)
    project.first_sample = project.query("select * from experiment_reviews order by all")
    subprocess.run([sys.executable, "grade.py"], cwd=project.folder, check=True)
    project.gate = command(
        "twyman", "run", "--as-of", AS_OF, "--fail-on", "roll_back", cwd=project.folder
    )
    project.questions = pd.read_csv(
        project.folder / "data/questions.csv", parse_dates=["occurred_at"]
    )
    return project


def test_the_slow_version_is_rolled_back_at_the_canary(project):
    current = project.rows("experiment_rollouts", experiment_id="bigger_model", is_current=True)

    assert (current.stage.item(), current.decision.item()) == ("canary", "roll_back")
    assert current.evidence.item().startswith("latency_p95 went from")
    assert decisions(project, "bigger_model")["full"] == "hold"
    assert (
        project.rows("experiment_decisions", experiment_id="bigger_model").decision.item()
        == "roll_back"
    )
    assert project.gate.returncode == 3


def test_the_good_version_advances_through_all_five_stages(project):
    stages = ["offline", "shadow", "canary", "ab", "full"]
    canary = project.rows("experiment_rollouts", experiment_id="better_retrieval", stage="canary")

    assert decisions(project, "better_retrieval") == dict.fromkeys(stages, "advance")
    assert "not excluded" in canary.evidence.item()


def test_stages_are_not_pooled_and_moving_between_them_is_no_fault(project):
    log = pd.read_csv(project.folder / "data/assignments.csv").query(
        "experiment_id == 'better_retrieval'"
    )
    in_ab = log[log.assigned_at.between("2026-03-11", "2026-03-25")]
    checks = project.rows("experiment_checks", experiment_id="better_retrieval")
    ratios = checks[checks.check_name == "sample_ratio"]
    result = project.result("better_retrieval", "re_ask_rate")

    assert (log.groupby("user_id").variant.nunique() > 1).sum() > 100
    assert [result.variant_users, result.control_users] == in_ab.variant.value_counts()[
        ["new", "old"]
    ].tolist()
    assert set(checks[checks.check_name == "multiple_variants"].status) == {"pass"}
    assert set(ratios.status) == {"pass"}
    assert ratios.message.str.startswith("In the canary").any()


def test_each_week_has_fifty_rows_with_only_the_listed_columns(project):
    weekly = project.rows("experiment_reviews", kind="weekly")

    assert weekly.groupby("week").review_key.nunique().to_dict() == {1: 50, 2: 50, 3: 50}
    assert set(weekly.field) == {"question", "answer"}
    assert project.query("select * from experiment_reviews order by all").equals(
        project.first_sample
    )


def test_no_planted_name_id_address_or_number_survives(project):
    text = " ".join(project.rows("experiment_reviews", kind="weekly").text).lower()
    names = {part for name in project.questions.user_name for part in name.lower().split()}

    assert all(f"[{kind}]" in text for kind in ("name", "id", "email", "phone"))
    assert not names & set(re.findall(r"[a-z]+", text))
    assert not re.search(r"emp-|@|example|\d", text)


@needs_model
def test_a_name_that_no_column_declares_is_masked_and_so_is_an_address(project):
    text = " ".join(project.rows("experiment_reviews", kind="weekly").text)

    assert "Send it to [name] [name] at [address]." in text
    assert not re.search("Helen|Marsh|Linden", text)


def test_grades_become_a_metric_beside_the_offline_score(project):
    graded = project.result("better_retrieval", "good_answer_rate")
    stage = project.rows("experiment_rollouts", experiment_id="better_retrieval", stage="ab")

    assert project.rows("experiment_inputs", source_name="grades").set_index(
        "outcome"
    ).row_count.to_dict() == {"used": 150}
    assert 100 < graded.control_users + graded.variant_users <= 150
    assert re.search(
        "Reviewers' good_answer_rate: .* Offline, the score went", stage.evidence.item()
    )


def test_a_breached_limit_and_a_broken_protected_case_roll_back(project):
    questions, cases = project.questions.copy(), project.folder / "data/bigger_model_cases.csv"
    questions.loc[questions.occurred_at >= "2026-03-27", "latency_ms"] *= 1.6
    questions.to_csv(project.folder / "data/questions.csv", index=False)
    cases.write_text(f"{cases.read_text()}x,Tool,old,True,False\nx,Tool,new,False,False\n")

    project.run(as_of=AS_OF)

    assert decisions(project, "better_retrieval")["full"] == "roll_back"
    assert set(project.rows("experiment_decisions").decision) == {"roll_back"}
    assert decisions(project, "bigger_model")["offline"] == "roll_back"
