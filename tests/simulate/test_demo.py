import pandas as pd
import pyarrow.parquet
import pytest
from pytest import approx
from scipy import stats

from tests import reference
from tests.simulate.raw import Raw, click_through_lift, lift
from twyman.simulate import Traffic
from twyman.simulate.demo import write_demo, write_sample


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    return folder


@pytest.fixture(scope="module")
def demo(folder):
    return Traffic(*(pyarrow.parquet.read_table(folder / f"{n}.parquet") for n in Traffic._fields))


def test_the_same_bytes_every_time(folder, tmp_path):
    write_demo(tmp_path)
    for name in ("events.parquet", "assignments.parquet"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()


def test_six_experiments_on_separate_users(demo):
    assignments = demo.assignments.to_pandas()
    splits = pd.crosstab(assignments.variant, assignments.experiment_id)
    even = ["confusing_button", "faster_pages", "lossy_beacons", "new_tab"]
    assert set(splits) == {*even, "new_search", "team_carts"}
    assert stats.chisquare(splits[even]).pvalue.min() > 0.05
    assert assignments.user_id.is_unique
    assert len(demo.events) == approx(180_000, rel=0.05)


def test_one_is_a_ramp_and_one_is_by_account(demo):
    assignments = demo.assignments.to_pandas()
    ramp = assignments.query("experiment_id == 'new_search'")
    phases = pd.cut(ramp.assigned_at.dt.day, [1, 5, 8, 15])
    shares = (ramp.variant == "treatment").groupby(phases, observed=True).mean()
    assert list(shares) == approx([0.1, 0.25, 0.5], abs=0.05)
    accounts = assignments.groupby("account_id").variant
    assert accounts.ngroups == approx(120, abs=2) and set(accounts.nunique()) == {1}


def test_each_experiment_shows_its_story(demo):
    faster, tabs, lossy, confusing = (
        Raw(demo, name) for name in ("faster_pages", "new_tab", "lossy_beacons", "confusing_button")
    )
    assert faster.load_time_lift() == approx(-0.08, abs=0.01)
    assert lift(tabs.users, "page_view") == approx(-0.09, abs=0.01)
    assert tabs.load_time_lift() == approx(0.08, abs=0.01)
    assert list(lossy.sequence_loss() > 0) == [False, True]
    days = confusing.events.days_exposed
    assert click_through_lift(confusing.count(confusing.events[days < 3])) > 0.5
    assert click_through_lift(confusing.count(confusing.events[days > 7])) < 0.1


def test_the_sample_has_a_significant_gain(tmp_path):
    write_sample(tmp_path)
    events, assignments = (pd.read_csv(tmp_path / f"{name}.csv") for name in Traffic._fields)
    users = reference.Reference(events, assignments).totals(
        reference.Experiment("faster_pages", "2026-03-02", 14),
        reference.Metric("sessions", lambda sessions: sessions.is_successful),
    )
    success = reference.double_average(*reference.arms(users))
    assert success.effect > 0 and success.p_value < 0.001
    assert len(events) == approx(25_000, rel=0.1)
