"""Postgres gives DuckDB's results, and its readers never see a gap."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from testbed.comparing import differences, published
from tests.engines import edges
from tests.engines.servers import postgres_server
from tests.harness import Project, command

# Two views in one statement, one of them through a view that a team made.
READING = """
select (select sum(variant_value::numeric) from dashboard), sum(row_count)
from twyman.experiment_inputs where outcome = 'used'
"""


@pytest.fixture(scope="module")
def server():
    with postgres_server() as started:
        yield started


@pytest.fixture(scope="module")
def project(everything, tmp_path_factory):
    sources = {name: {"table": name} for name in everything}
    return Project(tmp_path_factory.mktemp("postgres")).define(**edges.definitions(**sources))


def run(project, server):
    arguments = ["--target", "postgres", "--as-of", edges.AS_OF, "--out", project.out]
    return command("twyman", "run", *arguments, cwd=project.folder, env=server.env)


@contextmanager
def reading(server):
    """Everything that a reader saw meanwhile. Any error of theirs is raised."""
    seen, stop = set(), threading.Event()

    def poll():
        while not stop.wait(0.05):
            seen.update(server.query(READING))
        seen.update(server.query(READING))

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(poll)
        try:
            yield seen
        finally:
            stop.set()
        reader.result()


@pytest.fixture(scope="module")
def two_runs(project, server, everything):
    """What a reader saw before, during and after a second run with late events."""
    server.load(edges.without_late_events(everything))
    first = run(project, server)
    assert first.returncode == 0, first.stderr
    server.query("create view dashboard as select * from twyman.experiment_results")
    server.query("create table first_keys as select user_key from twyman.twyman_users")
    (before,) = server.query(READING)

    server.load(everything)
    with reading(server) as seen:
        second = run(project, server)
    assert second.returncode == 0, second.stderr
    return before, seen, server.query(READING)[0]


def test_a_second_run_with_late_events_equals_a_full_build_on_duckdb(two_runs, project, expected):
    assert differences(expected, published(project.out)) == []


def test_the_second_run_kept_the_users_without_late_events(two_runs, server):
    [(kept, users)] = server.query(
        "select count(first_keys.user_key), count(*) "
        "from twyman.twyman_users left join first_keys using (user_key)"
    )
    assert 0.3 * users < kept < 0.8 * users


def test_rows_from_before_the_span_are_not_kept(two_runs, server):
    kept = "select count(*) from twyman.observations where user_id = 'before_the_span'"

    assert server.query(kept) == [(1,)]


def test_readers_see_the_old_run_and_then_the_new_one(two_runs):
    before, seen, after = two_runs

    assert before[0] != after[0] and before[1] != after[1]
    assert seen == {before, after}


def test_a_run_that_fails_halfway_leaves_the_results(two_runs, project, server):
    server.query("""update refunds set "Refunded At" = 'soon' where amount > 45""")

    with reading(server) as seen:
        done = run(project, server)

    assert done.returncode == 2, done.stderr
    assert "refunds" in done.stderr and "Traceback" not in done.stderr
    assert seen == {two_runs[2]}


def test_sql_that_does_not_compile_is_an_input_error(two_runs, project, server):
    project.config.write_text(project.config.read_text().replace("is_approved", "is_aproved"))

    done = run(project, server)

    assert done.returncode == 2
    assert "metrics.refunded.where: refunds has no column 'is_aproved'" in done.stderr
