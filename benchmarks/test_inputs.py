import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks import workload
from benchmarks.baseline import run_baseline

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


def test_a_crowded_workload_has_most_users_everywhere_and_numbers_its_events(tmp_path, tables):
    workload.write_workload(workload.Workload(users=400, crowded=True), tmp_path)
    events, assignments = (
        pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("events", "assignments")
    )
    assert (assignments.groupby("user_id").experiment_id.nunique() == 10).sum() > 0.9 * 400
    streams = events.drop_duplicates("event_id").groupby("stream_id").sequence_number
    assert (streams.max() == streams.size()).all()
    assert set(events) - set(tables[0]) == {"stream_id", "sequence_number"}


def test_staggered_experiments_keep_their_length_and_some_still_run():
    history = workload.Workload(days=90, experiments=20, length_days=14)
    plan = list(history.plan())
    assert {planned.days for planned in plan} == {14}
    assert sum((history.as_of - planned.start).days < 14 for planned in plan) == 3


@pytest.mark.parametrize(("mode", "sessions_query"), [("grouped", 2), ("per-metric", 9)])
def test_the_baseline_sums_match_pandas(folder, tables, mode, sessions_query):
    queries = run_baseline(folder, mode).sums["experiment_000"]
    events, assignments = tables
    control = assignments.query("experiment_id == 'experiment_000' and variant == 'control'")
    rows = events.drop_duplicates("event_id").merge(control).sort_values(["user_id", "occurred_at"])
    rows["revenue"] = rows.value.where(rows.event_name == "purchase", 0)
    until_next = -rows.groupby("user_id").occurred_at.diff(-1)
    rows["ends_session"] = ~(until_next < pd.Timedelta(minutes=30))
    during = rows.query("occurred_at >= assigned_at").groupby("user_id")

    for query, column in [(0, "revenue"), (sessions_query, "ends_session")]:
        totals = during[column].sum()
        _, users, total, _, squares, *_ = min(queries[query])
        assert (users, total, squares) == approx((len(control), totals.sum(), np.sum(totals**2)))
