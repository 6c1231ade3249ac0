import runpy
import shutil

import pandas as pd
import pytest

from tests.harness import CHECKOUT, Project, command


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("team"), shutil.ignore_patterns("data", "twyman_out")
    shutil.copytree(CHECKOUT / "examples" / "team", folder, ignore=made, dirs_exist_ok=True)
    runpy.run_path(str(folder / "simulate.py"))
    return Project(folder)


def test_it_is_valid(team):
    done = command("twyman", "validate", cwd=team.folder)

    assert done.stdout == "Valid: 3 sources, 3 metrics and 2 experiments.\n", done.stderr
    assert not (team.folder / "twyman_out").exists()


def test_it_decides_as_its_readme_says_without_the_employees(team):
    team.run(as_of="2026-03-16")

    decisions = team.rows("experiment_decisions").set_index("experiment_id").decision
    assert dict(decisions) == {"one_page_checkout": "ship", "search_suggestions": "keep_running"}
    customers = (~pd.read_csv(team.folder / "data" / "users.csv").is_employee).sum()
    assert set(team.rows("experiment_overview").users) == {customers}
    assert set(team.rows("experiment_results", segment="plan").segment_value) == {"free", "pro"}
