import pandas as pd
import pyarrow.parquet
import pytest
from pytest import approx
from scipy import stats

from tests.simulate.raw import START, Raw, lift, relative
from twyman.simulate import Experiment, Shop, Treatment, concatenate, simulate_shop, simulate_story

DAY = pd.Timedelta(days=1)


@pytest.fixture(scope="module")
def traffic():
    return simulate_shop(4000)


@pytest.fixture(scope="module")
def raw(traffic):
    return Raw(traffic)


def test_a_seed_fixes_the_traffic():
    assert simulate_shop(50, seed=1) == simulate_shop(50, seed=1)
    assert simulate_shop(50, seed=1) != simulate_shop(50, seed=2)


def test_everyone_is_assigned_at_their_first_visit(raw):
    assert len(raw.assignments) == len(raw.exposures) == 4000
    assert (raw.events.groupby("user_id").days_exposed.min() == 0).sum() == 4000
    assert raw.events.occurred_at.between(START, START + 14 * DAY, "left").all()
    assert raw.before.occurred_at.min() >= START - 14 * DAY
    assert raw.before.groupby("stream_id").occurred_at.min().max() < START


def test_a_fifth_of_users_are_new_and_have_no_past(raw):
    assert (raw.exposures.tenure == "new").mean() == approx(0.2, abs=0.02)
    assert set(raw.before.tenure) == {"returning"}


def test_the_pre_period_predicts(raw):
    def per_user(events):
        counts = raw.count(events).query("tenure == 'returning'")
        speed = events.groupby("user_id").load_time_ms.median()
        return counts.assign(rate=counts.click / counts.page_view, speed=speed)

    columns = ["visits", "rate", "purchase", "speed"]
    correlation = per_user(raw.before)[columns].corrwith(per_user(raw.events)[columns])
    assert (correlation > [0.3, 0.1, 0.1, 0.5]).all()


def test_duplicates_differ_only_in_arrival(traffic):
    events = traffic.events.to_pandas()
    repeated = events.event_id.duplicated()
    assert repeated.mean() == approx(0.004, abs=0.001)
    assert repeated.equals(events.drop(columns="received_at").duplicated())
    assert events.received_at.is_monotonic_increasing
    assert (events.received_at >= events.occurred_at).all()


def test_streams_are_numbered_in_time_order_without_gaps(raw):
    events = pd.concat([raw.before, raw.events]).sort_values("occurred_at")
    assert (events.sequence_number == events.groupby("stream_id").cumcount() + 1).all()


def test_measurements_stand_on_their_own_events(raw):
    assert raw.events.value.notna().equals(raw.events.event_name == "purchase")
    assert raw.events.load_time_ms.notna().equals(raw.events.event_name == "page_view")


def test_variants_take_their_weights_and_their_own_treatments():
    treatments = {"treatment": Treatment(spend=3), "other": Treatment(quick_returns=0)}
    weights = {"control": 2, "treatment": 1, "other": 1}
    raw = Raw(simulate_shop(5000, [Experiment("x", treatments, weights)], shop=Shop(days=7)))
    assert stats.chisquare(raw.exposures.variant.value_counts(), [2500, 1250, 1250]).pvalue > 0.001
    assert relative(raw.events.groupby("variant").value.median()) == approx(2, abs=0.7)
    assert relative(raw.before.groupby("variant").value.median()) == approx(0, abs=0.25)
    views = raw.users.groupby("variant")[["page_view", "visits"]].sum()
    assert views.page_view["other"] / views.visits["other"] == approx(3, abs=0.1)
    assert lift(raw.users, "page_view", per="visits") == approx(0, abs=0.05)


def test_a_short_experiment_takes_its_share_and_then_stops():
    treatments = {"treatment": Treatment(load_time=10)}
    experiment = Experiment("x", treatments, share=0.5, start_day=3, days=4)
    raw = Raw(simulate_shop(1000, [experiment], shop=Shop(visits_per_day=1, new_users=0)))
    assert raw.exposures.assigned_at.between(START + 3 * DAY, START + 7 * DAY, "left").all()
    assert len(raw.exposures) == approx(470, abs=50)
    is_over = raw.events.occurred_at > START + 7 * DAY
    assert raw.load_time_lift(events=raw.events[~is_over]) > 6
    assert raw.load_time_lift(events=raw.events[is_over]) == approx(0, abs=0.35)


def test_prefixed_populations_are_independent_and_share_no_id():
    parts = [simulate_story(name, 100) for name in ("no_effect", "lost_purchases")]
    joined = concatenate(parts)
    assert joined.events["order_id"].null_count < len(joined.events)
    assert parts[0].assignments["assigned_at"] != parts[1].assignments["assigned_at"]
    for column in ("event_id", "user_id", "page_view_id", "stream_id"):
        distinct = [len(t.events[column].drop_null().unique()) for t in (joined, *parts)]
        assert distinct[0] == sum(distinct[1:])


def test_files_hold_the_tables_and_nothing_is_left_beside_them(tmp_path):
    traffic = simulate_shop(50)
    traffic.write(tmp_path)
    traffic.write(tmp_path, "csv")
    assert pyarrow.parquet.read_table(tmp_path / "events.parquet") == traffic.events
    from_csv = pd.read_csv(tmp_path / "assignments.csv", parse_dates=["assigned_at"])
    assert from_csv.to_dict("records") == traffic.assignments.to_pylist()
    assert len(list(tmp_path.iterdir())) == 4


def test_misspelt_names_are_errors():
    with pytest.raises(ValueError, match="treatmnet"):
        Experiment("x", {"treatmnet": Treatment()})
    with pytest.raises(ValueError, match="clicks"):
        simulate_shop(10, [Experiment("x", {"treatment": Treatment(lost_events={"clicks": 1})})])
