"""One warehouse suffers one mishap after another, and readers never see a mixture."""

import json
import resource
import signal
import subprocess
import sys
from types import SimpleNamespace

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from testbed.site import AS_OF, Site, stop
from testbed.tables import ACTIVITY, differences, read_tables, verdict
from twyman.running.summary import DECISIONS

READER = """
import sys, duckdb
results = duckdb.connect(sys.argv[1], read_only=True)
print("open", flush=True)
input()
print(results.sql("select users from experiment_overview").fetchall()[0][0])
"""


def finish(site, process):
    output, errors = process.communicate()
    return after(site, process, errors, output)


def after(site, process, errors, output=""):
    return SimpleNamespace(
        status=process.returncode,
        output=output,
        errors=errors,
        summary=json.loads((site.out / "summary.json").read_text()),
        results=read_tables(site.results),
        views=read_tables(site.warehouse),
    )


def kill(site, driver, when, number=signal.SIGKILL):
    process = site.start(driver)
    return after(site, process, stop(process, when, number=number))


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))


def lose_half_of_the_times(path):
    events = pq.read_table(path).to_pandas()
    events.loc[::2, "occurred_at"] = None
    pq.write_table(pa.Table.from_pandas(events), path)


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    site, seen = Site(tmp_path_factory.mktemp("mishaps")), SimpleNamespace()
    site.load(0)
    site.warehouse.write_bytes(b"\0" * 4096)  # as a kill in the very first moment leaves it
    flags = "--json", "--fail-on", ",".join(DECISIONS), "--memory-limit", "1GB"
    seen.first = finish(site, site.start("twyman run", *flags))

    site.load(1)
    seen.killed = kill(site, "twyman run", lambda: site.has_started("twyman_session_totals"))
    seen.interrupted = kill(
        site, "twyman run", lambda: site.has_started("twyman_events"), signal.SIGINT
    )
    seen.disk_full = finish(site, site.start("twyman run", preexec_fn=limit_file_size))
    lose_half_of_the_times(site.folder / "events.parquet")
    seen.refused = finish(site, site.start("twyman run"))
    site.load(2)
    seen.killed_late = kill(site, "dbt build", site.is_publishing)

    site.load(3)
    parse_cache = site.out / "target" / "partial_parse.msgpack"
    parse_cache.write_bytes(parse_cache.read_bytes()[:1000])
    with duckdb.connect(site.warehouse) as warehouse:
        for name in ("twyman_users__dbt_tmp", "twyman_findings__dbt_tmp"):
            warehouse.execute(f"create or replace table {name} as select 1 as leftover")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", READER, site.results], **pipes) as reader:
        reader.stdout.readline()
        seen.recovered = finish(site, site.start("dbt build"))
        seen.users_of_reader = int(reader.communicate("\n")[0])
    seen.site = site
    return seen


def test_fail_on_exits_with_3_after_everything_is_written(seen):
    first = seen.first
    assert first.status == first.summary["exit_status"] == 3
    assert json.loads(first.output) == first.summary
    [decision] = first.results["experiment_decisions"].decision
    assert [row["decision"] for row in first.summary["flagged"]] == [decision]
    assert first.summary["is_published"] and first.summary["run"]["run_id"] == 1
    assert first.errors.splitlines()[-1] == f"--fail-on: experiment is {decision}."
    assert "\x1b" not in first.errors


@pytest.mark.parametrize("mishap", ["killed", "interrupted", "disk_full", "refused"])
def test_readers_keep_the_last_good_run(seen, mishap):
    for tables in (getattr(seen, mishap).results, getattr(seen, mishap).views):
        assert verdict(tables, seen.first.results, seen.recovered.results) == "old"


def test_a_killed_run_leaves_no_stale_success(seen):
    assert seen.killed.status == -signal.SIGKILL
    assert seen.killed.summary["status"] == "running"


@pytest.mark.parametrize(
    ("mishap", "status", "words"),
    [("interrupted", 1, "Interrupted"), ("disk_full", 1, "Make room"), ("refused", 2, "events")],
)
def test_a_failure_is_short_and_in_the_summary(seen, mishap, status, words):
    failed = getattr(seen, mishap)
    assert failed.status == failed.summary["exit_status"] == status
    assert failed.errors.endswith(f"Error: {failed.summary['error']}\n")
    assert words in failed.errors and "Traceback" not in failed.errors
    assert not failed.summary["is_published"]


def test_a_kill_while_publishing_leaves_a_whole_file(seen):
    late = seen.killed_late
    assert differences(late.views, seen.first.results)
    assert verdict(late.results, seen.first.results, late.views) in ("old", "new")


def test_dbt_build_recovers_and_publishes(seen):
    assert seen.recovered.status == 0
    assert differences(seen.recovered.results, seen.recovered.views) == {}
    assert list(seen.recovered.results["experiment_runs"].run_id) == [1, 2, 3]

    events = duckdb.read_parquet(str(seen.site.folder / "events.parquet"))
    events = events.filter(f"occurred_at < '{AS_OF}'").select("event_id").distinct()
    tables = read_tables(seen.site.warehouse, ACTIVITY)
    assert len(tables["observations"]) == tables["sessions"].events.sum() == len(events)
    assert sorted(path.name for path in seen.site.out.glob("results*")) == ["results.duckdb"]
    with duckdb.connect(seen.site.warehouse, read_only=True) as warehouse:
        assert not [name for (name,) in warehouse.sql("show tables").fetchall() if "__dbt" in name]


def test_a_reader_keeps_its_own_run_while_another_is_published(seen):
    [before], [now] = (
        s.results["experiment_overview"].users for s in (seen.killed_late, seen.recovered)
    )
    assert seen.users_of_reader == before != now
