"""Each story's truth, on the raw tables. Tolerances are about three standard errors."""

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tests.simulate.raw import START, Raw, click_through_lift, lift
from twyman.simulate import Shop, simulate_story

# With no pre-period and few repeat visits, an event buys the most precision.
BRIEF = Shop(pre_period_days=0, visits_per_day=0.02, activity_spread=0.2)
REGULARS = Shop(pre_period_days=0, visits_per_day=0.5, activity_spread=0.2)


def story(name, users=12_000, shop=BRIEF, **options):
    return Raw(simulate_story(name, users, shop=shop, **options))


def test_faster_pages_are_faster_and_clicked_more():
    raw = story("faster_pages", size=0.2)
    assert raw.load_time_lift() == approx(-0.2, abs=0.05)
    assert click_through_lift(raw.users) == approx(0.4, abs=0.06)


def test_new_tabs_only_remove_fast_reloads():
    def treated_views(size):
        traffic = simulate_story("new_tab", 20_000, shop=BRIEF, size=size)
        views = Raw(traffic).events.query("variant == 'treatment' and event_name == 'page_view'")
        return views.sort_values(["stream_id", "sequence_number"])

    # One seed gives the same users with and without the change.
    without, with_tabs = treated_views(0), treated_views(1)
    is_reload = without.page_url == without.groupby("stream_id").page_url.shift()

    assert len(with_tabs) / len(without) - 1 == approx(-0.09, abs=0.005)
    assert len(with_tabs) == approx((~is_reload).sum(), abs=5)
    p75 = with_tabs.load_time_ms.quantile(0.75)
    assert p75 / without.load_time_ms.quantile(0.75) - 1 == approx(0.08, abs=0.025)
    assert p75 == approx(without.load_time_ms[~is_reload].quantile(0.75), rel=0.025)


@pytest.mark.parametrize("size", [0.3, -0.3])
def test_sessions_change_after_the_first(size):
    users = story("more_sessions", 2500, REGULARS, size=size).users
    assert lift(users.assign(returns=users.visits - 1), "returns") == approx(size, abs=0.08)
    assert lift(users, "page_view", per="visits") == approx(0, abs=0.035)


def test_load_time_doubles_with_a_tenth_more_pages():
    raw = story("slower_with_more_pages")
    assert raw.load_time_lift() == approx(1, abs=0.13)
    assert lift(raw.users, "page_view") == approx(0.1, abs=0.04)


def test_auto_refresh_lowers_click_through_without_losing_a_click():
    users = story("auto_refresh").users
    assert lift(users, "page_view") == approx(0.3 * 0.91, abs=0.045)
    assert lift(users, "click") == approx(0, abs=0.055)
    assert click_through_lift(users) == approx(1 / 1.273 - 1, abs=0.035)


def test_a_bad_ranker_raises_queries_per_session_and_not_sessions():
    users = story("bad_ranker").users
    assert lift(users, "search", per="visits") == approx(0.3, abs=0.08)
    assert lift(users, "visits") == approx(0, abs=0.02)


def test_lost_clicks_leave_sequence_gaps_in_one_variant():
    raw = story("lost_clicks")
    assert lift(raw.users, "click") == approx(-0.2, abs=0.05)
    assert raw.sequence_loss()["control"] == 0
    assert raw.sequence_loss()["treatment"] > 0.04


def test_lost_page_views_leave_orphans():
    events = story("lost_page_views", 5000).events
    is_view = events.event_name == "page_view"
    is_orphan = ~events[~is_view].page_view_id.isin(set(events[is_view].page_view_id))
    orphans = is_orphan.groupby(events.variant).mean()
    assert orphans["control"] == 0
    assert orphans["treatment"] == approx(0.1, abs=0.02)


def test_the_server_confirms_purchases_that_the_client_lost():
    events = story("lost_purchases").events
    client = events[events.event_name == "purchase"]
    server = events[events.event_name == "purchase_confirmed"]
    unmatched = (~server.order_id.isin(client.order_id)).groupby(server.variant).mean()
    assert unmatched["control"] == 0
    assert unmatched["treatment"] == approx(0.3, abs=0.05)
    assert set(client.order_id) < set(server.order_id)
    assert server.order_id.is_unique and server.sequence_number.isna().all()


def test_equal_loss_is_the_same_in_both_variants():
    assert list(story("equal_loss", 5000).sequence_loss()) == approx([0.1, 0.1], abs=0.01)


def test_one_day_collapses_without_gaps():
    raw = story("collapsed_day", 5000)
    volume = (raw.events.occurred_at - START).dt.days.value_counts()
    assert volume[5] / volume.drop(5).median() == approx(0.1, abs=0.05)
    assert volume.drop(5).min() > 0.7 * volume.median()
    assert raw.sequence_loss().max() == 0


def test_lost_assignments_skew_the_split():
    split = story("lost_assignments").exposures.variant.value_counts()
    assert split["treatment"] / split["control"] == approx(0.8, abs=0.05)


def test_assignments_are_lost_on_one_day_alone():
    exposures = story("lost_assignments_one_day").exposures
    daily = pd.crosstab((exposures.assigned_at - START).dt.days, exposures.variant)
    assert daily.treatment[5] / daily.control[5] == approx(0.2, abs=0.07)
    assert daily.treatment.drop(5).sum() / daily.control.drop(5).sum() == approx(1, abs=0.06)


def test_only_one_platform_moves():
    lifts = story("one_platform").users.groupby("platform").apply(click_through_lift)
    assert lifts["mobile"] == approx(0.4, abs=0.09)
    assert lifts["desktop"] == approx(0, abs=0.045)


def test_both_segments_improve_and_the_total_does_not():
    users = story("segment_shift", 20_000).users
    assert users.groupby("platform").apply(click_through_lift).min() > 0.04
    assert click_through_lift(users) == approx(0, abs=0.035)
    on_desktop = users.assign(on_desktop=users.platform == "desktop")
    assert lift(on_desktop, "on_desktop") == approx(-0.4, abs=0.04)


def test_a_few_bots_have_hundreds_of_visits():
    users = story("bots", 2000).users
    assert list(users[users.visits > 400].variant) == ["treatment"] * 3
    assert users.visits.nlargest(4).min() < 10


def test_confused_clicks_fade():
    raw = story("fading_clicks", 3000, REGULARS)
    days = raw.events.days_exposed
    assert click_through_lift(raw.count(raw.events[days < 0.1])) == approx(0.8, abs=0.16)
    assert click_through_lift(raw.count(raw.events[days > 8])) == approx(0, abs=0.08)


def test_carts_rise_and_purchases_do_not():
    users = story("carts_not_purchases", 20_000).users
    assert lift(users, "add_to_cart") == approx(0.4, abs=0.11)
    assert lift(users, "purchase") == approx(0, abs=0.12)


def test_a_huge_lift():
    users = story("huge_lift").users
    assert lift(users, "click") == approx(0.6, abs=0.09)
    assert lift(users, "purchase") == approx(0.6, abs=0.23)


def test_the_variants_differed_before_exposure():
    raw = story("pre_period_bias", 4000, Shop())
    assert click_through_lift(raw.count(raw.before)) == approx(0.4, abs=0.1)


def test_some_users_are_in_both_variants():
    rows = story("two_variants", 5000).assignments
    assert (rows.groupby("user_id").variant.nunique() == 2).mean() == approx(0.05, abs=0.01)
    assert rows.assigned_at.max() < START + pd.Timedelta(days=14)


def test_the_effect_needs_the_neighbouring_treatment():
    raw = story("interaction")
    neighbour = raw.assignments.query("experiment_id == 'interaction_neighbour'")
    theirs = neighbour.set_index("user_id").variant.rename("theirs")
    lifts = raw.users.groupby(theirs).apply(click_through_lift)
    assert lifts["treatment"] == approx(0.4, abs=0.08)
    assert lifts["control"] == approx(0, abs=0.06)
    assert stats.chi2_contingency(pd.crosstab(raw.users.variant, theirs)).pvalue > 0.001


def test_no_effect_gives_uniform_p_values():
    def p_value(seed):
        events, assignments = simulate_story("no_effect", 300, seed=seed)
        counts = events["user_id"].to_pandas().value_counts()[assignments["user_id"].to_pylist()]
        is_control = assignments["variant"].to_numpy() == "control"
        return stats.ttest_ind(counts[is_control], counts[~is_control]).pvalue

    assert stats.kstest([p_value(seed) for seed in range(50)], "uniform").pvalue > 0.01
