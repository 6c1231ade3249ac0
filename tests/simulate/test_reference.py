"""The reference judges the pipeline, so it is itself checked on the edge of each rule."""

import numpy as np
import pandas as pd
from pytest import approx

from tests.reference import Experiment, Metric, Reference, double_average, quantile, ratio, welch

EXPERIMENT = Experiment("x", "2026-03-02", 2, variants=("A", "B"))
CLICKS = Metric("page_views", lambda views: views.clicks)


def at(time):
    return pd.Timestamp(f"2026-03-{time}")


def events(*rows, extra=()):
    frame = pd.DataFrame(rows, columns=["occurred_at", "event_name", *extra])
    return frame.assign(user_id="u", occurred_at=frame.occurred_at.map(at))


def assignments(*rows):
    frame = pd.DataFrame(rows, columns=["user_id", "variant", "assigned_at"])
    return frame.assign(experiment_id="x", assigned_at=frame.assigned_at.map(at))


def test_the_earliest_delivery_counts():
    log = events(
        ("02 10:00", "purchase", "e1", at("02 12:00"), 99),
        ("02 10:00", "purchase", "e1", at("02 11:00"), 10),
        ("02 10:00", "purchase", None, at("02 11:00"), 1),
        ("02 10:00", "purchase", None, at("02 11:00"), 1),
        extra=["event_id", "received_at", "value"],
    )
    assert Reference(log).observations.value.sum() == 12


def test_thirty_minutes_end_a_session_and_midnight_does_not():
    log = events(*((time, "page_view") for time in ("02 23:45", "03 00:14:59", "03 00:44:59")))
    assert list(Reference(log).sessions.page_views) == [2, 1]


def test_clicks_and_revenue_find_their_page_view():
    log = events(
        ("02 10:00", "page_view", "p1", None),
        ("02 10:01", "click", None, None),  # the latest view, on a tie
        ("02 10:01", "page_view", "p2", None),
        ("02 10:02", "purchase", "p1", 7),
        ("02 10:03", "purchase", None, 5),
        ("02 10:04", "click", "never_arrived", None),
        ("03 10:00", "click", None, None),  # no view in this session
        ("03 10:01", "click", "p1", None),
        extra=["page_view_id", "value"],
    )
    views = Reference(log).page_views
    assert list(views.clicks) == [1, 1] and list(views.revenue) == [7, 5]


def test_only_a_quick_return_fails_a_click():
    log = events(
        ("02 10:00:00", "click", "/a"),
        ("02 10:00:00", "page_view", "/a"),  # not strictly later
        ("02 10:00:30", "page_view", "/a"),  # not under 30 seconds
        ("02 11:00:00", "click", "/a"),
        ("02 11:00:05", "page_view", "/b"),
        ("02 12:00:00", "click", "/a"),
        ("02 12:00:05", "page_view", "/b"),
        ("02 12:00:29", "page_view", "/a"),
        extra=["page_url"],
    )
    assert list(Reference(log).sessions.is_successful) == [True, True, False]
    without_urls = Reference(log.drop(columns="page_url"))
    assert list(without_urls.sessions.is_successful) == [True, False, False]


def test_exposures():
    rows = assignments(
        ("twice", "A", "02 10:00"),
        ("twice", "A", "02 09:00"),
        ("both", "A", "02 10:00"),
        ("both", "B", "03 10:00"),
        ("early", "A", "01 09:00"),
        ("early", "B", "01 10:00"),
        ("moved", "A", "01 10:00"),
        ("moved", "B", "03 10:00"),
        ("unknown", "C", "02 10:00"),
        ("late", "A", "04 00:00"),
    )
    exposures = Reference(assignments=rows).exposures(EXPERIMENT)
    assert list(exposures[["variant", "exposed_at"]].itertuples(name=None)) == [
        ("both", "A", at("02 10:00")),
        ("moved", "B", at("03 10:00")),
        ("twice", "A", at("02 09:00")),
    ]


def test_windows_and_as_of():
    times = ("03 09:59", "03 10:00", "03 23:59", "04 00:00", "04 10:00", "04 10:01")
    log = events(*((time, "page_view") for time in times))
    rows = assignments(("u", "A", "03 10:00"), ("idle", "B", "02 00:00"))

    def counts(metric, as_of="20 00:00"):
        return Reference(log, rows, as_of=at(as_of)).totals(EXPERIMENT, metric)["rows"].to_dict()

    assert counts(Metric("observations")) == {"idle": 0, "u": 2}
    assert counts(Metric("observations"), as_of="03 23:59") == {"idle": 0, "u": 1}
    assert counts(Metric("sessions")) == {"idle": 0, "u": 2}
    assert counts(Metric("observations", window_hours=24)) == {"idle": 0, "u": 4}
    assert counts(Metric("observations", window_hours=24), as_of="04 10:00") == {"idle": 0}


def test_the_pre_period_holds_nothing_that_treatment_could_touch():
    log = events(
        ("02 08:00", "page_view"),
        ("02 09:50", "page_view"),
        ("02 09:55", "click"),
        ("02 10:00", "click"),
    )
    reference = Reference(log, assignments(("u", "A", "02 10:00")))
    assert list(reference.rows(EXPERIMENT, CLICKS, "pre").y) == [0]
    assert list(reference.rows(EXPERIMENT, Metric("sessions"), "pre").ended_at) == [at("02 08:00")]
    assert reference.rows(EXPERIMENT, CLICKS).empty


def test_plain_estimates():
    assert welch([1, 2, 3], [2, 4, 6]) == approx((2, 4, 2, np.sqrt(5 / 3), 0.220881), abs=1e-6)
    assert quantile([4, 1, None, 3, 2], 0.5) == 2

    rng = np.random.default_rng(0)
    pages = rng.poisson(3, 2000)
    users = pd.DataFrame({"total": rng.binomial(pages, rng.beta(1, 3, 2000)), "values": pages})
    left_out = (users.total.sum() - users.total) / (pages.sum() - pages)
    jackknife = 1999 * np.var(left_out)
    assert ratio(users, users).std_error ** 2 == approx(2 * jackknife, rel=0.005)
    own_means = users.total[pages > 0] / pages[pages > 0]
    assert double_average(users, users).control_value == approx(own_means.mean())
