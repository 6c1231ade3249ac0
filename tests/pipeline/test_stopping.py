"""Stopping early and the programme, on orders whose rate each experiment sets."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from testbed.folding import plan_of
from tests.harness import Project, experiment
from twyman.errors import InputError

START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
METRICS = {
    "orders": {"type": "count", "of": "sales"},
    "returns": {"type": "count", "of": "sales", "where": "is_returned", "better": "lower"},
    "capped": {"type": "sum", "of": "sales", "value": "price", "cap": "p90"},
    "soon": {"type": "proportion", "of": "sales", "window_hours": 48},
    "ever": {"type": "proportion", "of": "sales"},
    "price": {"type": "average", "of": "sales", "value": "price"},
    "dearest": {"type": "max", "of": "sales", "value": "price"},
    "days": {"type": "active_days", "of": "sales"},
    "wait": {"type": "time_to", "of": "sales", "window_hours": 48},
    "median": {"type": "quantile", "of": "sales", "value": "price", "p": 0.5},
    "return_rate": {"type": "ratio", "numerator": "returns", "denominator": "orders"},
}
AWKWARD = {
    "not_yet": METRICS["returns"] | {"where": "price > 400 and occurred_at > '2026-03-20'"},
    "novel": METRICS["orders"] | {"where": "is_changed"},  # control has none
    "usual_days": {"type": "quantile", "of": "days", "p": 0.5},  # among ties
    "any_orders": {"type": "quantile", "of": "soon", "p": 0.5},  # 1 in every sample
}
RULED = experiment(days=28, primary="orders", mde="8%", early_stopping=True, metrics=[])


class Case(NamedTuple):
    rate: object = 1.0  # treatment's, or a function of the day and the days since exposure
    plan: dict = {}
    returns: float = 1.0
    users: int = 4000
    prices: float = 1.0
    third: float | None = None  # the rate in another variant


THREE = {"variants": {"control": 1, "treatment": 1, "third": 1}}
KINDS = {name: Case(1.1, {"primary": name, "mde": None}, users=2000) for name in METRICS}
KINDS["ever"] = KINDS["ever"]._replace(rate=1.0)
KINDS["by_town"] = Case(1.0, {"covariates": ["town"], "mde": None}, users=2000)
CASES = KINDS | {
    "gain": Case(1.4, {"guardrails": {"returns": "300%"}}),
    "fall": Case(0.75, {"primary": "returns", "mde": "10%"}, returns=0.5),
    "loss": Case(0.8),
    "reversed_later": Case(lambda day, _: np.where(day < 9, 1.6, 0.6)),
    "fading": Case(lambda _, since: np.where(since < 2, 2.0, 1.0)),
    "unproven": Case(1.4, {"guardrails": {"returns": "54%"}}, returns=1.1),  # its true harm
    "breach": Case(1.4, {"guardrails": {"returns": "10%"}}, returns=2.0),
    "patient": Case(1.4, {"early_stopping": {"min_days": 14}}),
    "fixed": Case(1.4, {"early_stopping": False}),
    "rolled_out": Case(1.5),
    "triggered": Case(1.4, {"trigger": {"of": "sales"}, "start": "2026-03-02 09:30"}),
    "seldom": Case(1.6, {"trigger": {"of": "sales", "where": "is_returned"}}, returns=1 / 1.6),
    "spotless": Case(1.4, {"guardrails": {"not_yet": {"absolute": 0.05}}}),
    "dearer": Case(1.0, {"primary": "median"}, prices=1.3),
    "cheaper": Case(1.0, {"primary": "median"}, prices=0.9),
    "sent_back": Case(1.0, {"primary": "return_rate"}, returns=1.4),
    "novel": Case(1.0, {"primary": "novel"}, users=1000),
    "tied": Case(3.0, {"primary": "usual_days"}),
    "pinned": Case(1.0, {"primary": "any_orders"}),
    "both_end": Case(1.4, THREE, third=0.7),
    "one_ends": Case(1.4, THREE | {"mde": None}, third=1.0),
    **{f"past_{n}": Case(1 + n / 50, {"early_stopping": False}, users=400) for n in range(4)},
}


def simulate(name, case):
    rng = np.random.default_rng(list(name.encode()))
    ids = np.array([f"{name} {n}" for n in range(case.users)])
    arms = np.arange(case.users) % (3 if case.third else 2)
    entered = 28 * rng.random(case.users) ** 2
    owners = np.repeat(np.arange(case.users), rng.poisson(45 * rng.gamma(4, 0.25, case.users)))
    day = rng.uniform(-14, 31, len(owners))
    since = day - entered[owners]
    is_changed = (arms[owners] > 0) & (since > 0)
    rate = case.rate(day, since) if callable(case.rate) else case.rate
    rate = np.where(arms[owners] == 2, case.third or 1, rate)
    sales = pd.DataFrame({"user_id": ids[owners], "occurred_at": START + day * DAY})
    sales["price"] = rng.lognormal(3, 1, len(owners)) * np.where(is_changed, case.prices, 1)
    sales["is_changed"] = is_changed
    sales["is_returned"] = rng.random(len(owners)) < 0.2 * np.where(is_changed, case.returns, 1)
    users = pd.DataFrame({"user_id": ids, "assigned_at": START + entered * DAY})
    users["experiment_id"], users["variant"] = name, np.array(list(THREE["variants"]))[arms]
    # The commonest towns in the end are those of the users who come late.
    users["town"] = np.where(
        entered < 10, np.arange(case.users) % 59, 60 + np.arange(case.users) % 13
    )
    users["town"] = "town " + users.town.astype(str)
    if name == "rolled_out":
        users.loc[entered > 11, "variant"] = "treatment"
    return users, sales[rng.random(len(owners)) < np.where(is_changed, rate, 1) / 2]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Day 10, then the end in the same folder, and the end without any earlier run."""
    users, sales = map(pd.concat, zip(*(simulate(*x) for x in CASES.items()), strict=True))
    plans = {name: RULED | case.plan for name, case in CASES.items()}
    projects = [Project(tmp_path_factory.mktemp(name)) for name in ("nightly", "once")]
    for project in projects:
        project.write(assignments=users, sales=sales).define(
            metrics=METRICS | AWKWARD, experiments=plans
        )
    found, (nightly, once) = {}, projects
    for name, project, day, only in [
        ("early", nightly, 10, ()),
        ("later", nightly, 30, ()),
        ("alone", nightly, 30, ("past_1",)),
        ("once", once, 30, ()),
    ]:
        project.run(as_of=(START + day * DAY).isoformat(), experiments=only)
        found[name] = {
            table: project.rows(f"experiment_{table}").set_index("experiment_id").sort_index()
            for table in ("decisions", "results", "daily", "overview", "programme", "guardrails")
        }
    return found


def primaries(run):
    return run["results"].query("role == 'primary' and is_deciding")


def path(run, name):
    return run["daily"].loc[name].dropna(subset="score").sort_values("day")


@pytest.mark.parametrize(
    ("name", "on_day_10", "words", "at_the_end"),
    [
        ("gain", "ship", "every guardrail passes. It stopped early", "ship"),
        ("fall", "ship", "returns improved: -", "ship"),
        ("loss", "do_not_ship", "orders got worse", "do_not_ship"),
        ("reversed_later", "ship", "stopped early", "ship"),
        ("fading", "keep_running", "may be fading", "inconclusive"),
        ("unproven", "keep_running", "not every guardrail passes", "inconclusive"),
        ("breach", "roll_back", "guardrail is breached", "roll_back"),
        ("triggered", "ship", "after 7.6 of 28 days", "ship"),
        ("spotless", "ship", "not_yet is 0 for every user", "ship"),
        ("dearer", "ship", "median improved", "ship"),
        ("cheaper", "do_not_ship", "median got worse", "do_not_ship"),
        ("sent_back", "ship", "return_rate improved", "ship"),
        ("novel", "ship", "novel improved", "ship"),
        ("tied", "ship", "usual_days improved", "ship"),
        ("patient", "keep_running", "cannot stop before it has 14", "ship"),
        ("fixed", "keep_running", "however they look before", "ship"),
    ],
)
def test_decisions(runs, name, on_day_10, words, at_the_end):
    early, once = (runs[run]["decisions"].loc[name] for run in ("early", "once"))
    assert early.decision == on_day_10 and words in early.reason, early.reason
    assert once.decision == at_the_end, once.reason


def test_a_guardrail_without_events_at_the_stop_is_named_by_a_later_run(runs):
    assert "not_yet is 0 for every user" in runs["once"]["decisions"].reason["spotless"]


def test_each_variant_stops_by_itself(runs):
    def decisions(run, name):
        return runs[run]["decisions"].loc[name].set_index("variant").decision.to_dict()

    assert decisions("early", "both_end") == {"treatment": "ship", "third": "do_not_ship"}
    assert decisions("early", "one_ends") == {"treatment": "ship", "third": "keep_running"}
    assert decisions("later", "one_ends") == {"treatment": "ship", "third": "inconclusive"}
    assert list(runs["early"]["overview"].is_complete[["both_end", "one_ends"]]) == [True, False]
    first = path(runs["once"], "one_ends").iloc[0]
    assert stats.norm.sf(first.winning_score) == approx(0.05 / 2 / 2 * (7 / 28) ** 1.5)


def test_a_quantile_that_ties_pin_is_not_given_up_early(runs):
    assert runs["early"]["decisions"].decision["pinned"] == "keep_running"
    assert runs["once"]["overview"].elapsed_days["pinned"] == 28


def test_nothing_stops_before_min_days(runs):
    days = runs["once"]["overview"].elapsed_days
    assert (days.min(), days["patient"], days["fixed"]) == (7, 14, 28)


@pytest.mark.parametrize("name", KINDS)
def test_a_past_look_is_what_that_night_saw(runs, name):
    """Its caps, covariates and open windows included."""
    early, once = path(runs["early"], name), path(runs["once"], name)
    columns = ["score", "winning_score"]
    pd.testing.assert_frame_equal(once[columns][: len(early)], early[columns], rtol=1e-6)
    assert name != "by_town" or len(early) == 4
    if not runs["early"]["overview"].is_complete[name] and len(early) == 4:
        that_night = primaries(runs["early"]).loc[name]  # from the totals that SQL gave
        assert 2 * stats.norm.sf(abs(once.score.iloc[3])) == approx(that_night.p_value, rel=1e-6)


def test_a_share_who_ever_convert_has_boundaries_for_how_soon_its_scores_forget(runs):
    users, sales = simulate("ever", CASES["ever"])
    first = (
        sales.merge(users).query("occurred_at >= assigned_at").groupby("user_id").occurred_at.min()
    )
    pulls = []
    for end in START + np.array([7, 8]) * DAY:
        converted = (users.user_id.map(first) < end)[users.assigned_at < end]
        pulls.append((converted - converted.mean()).reindex(users.index, fill_value=0))
    highs = path(runs["once"], "ever").winning_score.to_numpy()[:2]
    neither = stats.multivariate_normal(cov=np.corrcoef(pulls)).cdf(highs)
    assert 1 - neither == approx(0.025 * (8 / 28) ** 1.5, rel=0.04)


def test_no_figure_of_a_result_depends_on_the_schedule(runs):
    def found(run, table, query):
        rows = runs[run][table].drop("rolled_out", errors="ignore").query(query)
        return rows.select_dtypes("number").assign(decision=rows.get("decision"))

    for table, query in [
        ("results", "role != 'secondary' and is_deciding"),
        ("decisions", "decision == decision"),
        ("guardrails", "verdict != 'fail'"),
        ("overview", "is_complete"),
    ]:
        pd.testing.assert_frame_equal(found("later", table, query), found("once", table, query))


@pytest.mark.parametrize("run", ["early", "once"])
def test_a_stop_counts_the_users_of_its_day(runs, run):
    name = "seldom"
    users, sales = simulate(name, CASES[name])
    overview, row = runs[run]["overview"].loc[name], primaries(runs[run]).loc[name]
    stop = START + overview.elapsed_days * DAY
    returns = sales[sales.is_returned].merge(users).query("assigned_at <= occurred_at < @stop")
    triggered = returns.user_id.nunique()
    assert (overview.ends_at, overview.users) == (stop, triggered) and stop < START + 10 * DAY
    share = triggered / (users.assigned_at < stop).sum()
    diluted = row.diluted_effect, row.diluted_low, row.diluted_high
    assert diluted == approx((share * row.effect, share * row.ci_low, share * row.ci_high))


def test_a_stop_stands_once_the_team_has_rolled_out(runs):
    assert runs["once"]["decisions"].decision["rolled_out"] == "untrustworthy"
    assert runs["later"]["decisions"].decision["rolled_out"] == "ship"
    assert runs["later"]["overview"].is_sealed["rolled_out"]


def test_intervals_agree_with_decisions_and_hold_the_truth(runs):
    results = primaries(runs["once"])
    # No look came before the first, so a stop there needs no correction.
    assert results.ci_high["loss"] - results.effect["loss"] == approx(
        1.96 * results.std_error["loss"], rel=0.02
    )
    assert results.lift_low["unproven"] < 0.4 < results.lift_high["unproven"]
    assert results.lift_low["fall"] < 0.75 * 0.5 - 1 < results.lift_high["fall"]
    assert (results.is_significant == (results.lift_low * results.lift_high > 0))[[*KINDS]].all()
    smooth = results.drop(["tied", "pinned", "novel"])
    assert ((smooth.lift_low < smooth.lift) & (smooth.lift < smooth.lift_high)).all()


def test_the_programme_waits_for_enough_experiments_and_counts_sealed_ones(runs):
    early, later = runs["early"]["programme"], runs["later"]["programme"]
    assert "gain" in early.index and "fixed" not in early.index
    assert early.shrunk_lift.isna().all()
    assert set(later.index) == set(CASES)
    orders = later.query("metric == 'orders'")
    both = orders.merge(primaries(runs["later"]), on=["experiment_id", "variant"])
    assert both.lift_x.to_numpy() == approx(both.lift_y.to_numpy()) and len(both) == len(orders)
    assert (orders.prior_experiments == orders.index.nunique()).all()
    assert (orders.shrunk_lift / orders.lift).between(0, 1, inclusive="neither").all()
    untrusted = runs["once"]["programme"].loc["rolled_out"]
    assert not untrusted.is_trusted and np.isnan(untrusted.shrunk_lift)


def test_running_one_experiment_leaves_the_programme_whole(runs):
    pd.testing.assert_frame_equal(runs["alone"]["programme"], runs["later"]["programme"])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"primary": None}, "needs a primary"),
        ({"days": 7}, "waits 7 days"),
        ({"stages": {}}, "cannot go with stages"),
        ({"primary": "untimed"}, "'untimed' reads rows without times"),
        ({"primary": "of_buyers"}, "'of_buyers' is a ratio of two proportions without windows"),
        ({"early_stopping": "maybe"}, "early_stopping"),
    ],
)
def test_what_cannot_stop_early_is_refused(changes, words):
    rows = {
        "assignments": {"user_id": "u", "variant": "control", "x": 1},
        "sales": {"user_id": "u", "occurred_at": START},
    }
    untimed = {"type": "sum", "of": "assignments", "value": "x"}
    shares = {
        "bought": {"type": "proportion", "of": "sales"},
        "of_buyers": {"type": "ratio", "numerator": "bought", "denominator": "bought"},
    }
    document = {
        "metrics": {"orders": METRICS["orders"], "untimed": untimed} | shares,
        "experiments": {"test": RULED | changes},
    }
    with pytest.raises(InputError, match=words):
        plan_of(document, rows, (START + DAY).value // 1000)
