import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks import workload
from benchmarks.baseline import run_baseline
from tests.reference import Experiment, Metric, Reference

SMALL = workload.Workload(users=400, experiments=2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workload")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workload, "USERS_PER_CHUNK", 150)
        workload.write_workload(SMALL, folder)
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    return [pd.read_parquet(folder / f"{name}.parquet") for name in ("events", "assignments")]


def test_chunks_make_one_log_in_order_of_arrival(tables):
    events, _ = tables
    assert events.user_id.nunique() == 400
    assert events.received_at.is_monotonic_increasing
    assert events.groupby("event_id").user_id.nunique().max() == 1
    assert events.occurred_at.dt.date.nunique() == 28


def test_each_experiment_exposes_half_the_users_at_page_views_of_its_own(tables):
    events, assignments = tables
    assert list(assignments.groupby("experiment_id").user_id.nunique()) == [200, 200]
    views = events.query("event_name == 'page_view'").drop_duplicates("event_id")
    exposed = assignments.merge(
        views, left_on=["user_id", "assigned_at"], right_on=["user_id", "occurred_at"]
    )
    assert len(exposed) == 400
    for name, experiment in workload.definitions(SMALL)["experiments"].items():
        first = assignments[assignments.experiment_id == name].assigned_at.min()
        assert first.date().isoformat() == experiment["start"]


def test_staggered_experiments_keep_their_length_and_some_still_run():
    history = workload.Workload(days=90, experiments=20, length_days=14)
    plan = list(history.plan())
    assert {planned.days for planned in plan} == {14}
    assert sum((history.as_of - planned.start).days < 14 for planned in plan) == 3


@pytest.mark.parametrize(("mode", "sessions_query"), [("grouped", 2), ("per-metric", 9)])
def test_the_baseline_sums_match_the_reference(folder, tables, mode, sessions_query):
    queries = run_baseline(folder, mode).sums["experiment_000"]
    planned = next(SMALL.plan())
    experiment = Experiment(planned.experiment_id, str(planned.start), planned.days)
    reference = Reference(*tables)
    revenue = Metric("observations", lambda rows: rows.value, lambda r: r.event_name == "purchase")

    for query, metric in [(0, revenue), (sessions_query, Metric("sessions"))]:
        totals = reference.totals(experiment, metric).query("variant == 'control'").total
        _, users, total, _, squares, *_ = min(queries[query])
        assert (users, total, squares) == approx((len(totals), totals.sum(), np.sum(totals**2)))
