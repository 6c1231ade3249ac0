"""What `twyman run` does before and after dbt. Nothing here builds a model."""

import json
import os
import subprocess
import sys
import threading

import duckdb
import pyarrow as pa
import pytest

from testbed.site import Site
from tests.harness import command
from twyman.running import progress
from twyman.running.locking import await_warehouse, only_run
from twyman.running.options import RunOptions
from twyman.running.summary import Summary


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def refusal(site, *flags):
    process = site.start("twyman run", "--json", *flags)
    output, errors = process.communicate()
    summary = json.loads(output)
    assert errors == f"Error: {summary['error']}\n"
    assert process.returncode == summary["exit_status"]
    return summary


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]])
def test_help_loads_no_heavy_library(arguments):
    done = command("twyman", *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in loaded
    heavy = {"dbt", "numpy", "scipy", "pandas", "great_expectations", "duckdb", "pyarrow"}
    assert not loaded & heavy


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--fail-on", "ship,rollback"], "Did you mean 'roll_back'?"),
        (["--fail-on", "rollback", "--fail-on", "ship"], "Did you mean 'roll_back'?"),
        (["--fail-on", ""], "is not a decision"),
        (["--memory-limit", "lots"], "such as 4GB"),
    ],
)
def test_a_bad_option_stops_before_any_work(site, flags, words):
    summary = refusal(site, *flags)
    assert summary["exit_status"] == 2 and words in summary["error"]
    assert json.loads((site.out / "summary.json").read_text()) == summary
    assert not site.warehouse.exists()


def test_an_unusable_folder_is_a_short_message(site):
    done = command("twyman", "run", "--config", site.config, "--out", site.config / "out")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1 and "Not a directory" in done.stderr


def test_a_second_run_stops_and_leaves_the_summary_to_the_first(site):
    with only_run(RunOptions(out=site.out)):
        summary = refusal(site)
    assert summary["exit_status"] == 1 and "Another run" in summary["error"]
    assert not (site.out / "summary.json").exists()


def test_a_run_names_the_process_that_holds_the_warehouse(site):
    duckdb.connect(site.warehouse).close()
    with duckdb.connect(site.warehouse, read_only=True):
        summary = refusal(site)
    assert summary["exit_status"] == 1
    assert "is in use" in summary["error"] and f"PID {os.getpid()}" in summary["error"]


def test_a_run_can_wait_for_the_warehouse(site):
    hold = "import sys, duckdb; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, site.warehouse], **pipes) as holder:
        holder.stdout.readline()
        spilled = site.out / "warehouse.duckdb.tmp"
        spilled.mkdir()
        waiter = threading.Thread(
            target=await_warehouse, args=[RunOptions(out=site.out, wait_seconds=60)]
        )
        waiter.start()
        waiter.join(1)
        assert waiter.is_alive() and spilled.exists()
        holder.communicate(b"\n")
    waiter.join()
    assert not spilled.exists()


@pytest.mark.parametrize(
    ("fail_on", "status"), [({"ship"}, 3), ({"hold"}, 3), ({"advance", "roll_back"}, 0), (set(), 0)]
)
def test_only_the_current_stage_of_a_rollout_counts(fail_on, status):
    summary = Summary()
    rollouts = {"is_current": [False, True], "decision": ["advance", "hold"]}
    tables = {
        "experiment_runs": pa.table({"run_id": [9, 10]}),
        "experiment_checks": pa.table({"status": ["pass", "alert"]}),
        "experiment_decisions": pa.table({"decision": ["ship"]}),
        "experiment_rollouts": pa.table(rollouts),
    }
    summary.record(tables, fail_on)
    summary.end()
    assert summary.exit_status == status
    assert (summary.run, summary.alerts) == ({"run_id": 10}, [{"status": "alert"}])


def test_progress_is_a_bar_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress.shown_progress() as on_progress:
        on_progress("twyman_events", 15, 60)
    drawn = capsys.readouterr().err
    assert "25%" in drawn and "twyman_events" in drawn


def test_progress_is_a_rare_plain_line_elsewhere(capsys, monkeypatch):
    clock = iter([0, 5, 61, 70])
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock))
    with progress.shown_progress() as on_progress:
        for done, model in enumerate("abc", 1):
            on_progress(model, done, 3)
    monkeypatch.undo()
    assert capsys.readouterr().err == "Built b (2 of 3) after 61 s\n"
