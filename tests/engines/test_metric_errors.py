"""A metric's failure stays its own on the engines where Python runs between dbt's invocations."""

import duckdb
import pytest

from tests.engines.servers import postgres_server
from tests.harness import Project, command
from tests.team import store


@pytest.fixture(scope="module")
def server():
    with postgres_server() as started:
        started.load({name: store.as_arrow(rows) for name, rows in store.sources().items()})
        yield started


@pytest.fixture(scope="module")
def twyman(server, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("postgres"))
    sources = {name: {"table": name} for name in store.sources()}
    project.define(sources, metrics=store.METRICS, experiments=store.EXPERIMENTS)

    def call(*arguments):
        flags = [*arguments, "--target", "postgres"]
        done = command("twyman", *flags, cwd=project.folder, env=server.env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    call.out = project.folder / "twyman_out"
    call("run", "--as-of", "2026-03-22", "--experiment", "primary")
    call("run", "--as-of", "2026-03-22", "--experiment", "secondary")
    return call


def test_postgres_computes_the_other_metrics_and_keeps_the_other_experiment(twyman):
    with duckdb.connect(twyman.out / "results.duckdb", read_only=True) as results:
        decisions = results.sql("select experiment_id, decision from experiment_decisions")
        alerts = results.sql("from experiment_checks where status = 'alert'").df()
        assert dict(decisions.fetchall()) == {"primary": "untrustworthy", "secondary": "ship"}

    assert set(alerts.metric) == store.FAILING
    assert store.CELL not in "".join(alerts.message) + (twyman.out / "dbt/dbt.log").read_text()


def test_postgres_runs_the_sql_that_explains_a_metric(twyman, server):
    found = {row[1]: row[3] for row in server.query(twyman("explain", "spend"))}

    events = store.sources()["events"]
    during = events[events.occurred_at < store.START + 14 * store.DAY]
    expected = during.groupby("user_id").value.sum().reindex(list(found), fill_value=0)
    assert len(found) > 400 and found == pytest.approx(expected.to_dict())
