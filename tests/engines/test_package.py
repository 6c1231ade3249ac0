"""Twyman installed from git into a team's own dbt project, on a host in Tokyo."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import duckdb
import pyarrow as pa
import pytest
import yaml

from testbed.comparing import differences, published, read_tables
from tests.harness import CHECKOUT, Project, command
from twyman.simulate import Experiment, Treatment, simulate_shop

AS_OF = "2026-03-12T00:00:00Z"
TAGS = ("twyman_setup", "twyman_activity", "twyman_metrics", "twyman_analysis")
# To YAML 1.1 these are a date, two booleans and an octal number.
EXPERIMENTS = """
experiments:
  010:
    start: 2026-03-02
    days: 14
    control: no
    variants: {no: 1, yes: 1}
    primary: clicks_per_user
    guardrails: {load_time_p75: 0.05}
    segments: [platform]
"""
PROJECT = """
name: shop
profile: shop
flags: {{send_anonymous_usage_stats: false}}
models:
  shop: {{+materialized: table}}
vars:
  twyman_as_of: {as_of}
  twyman:
    sources:
      events: {{model: tracked}}
      assignments: {{model: shop.assigned}}
{experiments}
"""
PROFILE = "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb, schema: marts}}}"


class Team:
    def __init__(self, folder):
        self.folder = folder

    def dbt(self, *arguments, succeeds=True):
        done = command("dbt", *arguments, cwd=self.folder, env={"TZ": "Asia/Tokyo"})
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout + done.stderr

    def artifact(self, name):
        return json.loads((self.folder / "target" / f"{name}.json").read_text())

    def query(self, sql):
        with duckdb.connect(self.folder / "shop.duckdb") as database:
            return database.execute(sql).fetchall()

    def runs(self):
        return self.query("select run_id, started_at from marts.experiment_runs order by all")

    @contextmanager
    def edited(self, old, new):
        path = self.folder / "dbt_project.yml"
        text = path.read_text()
        path.write_text(text.replace(old, new))
        try:
            yield
        finally:
            path.write_text(text)

    def results(self):
        return read_tables(self.folder / "shop.duckdb", "marts")


@pytest.fixture(scope="module")
def standalone(tmp_path_factory):
    planted = Experiment("010", {"yes": Treatment(clicks=1.3)}, {"no": 1, "yes": 1})
    events, assignments = simulate_shop(500, [planted], seed=2)
    instants = events["occurred_at"].cast(pa.timestamp("us", "UTC"))
    events = events.drop_columns("occurred_at").append_column("occurred_at", instants)
    project = Project(tmp_path_factory.mktemp("alone")).write(
        events=events, assignments=assignments
    )
    project.config.write_text(yaml.safe_dump({"sources": project.sources}) + EXPERIMENTS)
    return project.run(as_of=AS_OF)


@pytest.fixture(scope="module")
def team(standalone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    files = {
        "dbt_project.yml": PROJECT.format(
            as_of=AS_OF, experiments=EXPERIMENTS.replace("\n", "\n    ")
        ),
        "profiles.yml": PROFILE,
        "packages.yml": f"packages: [{{git: '{_release(tmp_path_factory)}', revision: v1}}]",
        "models/tracked.sql": f"from '{standalone.folder}/events.parquet'",
        "models/assigned.sql": "{{ config(materialized='incremental') }} "
        f"from '{standalone.folder}/assignments.parquet' {{{{ 'limit 0' if is_incremental() }}}}",
        "models/sessions.sql": "select 'ours' as owner",
    }
    (folder / "models").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    team = Team(folder)
    team.dbt("deps")
    team.dbt("docs", "generate", "--warn-error")  # compiles every model, with no plan to read yet
    team.dbt("build", "--empty", "--warn-error")  # as their CI would, on a new warehouse
    team.dbt("build", "--full-refresh")
    return team


def _release(tmp_path_factory):
    """The URL of a git repository with the working tree's dbt files."""
    folder = tmp_path_factory.mktemp("release")
    for name in ("models", "dbt_project"):
        shutil.copytree(CHECKOUT / name, folder / name)
    for name in ("dbt_project.yml", "profiles.yml"):
        shutil.copy(CHECKOUT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Release"], ["tag", "v1"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True, capture_output=True)
    return folder.as_uri()


def test_plain_dbt_build_equals_twyman_run(team, standalone):
    results = team.results()

    assert differences(published(standalone.out), results) == []
    assert set(results["experiment_results"]["variant"].to_pylist()) == {"yes"}
    assert results["experiment_overview"]["experiment_id"].to_pylist() == ["010"]
    assert not (team.folder / "target" / "demo").exists()


def test_only_the_results_take_bare_names(team):
    names = {name for (name,) in team.query("select table_name from information_schema.tables")}

    others = {name for name in names if not name.startswith(("twyman_", "experiment_"))}
    assert others == {"tracked", "assigned", "sessions"}
    assert team.query("from marts.sessions") == [("ours",)]
    assert team.query("select count(*) from marts.twyman_sessions")[0][0] > 500


def test_docs_show_lineage_and_describe_every_result_column(team):
    team.dbt("docs", "generate")  # compiles every model again, now with a plan
    manifest, catalog = team.artifact("manifest"), team.artifact("catalog")

    ancestors, pending = set(), ["model.twyman.experiment_results"]
    while pending:
        parents = set(manifest["parent_map"][pending.pop()]) - ancestors
        ancestors |= parents
        pending += parents
    assert {key for key in ancestors if ".shop." in key} == {
        "model.shop.tracked",
        "model.shop.assigned",
    }
    for name in team.results():
        described = manifest["nodes"][f"model.twyman.{name}"]["columns"]
        built = catalog["nodes"][f"model.twyman.{name}"]["columns"]
        assert built.keys() == {column for column in described if described[column]["description"]}


def test_tags_divide_the_models_into_layers_that_build_alone(team, standalone):
    team.dbt("build", "--select", "tag:twyman_analysis")
    built = {row["unique_id"] for row in team.artifact("run_results")["results"]}

    nodes = team.artifact("manifest")["nodes"]
    ours = {key: node for key, node in nodes.items() if key.startswith("model.twyman.")}
    assert all(len(node["tags"]) == 1 for node in ours.values())
    layers = {key: TAGS.index(node["tags"][0]) for key, node in ours.items()}
    for key, node in ours.items():
        assert all(layers.get(parent, 0) <= layers[key] for parent in node["depends_on"]["nodes"])
    assert built & ours.keys() == {key for key in ours if layers[key] == 3}
    assert differences(published(standalone.out), team.results()) == []


def test_twyman_run_refreshes_nothing_of_the_teams(team, standalone, tmp_path):
    team.query("update marts.sessions set owner = 'untouched'")
    team.query("update marts.assigned set country = 'untouched'")

    arguments = ["--project-dir", team.folder, "--out", "out", "--full-refresh"]
    done = command("twyman", "run", *arguments, cwd=tmp_path)

    owners = team.query("from marts.sessions")
    team.query("update marts.sessions set owner = 'ours'")
    assert done.returncode == 0, done.stderr
    assert differences(published(standalone.out), published(tmp_path / "out")) == []
    assert owners == [("untouched",)]
    assert team.query("select distinct country from marts.assigned") == [("untouched",)]


def test_a_mistake_in_the_vars_gets_the_same_short_message_until_mended(team, standalone, tmp_path):
    config = tmp_path / "twyman.yml"
    config.write_text(standalone.config.read_text().replace("guardrails:", "guardrials:"))
    alone = command("twyman", "run", "--config", config, "--out", tmp_path)

    with team.edited("guardrails:", "guardrials:"):
        output = team.dbt("run", "--select", "+twyman_plan", succeeds=False)
    team.dbt("retry")

    message = alone.stderr[alone.stderr.index("experiments.") :].strip()
    assert "guardrails" in message and message in output
    assert "Traceback" not in output
    assert [row["status"] for row in team.artifact("run_results")["results"]] == ["success"]


def test_a_dry_run_leaves_the_results_and_the_history(team):
    runs, results = team.runs(), team.results()

    team.dbt("build", "--empty", "--select", "tag:twyman_setup", "tag:twyman_analysis")
    after = team.runs(), team.results()
    team.dbt("build", "--select", "tag:twyman_setup")

    assert after[0] == runs and differences(results, after[1]) == []


def test_the_history_survives_a_teams_own_materialization(team):
    runs, results = team.runs(), team.results()
    analysis = "build", "--select", "tag:twyman_analysis"

    with team.edited("models:\n", "models:\n  +materialized: table\n  +full_refresh: true\n"):
        team.dbt(*analysis)
    with team.edited("models:\n", "models:\n  +materialized: view\n"):
        refusal = team.dbt("run", "--select", "twyman_history", succeeds=False)

    assert team.runs()[:-1] == runs
    assert differences(results, team.results()) == []
    assert "under your own project's name" in refusal
