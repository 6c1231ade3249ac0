"""Every plain estimate against the row-level reference, at the end and in mid-experiment."""

import numpy as np
import pandas as pd
import pytest

from tests import reference as ref
from tests.pipeline import shop
from tests.pipeline.shop import EXPERIMENTS, as_rows, assert_plain, assert_quantile, named
from tests.pipeline.test_metric_kinds import NAMES as KIND_NAMES
from twyman.definitions.document import library

PAIR = EXPERIMENTS["pair"]
COMPARISONS = [(design, v) for design in EXPERIMENTS.values() for v in design.variants[1:]]


@pytest.fixture(scope="module", params=["2026-03-21", "2026-03-09T13:20"])
def run(request, tmp_path_factory):
    return shop.run_shop(tmp_path_factory.mktemp("shop"), shop.simulate_sources(), request.param)


@pytest.fixture(scope="module")
def project(run):
    return run[0]


@pytest.fixture(scope="module")
def reference(run):
    return run[1]


@pytest.fixture(scope="module")
def result(project):
    keys = ["experiment_id", "metric", "aggregation", "variant", "segment", "segment_value"]
    rows = project.rows("experiment_results").set_index(keys).sort_index()
    assert rows.index.is_unique

    def find(design, metric, aggregation, variant="treatment", segment="all", value="all"):
        return rows.loc[design.experiment_id, metric, aggregation, variant, segment, value]

    return find


def assert_same_rows(found, expected, columns):
    def ordered(frame):
        frame = frame[columns].astype({"user_id": str})
        for name in frame.select_dtypes("datetime"):
            frame[name] = frame[name].astype("datetime64[us]")
        return frame.sort_values(columns, ignore_index=True)

    pd.testing.assert_frame_equal(ordered(found), ordered(expected), check_dtype=False)


def test_every_library_metric_is_compared():
    assert set(library()) <= {*shop.TOTALS, *shop.AVERAGES, *shop.ROW_QUANTILES, *KIND_NAMES}


def test_observations(project, reference):
    frames = project.rows("observations"), reference.observations.astype({"event_name": str})
    starts = [f.assign(start=f.groupby("session_id").occurred_at.transform("min")) for f in frames]
    columns = ["user_id", "occurred_at", "event_name", "value", "is_successful_click", "start"]
    assert_same_rows(*starts, columns)


def test_page_views(project, reference):
    columns = ["user_id", "occurred_at", "load_time_ms", "clicks", "revenue"]
    assert_same_rows(project.rows("page_views"), reference.page_views, columns)


def test_sessions(project, reference):
    expected = reference.sessions.copy()
    expected["seconds_to_success"] = expected.seconds_to_success.clip(upper=60)
    columns = [name for name in ref.Session._fields if name not in ("session_id", "counts_at")]
    assert_same_rows(project.rows("sessions"), expected, columns)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_user_metrics(project, reference, name):
    design = EXPERIMENTS[name]
    expected = reference.exposures(design)[["variant", "exposed_at"]].astype({"variant": str})
    for metric, (rule, total) in shop.TOTALS.items():
        expected[metric] = reference.totals(design, rule)[total]
    for metric, rule in shop.AVERAGES.items():
        users = reference.totals(design, rule)
        expected[metric] = users.total / users["values"]
    found = project.rows("user_metrics", experiment_id=name)
    assert_same_rows(found, expected.reset_index(), ["user_id", *expected.columns])


@pytest.mark.parametrize("metric", shop.TOTALS)
def test_sums_counts_and_proportions(result, reference, metric):
    rule, total = shop.TOTALS[metric]
    for design, variant in COMPARISONS:
        arms = ref.arms(reference.totals(design, rule), total, variant=variant)
        row, expected = result(design, metric, "user", variant), ref.welch(*arms)
        assert_plain(row, expected)
        assert row.plain_p_value == pytest.approx(expected.p_value)
        assert [row.control_users, row.variant_users] == [len(arm) for arm in arms]


@pytest.mark.parametrize("metric", shop.AVERAGES)
def test_single_and_double_averages(result, reference, metric):
    for design, variant in COMPARISONS:
        arms = ref.arms(reference.totals(design, shop.AVERAGES[metric]), variant=variant)
        single, double = (result(design, metric, how, variant) for how in ("single", "double"))
        has_one_row = max(arm["values"].max() for arm in arms) == 1
        assert_plain(single, (ref.double_average if has_one_row else ref.ratio)(*arms))
        assert_plain(double, ref.double_average(*arms))
        assert [double.control_users, double.variant_users] == [
            (arm["values"] > 0).sum() for arm in arms
        ]


def test_ratios(result, reference):
    for design, variant in COMPARISONS:
        orders = reference.totals(design, shop.REVENUE)
        expected = ref.ratio(*ref.arms(orders, variant=variant), "total", "rows")
        assert_plain(result(design, "order_value", "single", variant), expected)
        pages = reference.totals(design, ref.Metric("page_views"))
        pages["calls"] = 100 * reference.totals(design, ref.Metric("calls")).total
        expected = ref.ratio(*ref.arms(pages, variant=variant), "calls", "rows")
        assert_plain(result(design, "calls_per_100_pages", "single", variant), expected)


@pytest.mark.parametrize("metric", shop.ROW_QUANTILES)
def test_quantiles_of_rows(result, reference, metric):
    rule, p = shop.ROW_QUANTILES[metric]
    for design, variant in COMPARISONS:
        row = result(design, metric, "user" if rule.of == "assignments" else "single", variant)
        assert_quantile(
            row, reference.users(design, rule), reference.rows(design, rule), p, variant
        )


def test_quantiles_of_users(result, reference):
    for design, variant in COMPARISONS:
        users = reference.totals(design, shop.LOAD_TIME)
        row = result(design, "pages_p50", "user", variant)
        assert_quantile(row, users, as_rows(users, users["rows"]), 0.5, variant)
        seconds = as_rows(users, users.total / users["values"] / 1000)
        row = result(design, "own_load_p75", "user", variant)
        assert_quantile(row, users, seconds, 0.75, variant)


def test_funnel_steps_against_everyone_and_the_step_before(result, reference):
    for design, variant in COMPARISONS:
        users = reference.funnel(design, ref.Metric("observations"), shop.FUNNEL)
        for step, before in zip(shop.FUNNEL, [None, *shop.FUNNEL], strict=False):
            overall = ref.welch(*ref.arms(users, step, variant=variant))
            assert_plain(result(design, f"checkout.{step}", "user", variant), overall)
            if before:
                onward = ref.ratio(*ref.arms(users, variant=variant), step, before)
                assert_plain(result(design, f"checkout.{step}", "single", variant), onward)
        assert_plain(result(design, "checkout", "user", variant), overall)


def test_followed_by(result, reference):
    carts = reference.observations[named("add_to_cart")(reference.observations)]
    carts, latest = carts.dropna(subset="page_url"), reference.as_of - pd.Timedelta(minutes=1)
    rule = ref.Metric(
        "observations",
        lambda rows: ref.is_followed(rows, carts, minutes=1, same=["page_url"]),
        lambda rows: named("click")(rows) & (rows.occurred_at < latest),
    )
    for design, variant in COMPARISONS:
        arms = ref.arms(reference.totals(design, rule), variant=variant)
        assert_plain(result(design, "click_to_cart", "single", variant), ref.ratio(*arms))
        assert_plain(result(design, "click_to_cart", "double", variant), ref.double_average(*arms))


def test_caps(result, reference):
    def capped(values, p):
        return values.clip(upper=ref.quantile(values[values > 0], p))

    for design, variant in COMPARISONS:
        clicks, orders, loads = (
            reference.totals(design, rule) for rule in (shop.CLICKS, shop.REVENUE, shop.LOAD_TIME)
        )
        clicks["y"], orders["y"] = capped(clicks.total, 0.9), orders.total.clip(upper=40)
        for metric, users in (("capped_clicks", clicks), ("capped_revenue", orders)):
            expected = ref.welch(*ref.arms(users, "y", variant=variant))
            assert_plain(result(design, metric, "user", variant), expected)
        uncapped = result(design, "capped_clicks", "user", variant).uncapped_effect
        assert uncapped == pytest.approx(result(design, "clicks_per_user", "user", variant).effect)

        orders["y"] = capped(orders.total, 0.8)
        orders["d"] = orders["rows"] * (orders.y / orders.total).fillna(1)
        expected = ref.ratio(*ref.arms(orders, variant=variant), "y", "d")
        assert_plain(result(design, "capped_order_value", "single", variant), expected)

        loads["total"] = (capped(loads.total / loads["values"], 0.95) * loads["values"]).fillna(0)
        arms = ref.arms(loads, variant=variant)
        assert_plain(result(design, "capped_load", "single", variant), ref.ratio(*arms))
        assert_plain(result(design, "capped_load", "double", variant), ref.double_average(*arms))


def test_a_triggered_effect_is_diluted_to_everyone_assigned(result, reference):
    design = EXPERIMENTS["triggered"]
    assigned = reference.exposures(ref.Experiment("triggered", design.start, design.days))
    share = len(reference.exposures(design)) / len(assigned)
    row = result(design, "clicks_per_user", "user")
    assert 0.2 < share < 0.9
    diluted = row.diluted_effect, row.diluted_low, row.diluted_high
    assert diluted == pytest.approx(share * np.array([row.effect, row.ci_low, row.ci_high]))


@pytest.mark.parametrize("segment", ["platform", "platform x tenure", "history", "clicking"])
def test_segments(project, result, reference, segment):
    clicks = reference.totals(PAIR, shop.AVERAGES["click_through_rate"])
    earlier = reference.totals(PAIR, ref.Metric("page_views"), "pre")["rows"]
    rate, platform = clicks.total / clicks["values"], clicks.platform.astype(str)
    groups = ["under 1", "1 to under 10", "10 or more"]
    labels = {
        "platform": platform,
        "platform x tenure": platform + " x " + clicks.tenure.astype(str),
        "history": pd.cut(earlier, [-1, 1, 10, np.inf], right=False, labels=groups),
        "clicking": rate.map(lambda r: "under 0.3" if r < 0.3 else "0.3 or more").mask(
            rate.isna(), "(missing)"
        ),
    }[segment]
    found = project.rows("experiment_results", experiment_id="pair", segment=segment)
    assert set(found.segment_value) == set(labels)

    windowed = reference.totals(PAIR, shop.TOTALS["conversion_48h"][0])
    loads = reference.rows(PAIR, shop.LOAD_TIME)
    for value in set(labels) - {"(missing)"}:
        users, at = clicks[labels == value], ("treatment", segment, value)
        expected = ref.ratio(*ref.arms(users))
        assert_plain(result(PAIR, "click_through_rate", "single", *at), expected)
        expected = ref.welch(*ref.arms(windowed[windowed.index.isin(users.index)], "any"))
        assert_plain(result(PAIR, "conversion_48h", "user", *at), expected)
        rows = loads[loads.user_id.isin(users.index)]
        assert_quantile(result(PAIR, "load_time_p75", "single", *at), users, rows, 0.75)


def test_the_quantile_curve(project, reference):
    users, rows = reference.totals(PAIR, shop.LOAD_TIME), reference.rows(PAIR, shop.LOAD_TIME)
    for metric, values in (("load_time_p75", rows), ("pages_p50", as_rows(users, users["rows"]))):
        curve = project.rows("experiment_quantiles", experiment_id="pair", metric=metric)
        assert {0.05, 0.5, 0.9, 0.95} <= set(curve.p)
        for row in curve.itertuples():
            exact = shop.exact_quantile(users, values, row.p)
            assert row.plain_effect == pytest.approx(exact.effect, abs=0.25 * exact.std_error)
            assert row.plain_std_error == pytest.approx(exact.std_error, rel=0.15)


def summed(users, rows):
    y = rows.groupby("user_id").y
    totals = pd.DataFrame({"total": y.sum(), "values": y.count()})
    return users.assign(**totals.reindex(users.index, fill_value=0))


DAILY = {
    ("clicks_per_user", "user"): (shop.CLICKS, lambda u: ref.welch(*ref.arms(u, "total"))),
    ("sessions_per_user", "user"): (
        ref.Metric("sessions"),
        lambda u: ref.welch(*ref.arms(u, "total")),
    ),
    ("conversion_48h", "user"): (
        shop.TOTALS["conversion_48h"][0],
        lambda u: ref.welch(*ref.arms(u.assign(y=u.total.clip(upper=1)), "y")),
    ),
    ("order_value", "single"): (shop.REVENUE, lambda u: ref.ratio(*ref.arms(u))),
    ("click_through_rate", "double"): (
        shop.AVERAGES["click_through_rate"],
        lambda u: ref.double_average(*ref.arms(u)),
    ),
}


def with_days(reference, rule):
    users, rows = reference.users(PAIR, rule), reference.rows(PAIR, rule)
    counted_at = rows.started_at if rule.of == "sessions" else rows.occurred_at
    counted_at = counted_at.clip(lower=rows.user_id.map(users.exposed_at))
    return users.assign(day=users.exposed_at.dt.floor("D")), rows.assign(
        day=counted_at.dt.floor("D")
    )


def assert_values(row, expected):
    assert (row.control_value, row.variant_value, row.effect) == pytest.approx(expected[:3])


@pytest.mark.parametrize(("metric", "aggregation"), DAILY)
def test_daily_estimates_are_cumulative(project, reference, metric, aggregation):
    rule, estimate = DAILY[metric, aggregation]
    users, rows = with_days(reference, rule)
    keys = {"experiment_id": "pair", "metric": metric, "aggregation": aggregation}
    daily = project.rows("experiment_daily", **keys).sort_values("day")
    last = min(reference.as_of, PAIR.ends_at + pd.Timedelta(hours=48)) - pd.Timedelta(seconds=1)
    assert list(daily.day) == list(pd.date_range(PAIR.starts_at, last))
    for row in daily[1:].itertuples():
        expected = estimate(summed(users[users.day <= row.day], rows[rows.day <= row.day]))
        assert_values(row, expected)
        assert row.std_error == pytest.approx(expected.std_error)
        assert row.sequential_low < row.ci_low < row.ci_high < row.sequential_high


def test_daily_quantiles(project, reference):
    users, rows = with_days(reference, shop.LOAD_TIME)
    daily = project.rows("experiment_daily", experiment_id="pair", status="ok")
    assert daily.groupby("metric").size()[["load_time_p75", "pages_p50"]].min() >= 7
    for row in daily[daily.metric.isin(["load_time_p75", "pages_p50"])].itertuples():
        so_far, seen = users[users.day <= row.day], rows[rows.day <= row.day]
        if row.metric == "pages_p50":
            seen = as_rows(so_far, seen.groupby("user_id").size().reindex(so_far.index).fillna(0))
        exact = shop.exact_quantile(so_far, seen, 0.5 if row.metric == "pages_p50" else 0.75)
        assert row.effect == pytest.approx(exact.effect, abs=0.2 * exact.std_error)
        assert 0.8 * exact.std_error <= row.std_error <= 2 * exact.std_error


@pytest.mark.parametrize(("metric", "aggregation"), DAILY)
def test_days_since_exposure(project, reference, metric, aggregation):
    rule, estimate = DAILY[metric, aggregation]
    users, rows = with_days(reference, rule)
    offsets = (rows.day - rows.user_id.map(users.day)).dt.days
    keys = {"experiment_id": "pair", "metric": metric, "aggregation": aggregation}
    found = project.rows("experiment_days_since_exposure", **keys)
    assert {0, 1} <= set(found.days_since_exposure)
    for row in found.itertuples():
        day = users.day + pd.Timedelta(days=row.days_since_exposure)
        reached = users[day < min(reference.as_of, PAIR.ends_at)]
        assert_values(row, estimate(summed(reached, rows[offsets == row.days_since_exposure])))
        assert row.control_users + row.variant_users == len(reached)


def test_every_row_is_accounted_for(project):
    inputs = project.rows("experiment_inputs")
    read = {name: len(rows) for name, rows in shop.simulate_sources().items()}
    assert inputs.groupby("source_name").row_count.sum().to_dict() == read
    used = inputs[(inputs.source_name == "events") & (inputs.outcome == "used")]
    assert used.row_count.item() == len(project.rows("observations"))
