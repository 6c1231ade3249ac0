"""`twyman.analyze`, against SciPy and a jackknife."""

import hashlib
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import twyman
from twyman.notebook import marts
from twyman.steps import gathering

SIZE = 3000
PLAN = {"variant": "group", "control": "old", "weights": {"old": 1, "new": 1}}


@pytest.fixture
def users():
    rng = np.random.default_rng(8)
    group, before = rng.choice(["old", "new"], SIZE), rng.exponential(9, SIZE)
    spend = before + rng.exponential(3, SIZE) + 2 * (group == "new")
    spend[rng.random(SIZE) < 0.1] = np.nan
    columns = {"group": group, "before": before, "spend": spend, "paid": rng.random(SIZE) < 0.4}
    return pd.DataFrame(columns | {"country": rng.choice(["DE", "FR"], SIZE)})


def headline(card, metric):
    (row,) = card.results.query("is_deciding and segment == 'all' and metric == @metric").iloc
    return row


def check(card, name):
    (row,) = card.checks[card.checks.check_name == name].iloc
    return row


def with_nan(users):
    return {name: column.to_numpy() for name, column in users.items()}


@pytest.mark.parametrize(
    "convert",
    [
        lambda users: users,
        lambda users: users.convert_dtypes().astype({"group": "category"}),
        lambda users: users.set_index("group"),
        lambda users: pa.table(with_nan(users)),
        lambda users: pl.DataFrame(with_nan(users)).cast({"group": pl.Categorical}),
    ],
    ids=["pandas", "nullable", "indexed", "arrow", "polars"],
)
def test_any_table_gives_welch_and_a_decision(users, convert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    card = twyman.analyze(convert(users), metrics=["spend", "paid"], covariates="before", **PLAN)

    for metric in ("spend", "paid"):
        new, old = (users[metric][users.group == name].dropna() * 1.0 for name in ("new", "old"))
        row = headline(card, metric)
        assert (row.control_users, row.control_value) == (len(old), pytest.approx(old.mean()))
        assert row.plain_p_value == pytest.approx(stats.ttest_ind(new, old, equal_var=False).pvalue)
    spend = headline(card, "spend")
    assert spend.variance_reduction > 0.8 and spend.ci_low < 2 < spend.ci_high
    assert list(card.decisions.decision) == ["ship"]
    assert not list(tmp_path.iterdir())


def test_all_of_a_users_rows_count_and_are_clustered(monkeypatch):
    monkeypatch.setattr(marts, "_USERS_PER_BLOCK", 700)
    rng = np.random.default_rng(2)
    customer = rng.permutation(np.repeat(np.arange(SIZE), 1 + rng.poisson(2.5, SIZE)))
    amount = rng.gamma(4, 10, SIZE)[customer] + rng.normal(size=len(customer))
    orders = pd.DataFrame({"customer": customer, "arm": customer % 2, "amount": amount})

    card = twyman.analyze(orders, variant="arm", control=0, user="customer", quantiles=0.5)

    variance = 0
    for _, arm in orders.groupby("arm"):
        own = arm.groupby("customer").amount
        left_out = (arm.amount.sum() - own.sum()) / (len(arm) - own.count())
        variance += (len(left_out) - 1) * left_out.var(ddof=0)
    row, median, arms = (
        headline(card, "amount"),
        headline(card, "amount_p50"),
        orders.groupby("arm"),
    )
    assert [row.control_value, row.variant_value] == pytest.approx(list(arms.amount.mean()))
    assert row.control_users == 1500 and row.std_error == pytest.approx(variance**0.5, rel=0.005)
    medians = [median.control_value, median.variant_value]
    assert medians == pytest.approx(list(arms.amount.median()), abs=0.05)


def test_a_hash_places_users_who_are_in_two_variants():
    ids = [f"u{number}" for number in range(200)]
    rows = pd.DataFrame({"user_id": ids * 2, "group": np.repeat(["old", "new"], 200), "y": 1.0})

    card = twyman.analyze(rows, **PLAN)

    def draw(user, variant):
        return hashlib.md5(f"{user}:{variant}".encode()).hexdigest()

    in_old = sum(draw(user, "old") < draw(user, "new") for user in ids)
    row = headline(card, "y")
    assert (row.control_users, row.variant_users) == (in_old, 200 - in_old)
    assert check(card, "multiple_variants").status == "alert"


def test_the_checks_run(users):
    lossy = users[(users.group == "old") | (users.index % 4 > 0)].copy()
    lossy.loc[lossy.index[0], "spend"] = 1e5
    card = twyman.analyze(lossy, metrics="spend", **PLAN)
    assert check(card, "sample_ratio").status == "alert"
    assert f"Capping {lossy.spend.count() // 100} users" in check(card, "outliers").message
    assert list(card.decisions.decision) == ["untrustworthy"]


@pytest.mark.parametrize("design", [{}, {"unit": "team"}], ids=["users", "units"])
def test_caps_that_are_tried_afterwards_say_the_same(users, design, monkeypatch):
    frame = users.assign(team=users.group + (users.index % 150).astype(str), debt=-users.before)
    frame.loc[frame.index[:2], ["spend", "debt"]] = 1e5, -1e5
    options = PLAN | design | {"metrics": ["paid", "spend", "before", "debt"]}
    at_once = twyman.analyze(frame, **options).checks.query("check_name == 'outliers'")
    monkeypatch.setattr(gathering, "_MANY_USERS", 0)
    afterwards = twyman.analyze(frame, **options).checks.query("check_name == 'outliers'")
    assert at_once.message.str.contains("Capping").sum() == 2
    assert list(afterwards.message) == list(at_once.message)


def test_awkward_frames_and_names_stay_what_they_are(users):
    frame = pd.DataFrame(
        {
            7: users.group == "new",
            '{a}\'s "sum"': users.before.astype("float32"),
            "mixed": [1, "a", None] * (SIZE // 3),
            "band": pd.cut(users.before, [0, 5, 1000]),
        }
    )
    card = twyman.analyze(frame, variant=7, control=False, segments="band")
    row = headline(card, '{a}\'s "sum"')
    assert row.variant_value == pytest.approx(users.before[users.group == "new"].mean())
    assert set(card.results.segment_value) == {"all", "(0, 5]", "(5, 1000]"}
    assert "neither numbers nor booleans: mixed" in repr(card)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"metrics": ["spent"]}, "`metrics`: .* Did you mean 'spend'"),
        (None, {"lower_is_better": "spent"}, "`lower_is_better`: "),
        (None, {"weights": {"old": 1}}, "`weights`: the rows also have 'new'"),
        (lambda users: users[:0], {}, "`variant`: .* has 0"),
        (lambda users: users.assign(Spend=1), {}, "Several columns are called 'spend'"),
        (lambda users: users.assign(spend=np.inf), {}, "cannot be read"),
    ],
)
def test_a_mistake_is_named(users, change, options, message):
    with pytest.raises(twyman.InputError, match=message):
        twyman.analyze(change(users) if change else users, **PLAN | options)


def test_it_needs_no_dbt(users, monkeypatch):
    for name in ["dbt", *(name for name in sys.modules if name.startswith("dbt."))]:
        monkeypatch.setitem(sys.modules, name, None)
    assert len(twyman.analyze(users, **PLAN).decisions) == 1


def test_it_shows_itself_and_escapes_text(users):
    card = twyman.analyze(users.rename(columns={"spend": "<i>", "country": "<u>"}), **PLAN)
    shown = card._repr_html_()
    assert "&lt;i&gt;" in shown and "&lt;u&gt;" in shown and "<i>" not in shown


@pytest.fixture
def seats():
    rng = np.random.default_rng(3)
    company = np.repeat(np.arange(40), np.ceil(rng.lognormal(3, 1, 40)).astype(int))
    spend = rng.normal(20, 3, 40)[company] + rng.normal(0, 5, len(company))
    group = np.where(company % 2, "new", "old")
    return pd.DataFrame({"company": company, "group": group, "spend": spend}).sample(
        frac=1, random_state=0
    )


@pytest.mark.parametrize("rows_of_a_user", [1, 2])
def test_a_unit_gives_the_jackknife_of_units_whatever_the_blocks(
    seats, rows_of_a_user, monkeypatch
):
    monkeypatch.setattr(marts, "_USERS_PER_BLOCK", 100)
    place = seats.groupby("company").cumcount() // rows_of_a_user
    seats["user_id"] = seats.company.astype(str) + "-" + place.astype(str)
    card = twyman.analyze(seats, unit="company", metrics="spend", quantiles=0.5, **PLAN)

    variance, row = 0, headline(card, "spend")
    for _, arm in seats.groupby("group"):
        others = [arm.spend[arm.company != company].mean() for company in set(arm.company)]
        variance += ((np.array(others) - arm.spend.mean()) ** 2).sum()
    assert row.std_error == pytest.approx(variance**0.5)
    assert (row.control_units, row.variant_units, row.is_trusted) == (20, 20, True)
    assert row.control_users + row.variant_users == seats.user_id.nunique()
    median = seats.query("group == 'old'").spend.quantile(0.5, interpolation="lower")
    assert headline(card, "spend_p50").control_value == pytest.approx(median)


def test_a_unit_that_is_not_given_is_named_but_a_hash_bucket_or_a_setting_is_not(seats, users):
    alert = check(twyman.analyze(seats, metrics="spend", **PLAN), "assignment_unit")
    assert alert.status == "alert" and "unit: company" in alert.message

    drawn = seats.rename(columns={"company": "bucket"}).assign(model=seats.group + " model")
    for frame in (drawn, users):
        card = twyman.analyze(frame, metrics="spend", **PLAN)
        assert check(card, "assignment_unit").status == "pass"
