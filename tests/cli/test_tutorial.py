"""Follows docs/tutorial.md, command by command, on files with the headers that it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests import reference as ref
from tests.cli.manual import blocks
from tests.harness import Project, command
from twyman.definitions.loading import load_definitions

PAGE = "docs/tutorial.md"
ANALYZE, START, RUN, SCHEMA = blocks("sh", PAGE)
USERS, LOG, BUCKETS = (block.splitlines()[0].split(",") for block in blocks("csv", PAGE))
DEFINITIONS = blocks("yaml", PAGE)[0]


def shell(commands, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode() + done.stderr.decode()


def results_in(folder):
    project = Project(folder.parent)
    project.out = folder
    assert (folder / "report" / "index.html").is_file()
    return project


def test_one_row_per_user(tmp_path):
    rng, size = np.random.default_rng(4), 1200
    groups = rng.choice(["old", "new", "NA", ""], size, p=[0.3, 0.6, 0.05, 0.05])
    spend = np.where(rng.random(size) < 0.1, np.nan, rng.exponential(9, size))
    columns = [f"p{n}" for n in range(size)], groups, "DE", spend, rng.random(size) < 0.4
    users = pd.DataFrame(dict(zip(USERS, columns, strict=True)))
    users.to_csv(tmp_path / "users.csv", index=False)
    shown = shell(ANALYZE, tmp_path)
    assert "came_back" in shown and "neither numbers nor booleans: country" in shown
    assert "No metric decides" in shown

    project, users["variant"] = results_in(tmp_path / "analysis"), groups
    for metric in ("spend", "came_back"):
        arms = ref.arms(users.dropna(subset=metric), metric, control="old", variant="new")
        row, expected = project.result("users", metric), ref.welch(*(a * 1.0 for a in arms))
        assert (row.effect, row.std_error, row.plain_p_value) == pytest.approx(expected[2:])
    units = project.rows("experiment_metrics").set_index("metric").unit.dropna()
    assert units.to_dict() == {"came_back": "%"}
    unassigned = project.rows("experiment_inputs", outcome="unassigned").row_count.item()
    assert unassigned == users.variant.isin(["", "NA"]).sum()

    plan = load_definitions(project.out / "twyman.yml").experiments["users"]
    assert (plan.primary, plan.variants, plan.start) == (None, ["new", "old"], None)
    (decision,) = project.rows("experiment_decisions").itertuples()
    assert decision.decision == "inconclusive" and re.search("weights|primary", decision.reason)
    checks = project.rows("experiment_checks")
    assert set(checks[checks.check_name.isin(["stale_data", "novelty"])].status) == {"skipped"}


def test_raw_events(tmp_path):
    assert "faster_pages" in shell(START, tmp_path)
    folder = tmp_path / "shop"
    sample = results_in(folder / "twyman_out")
    assert list(sample.rows("experiment_decisions").decision) == ["ship"]
    assert re.search(r"clicks_per_user.*weeks", shell(blocks("sh", "docs/rollouts.md")[1], folder))

    events = pd.read_csv(folder / "data" / "events.csv").drop_duplicates("event_id")
    log = events[["user_id", "occurred_at", "event_name", "value"]]
    log.to_csv(folder / "data" / "log.csv", header=LOG, index=False)
    buckets = pd.read_csv(folder / "data" / "assignments.csv")
    buckets = buckets[["user_id", "variant", "assigned_at", "platform"]]
    buckets.to_csv(folder / "data" / "buckets.csv", header=BUCKETS, index=False)
    (folder / "twyman.yml").write_text(DEFINITIONS)
    assert "new_checkout" in shell(RUN + SCHEMA, folder)
    own = results_in(folder / "results").result("new_checkout", "conversion")
    assert own.effect == pytest.approx(sample.result("faster_pages", "conversion").effect)


def test_the_readme_starts_as_the_tutorial_does():
    def commands(block):
        return re.findall(r"(?:twyman|cd) \w+(?: \w+)?", re.sub("#.*", "", block))

    assert commands(blocks("sh", "README.md")[1]) == commands(START)


def test_a_mistake_gets_the_message_that_is_shown(tmp_path):
    mistaken = DEFINITIONS.replace("primary: conversion", "primary: conversions")
    (tmp_path / "twyman.yml").write_text(mistaken)

    done = command("twyman", "run", cwd=tmp_path)

    assert (done.returncode, [done.stderr]) == (2, blocks("text", PAGE))
