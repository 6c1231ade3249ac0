"""Until when rows are due, and on which local day things happen. It takes a plan, and no run."""

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from tests.harness import Project, experiment
from twyman.analysis.aggregates import Aggregates
from twyman.analysis.evidence import Evidence
from twyman.checks.freshness import freshness_rows
from twyman.decisions.decide import decide
from twyman.definitions.loading import load_definitions
from twyman.plan.compiler import compile_plan
from twyman.warehouse.duck import DuckWarehouse

# Busy until the experiment's end, on 2026-03-16.
TIMES = pd.date_range("2026-03-02", "2026-03-16", freq="10min")


def planned(folder, as_of, columns=None, hours=168, settings=None, **entry):
    roster = pd.DataFrame({"user_id": ["a", "b"], "variant": ["control", "treatment"]})
    project = Project(folder).write(
        events=pd.DataFrame({"user_id": "a", "occurred_at": TIMES, "event_name": "click"}),
        assignments=roster.assign(**columns or {}),
    )
    soon = {"type": "proportion", "of": "observations", "window_hours": hours}
    project.define(
        settings=settings,
        metrics={"soon": soon},
        experiments={"one": experiment(primary="soon", **entry)},
    )
    as_of_us, warehouse = pd.Timestamp(as_of).value // 1000, DuckWarehouse(duckdb.connect())
    plan = compile_plan(load_definitions(project.config), as_of_us, {}, folder, warehouse)
    return Evidence(plan, plan.analyses[0], Aggregates(lambda name: pa.table({})), [])


@pytest.mark.parametrize(
    ("changes", "days_behind"),
    [
        ({}, 0),
        ({"hours": 17 * 24}, 3),
        ({"columns": {"assigned_at": TIMES[0]}}, 7),
        ({"trigger": "click"}, 7),
    ],
)
def test_a_roster_s_windows_all_open_at_the_start(tmp_path, changes, days_behind):
    (row,) = freshness_rows(planned(tmp_path, "2026-05-01", **changes))

    assert row.hours_behind == pytest.approx(24 * days_behind, abs=1)


@pytest.mark.parametrize(
    ("as_of", "words"),
    [("2026-02-20", "starts on 2026-03-02"), ("2026-03-05", "final on 2026-03-23")],
)
def test_a_reason_gives_local_days(tmp_path, as_of, words):
    evidence = planned(tmp_path, as_of, settings={"timezone": "Asia/Tokyo"})

    (decision,) = decide(evidence, [], [], [])

    assert words in decision.reason
