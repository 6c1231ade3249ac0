"""Ordinary data on which a plainer rule decides wrongly. Each has its own users and experiment."""

from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.harness import Project, experiment

START = pd.Timestamp("2026-03-02")
ALIKE_URLS = ["/shop/c0/item/a4", "/shop/c9/item/a9"]
METRICS = {
    "errored": {"type": "proportion", "of": "observations", "where": "event_name = 'error'"},
    "view_then_click": {"type": "funnel", "steps": ["page_view", "click"]},
    "second_page": {
        "type": "funnel",
        "steps": [
            {"name": "first", "where": "is_page_view"},
            "click",
            {"name": "second", "where": "event_name = 'page_view'"},
        ],
    },
    "views_by_name": {"type": "count", "of": "observations", "where": "event_name = 'page_view'"},
    "spend": {"type": "sum", "of": "daily", "value": "spend"},
    "net": {"type": "sum", "of": "assignments", "value": "net", "cap": "p99"},
    "net_within": {"type": "sum", "of": "assignments", "value": "net", "cap": {"low": -5}},
    "paid": {"type": "proportion", "of": "payments", "window_hours": 720},
    "paid_again": {"type": "followed_by", "of": "payments", "within_minutes": 8640},
    "wrote_in": {"type": "proportion", "of": "letters", "window_hours": 240},
}
METRICS["errored"]["better"] = "lower"


def at(days=0, seconds=0):
    return START + pd.to_timedelta(np.round(np.multiply(days, 86_400e3) + 1e3 * seconds), unit="ms")


class Data:
    def __init__(self):
        self.rng = np.random.default_rng(4)
        self.sources = {
            name: [] for name in ("assignments", "events", "daily", "payments", "letters")
        }
        self.experiments, self.truth = {}, SimpleNamespace()

    def enrol(self, name, count, *metrics, **plan):
        users = pd.DataFrame({"user_id": [f"{name}-{n}" for n in range(count)]})
        users["variant"] = self.rng.choice(["control", "treatment"], count)
        users["assigned_at"] = at(self.rng.uniform(0.01, 13.9, count))
        self.sources["assignments"].append(users.assign(experiment_id=name))
        self.experiments[name] = experiment(primary=metrics[0], metrics=list(metrics), **plan)
        return users.assign(is_treated=users.variant == "treatment")

    def log(self, users, name, seconds=0, source="events", **columns):
        times = users.assigned_at + pd.to_timedelta(seconds, unit="s")
        rows = {"user_id": users.user_id, "occurred_at": times, "event_name": name} | columns
        self.sources[source].append(pd.DataFrame(rows))

    def some(self, users, chance):
        return users[self.rng.random(len(users)) < chance]

    def restart(self):
        users = self.enrol(
            "restart", 4000, "page_views_per_user", guardrails={"errored": {"absolute": 0.02}}
        )
        aborted = pd.DataFrame({"user_id": [f"restart-{n}" for n in range(3000, 12_000)]})
        aborted = aborted.assign(variant=self.rng.choice(["control", "treatment"], len(aborted)))
        self.sources["assignments"].append(
            aborted.assign(experiment_id="restart", assigned_at=at(-9))
        )
        self.log(users, "page_view", 1)
        self.log(failed := self.some(users, 0.02 + 0.03 * users.is_treated), "error", 2)
        self.truth.errored = users.user_id.isin(failed.user_id).groupby(users.variant).mean()

        for name, plan, late in (
            ("roster", {}, 0),
            ("changes", {"assignments_logged": "on_change"}, 5),
        ):
            self.enrol(name, 50, "page_views_per_user", **plan)
            self.sources["assignments"][-1].loc[late:, "assigned_at"] = at(-1)

    def landing(self):
        users = self.enrol(
            "landing", 3000, "click_through_rate", "view_then_click", "sessions_per_user"
        )
        self.log(users, "page_view", -0.3)
        self.log(clicked := self.some(users, 0.2 + 0.1 * users.is_treated), "click", 20)
        self.log(self.some(users, 0.5), "page_view", -5.001)
        self.truth.clicked = users.user_id.isin(clicked.user_id).groupby(users.variant).mean()

    def ties(self):
        users = self.enrol("ties", 400, "second_page")
        self.log(users, "page_view", 5)
        self.log(users, "click", np.where(users.is_treated, 5, 8))
        again = self.some(users, 0.5)
        self.log(again, "page_view", np.where(again.is_treated & (again.index % 2), 5, 60))
        self.truth.viewed_again = users.user_id.isin(again.user_id).groupby(users.variant).mean()

    def resent(self):
        users = self.enrol(
            "resent", 20, "click_through_rate", "views_by_name", "session_success_rate"
        )
        self.log(users, "page_view", 1, page_view_id=users.user_id)
        self.log(users, "click", 2, page_view_id=users.user_id)
        self.log(
            users[users.is_treated], "page_view", 3, page_view_id=users.user_id[users.is_treated]
        )

    def urls(self):
        users = self.enrol("urls", 20, "session_success_rate")
        self.log(users, "page_view", 0, page_url=ALIKE_URLS[0])
        self.log(users, "click", 5, page_url=ALIKE_URLS[0])
        self.log(users, "page_view", 10, page_url=ALIKE_URLS[1])

    def dates(self):
        users = self.enrol("dates", 1000, "spend")
        days = pd.DataFrame({"occurred_at": pd.date_range(at(-3), at(24))})
        rows = self.some(users.merge(days, how="cross"), 0.3)
        rows = rows.assign(spend=self.rng.gamma(4, 2, len(rows)))
        self.sources["daily"].append(
            rows[["user_id", "spend"]].assign(occurred_at=rows.occurred_at.dt.date)
        )
        is_outcome = rows.occurred_at.between(rows.assigned_at.dt.floor("D"), at(14), "left")
        self.truth.spend = rows[is_outcome].groupby("user_id").spend.sum()
        self.truth.earlier = rows[rows.occurred_at < rows.assigned_at.dt.floor("D")]

    def refund(self):
        users = self.enrol("refund", 2000, "net", "net_within")
        users["net"] = self.rng.gamma(2, 10, len(users)) * (1 + 0.1 * users.is_treated)
        users.loc[users.is_treated.idxmax(), "net"] = -20_000
        self.sources["assignments"][-1]["net"], self.truth.refund = users.net, users

    def cut_short(self):
        """Payments come on day 7 in treatment and day 14 in control, and their export is cut."""
        users = self.enrol("cut_short", 3000, "paid")
        paying = self.some(users, 0.2)
        self.log(paying, "paid", np.where(paying.is_treated, 7, 14) * 86_400, "payments")
        others = pd.DataFrame(
            {"user_id": "other", "assigned_at": at(self.rng.uniform(-3, 30, 4000))}
        )
        self.log(others, "paid", 0, "payments")
        rows = pd.concat(self.sources["payments"])
        self.sources["payments"] = [
            rows[rows.occurred_at < at(17)],
            rows[:1].assign(occurred_at=at(24)),
        ]
        self.truth.paid = rows[rows.user_id != "other"]
        self.sources["assignments"].append(
            self.sources["assignments"][-1].assign(experiment_id="beside")
        )
        self.experiments["beside"] = experiment(
            primary="page_views_per_user", metrics=["paid_again"]
        )
        self.log(users, "page_view", 1)

    def sparse(self):
        users = self.enrol("sparse", 300, "wrote_in")
        self.log(self.some(users[users.assigned_at < at(7)], 0.2), "letter", 3600, "letters")
        others = pd.DataFrame(
            {"user_id": "other", "assigned_at": at(self.rng.uniform(-3, 25, 9000))}
        )
        self.log(others, "scroll")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    data = Data()
    for case in (data.restart, data.landing, data.ties, data.resent, data.urls):
        case()
    for case in (data.dates, data.refund, data.cut_short, data.sparse):
        case()
    project = Project(tmp_path_factory.mktemp("ordinary"))
    project.write(
        **{name: pd.concat(rows, ignore_index=True) for name, rows in data.sources.items()}
    )
    project.define(metrics=METRICS, experiments=data.experiments)
    return project.run(as_of=str(at(25))), data.truth


def values(row):
    return pytest.approx([row.control_value, row.variant_value])


def alerts(project, experiment_id):
    return project.rows("experiment_checks", experiment_id=experiment_id, status="alert")


def decision(project, experiment_id):
    return project.rows("experiment_decisions", experiment_id=experiment_id).iloc[0]


def test_users_of_an_aborted_try_do_not_dilute_a_harm(run):
    project, truth = run
    row = project.result("restart", "errored")
    assert row.control_users + row.variant_users == 4000
    assert list(truth.errored) == values(row)
    assert project.rows("experiment_guardrails", experiment_id="restart").verdict.item() != "pass"
    assert "8,000 users" in decision(project, "restart").reason


@pytest.mark.parametrize("name", ["roster", "changes"])
def test_users_assigned_earlier_are_carried_in_when_no_later_row_is_to_be_expected(run, name):
    assert len(run[0].rows("user_metrics", experiment_id=name)) == 50


def test_the_page_that_caused_the_exposure_counts_and_an_earlier_one_does_not(run):
    project, truth = run
    for metric in ("click_through_rate", "view_then_click"):
        assert list(truth.clicked) == values(project.result("landing", metric))
    assert values(project.result("landing", "sessions_per_user")) == [1, 1]


def test_one_row_passes_one_step_of_a_funnel(run):
    project, truth = run
    assert list(truth.viewed_again) == values(project.result("ties", "second_page"))


@pytest.mark.parametrize("metric", ["click_through_rate", "views_by_name", "session_success_rate"])
def test_a_page_view_sent_twice_is_one(run, metric):
    assert values(run[0].result("resent", metric)) == [1, 1]


def test_urls_that_the_engine_hashes_alike_are_two_pages(run):
    assert duckdb.execute("select hash(?) = hash(?)", ALIKE_URLS).fetchall() == [(True,)]
    assert values(run[0].result("urls", "session_success_rate")) == [1, 1]


def test_a_dated_row_is_an_outcome_from_the_day_of_exposure_and_history_only_before_it(run):
    project, truth = run
    users = project.rows("user_metrics", experiment_id="dates").set_index("user_id")
    assert list(users.spend) == pytest.approx(list(truth.spend.reindex(users.index, fill_value=0)))
    rows = truth.earlier[
        truth.earlier.occurred_at >= truth.earlier.assigned_at.dt.floor("D") - 14 * (at(1) - START)
    ]
    earlier = rows.groupby("user_id").spend.sum().reindex(users.index, fill_value=0)
    assert list(users.spend__before) == pytest.approx(list(earlier))
    assert alerts(project, "dates").empty


def test_a_cap_reaches_a_lone_refund(run):
    project, truth = run
    net, variants = truth.refund.net, truth.refund.variant
    ceiling = np.quantile(net[net > 0], 0.99, method="inverted_cdf")
    assert list(net.clip(-ceiling, ceiling).groupby(variants).mean()) == values(
        project.result("refund", "net")
    )
    assert list(net.clip(-5).groupby(variants).mean()) == values(
        project.result("refund", "net_within")
    )


def test_windows_stay_open_where_the_export_ends(run):
    project, _ = run
    row = project.result("cut_short", "paid")
    assert (row.control_users, row.variant_users, row.is_trusted) == (0, 0, False)
    assert decision(project, "cut_short").decision == "untrustworthy"
    assert "payments end at 2026-03-18 2" in decision(project, "cut_short").reason


def test_a_cut_source_spoils_only_the_secondary_metric_that_reads_it(run):
    project, truth = run
    assert (
        alerts(project, "beside").query("check_name == 'stale_data'").metric.item() == "paid_again"
    )
    assert project.result("beside", "page_views_per_user").is_trusted
    row = project.result("beside", "paid_again")
    old_enough = [(truth.paid.occurred_at < at(days)).sum() for days in (11, 11.2)]
    assert not row.is_trusted and old_enough[0] <= row.variant_users <= old_enough[1]


def test_a_sparse_table_takes_the_horizon_of_the_busy_ones(run):
    project, _ = run
    row = project.result("sparse", "wrote_in")
    assert row.control_users + row.variant_users == 300
    assert "stale_data" not in set(alerts(project, "sparse").check_name)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """Los Angeles, whose clocks change on 8 March. The events begin five days into `late`."""
    rng, count = np.random.default_rng(8), 6000
    instants = pd.Timestamp("2026-03-02", tz="America/Los_Angeles") + pd.to_timedelta(
        rng.integers(-86_400, 15 * 86_400, count), unit="s"
    )
    users = pd.DataFrame({"user_id": range(count), "assigned_at": instants.tz_localize(None)})
    users["variant"] = rng.choice(["control", "treatment"], count)
    events = users.rename(columns={"assigned_at": "occurred_at"}).drop(columns="variant")
    events["event_name"] = rng.choice(["page_view", "click"], count)
    earlier = users.assign(
        experiment_id="late", assigned_at=users.assigned_at - pd.Timedelta(days=9)
    )

    # One in twenty is drawn twice, as on two devices, and these users do more.
    splits, is_drawn_twice = [], np.arange(count) < count / 20
    extra = events[is_drawn_twice].assign(event_name="purchase")
    for number in range(30):
        rows = pd.concat([users, users[is_drawn_twice]]).assign(experiment_id=f"twice_{number}")
        splits.append(
            rows.assign(variant=rng.choice(["control", "treatment"], len(rows), p=[0.05, 0.95]))
        )
    project = Project(tmp_path_factory.mktemp("local")).write(
        events=pd.concat([events, extra]),
        assignments=pd.concat([users.assign(experiment_id="local"), earlier, *splits]),
    )
    zone, plan = (
        {"timezone": "America/Los_Angeles"},
        experiment(primary="clicks_per_user", metrics=[]),
    )
    uneven = plan | {"primary": "bought", "variants": {"control": 5, "treatment": 95}}
    project.define(
        {"events": zone, "assignments": zone},
        metrics={"bought": {"type": "proportion", "of": "observations", "where": "is_purchase"}},
        experiments={"local": plan, "late": plan | {"start": "2026-02-24", "days": 7}}
        | {f"twice_{number}": uneven for number in range(30)},
    )
    return project.run(as_of="2026-03-17"), users.merge(events)


def test_days_are_the_projects_own(local):
    project, users = local
    inside = users[users.assigned_at.between(at(0), at(14), "left")]
    assert project.rows("experiment_overview", experiment_id="local").users.item() == len(inside)
    daily = project.rows("experiment_daily", experiment_id="local").sort_values("day")
    assert list(daily.day) == list(pd.date_range(at(0), at(13)))
    control = inside[inside.variant == "control"]
    so_far = [
        (control.event_name[control.assigned_at < at(day + 1)] == "click").mean()
        for day in range(14)
    ]
    assert list(daily.control_value) == pytest.approx(so_far)


def test_events_that_begin_days_after_the_start_alert(local):
    (message,) = alerts(local[0], "late").query("check_name == 'stale_data'").message
    assert "begin at 2026-03-01" in message


def test_users_drawn_twice_keep_the_planned_split(local):
    """Dropping them would leave 0.3% of them in control, and giving ties to it 10%."""
    users = local[0].query("from user_metrics where experiment_id like 'twice%' and bought = 1")
    assert stats.binomtest(int((users.variant == "control").sum()), len(users), 0.05).pvalue > 0.001
    assert len(users) > 7000
