"""Spark gives DuckDB's results. Each run is a new process, which finds the last one's tables."""

import pytest

from testbed.comparing import differences, published
from tests.engines import edges
from tests.engines.servers import spark_environment
from tests.harness import Project, command


@pytest.fixture(scope="module")
def results(everything, tmp_path_factory):
    """Those of a second run. The first had fewer events, and one experiment to keep it short."""
    project = Project(tmp_path_factory.mktemp("spark"))
    env = spark_environment(project.folder)
    sources = {name: {"table": f"parquet.`{project.folder / name}.parquet`"} for name in everything}
    whole = edges.definitions(**sources)
    short = whole | {"metrics": {}, "experiments": {"triggered": edges.EXPERIMENTS["triggered"]}}
    short["sources"] = {name: entry for name, entry in sources.items() if name != "accounts"}
    short["metrics"] = {"orders": edges.METRICS["orders"]}

    for tables, definitions in (
        (edges.without_late_events(everything), short),
        (everything, whole),
    ):
        project.write(**tables).sources.clear()
        project.define(**definitions)
        arguments = ["--target", "spark", "--as-of", edges.AS_OF, "--out", project.out]
        done = command("twyman", "run", *arguments, cwd=project.folder, env=env)
        assert done.returncode == 0, done.stderr
    return published(project.out)


def test_a_second_run_with_late_events_equals_a_full_build_on_duckdb(results, expected):
    assert differences(expected, results) == []


def test_the_history_outlives_the_session(results):
    runs = results["experiment_runs"].sort_by("run_id").to_pydict()

    assert runs["run_id"] == [1, 2]
    assert runs["rows_read"][0] < runs["rows_read"][1]
