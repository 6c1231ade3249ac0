"""Rows that would vanish unseen. One run holds every case, each with users of its own."""

import hashlib

import duckdb
import numpy as np
import pandas as pd
import pytest

from tests.harness import Project, experiment

START = pd.Timestamp("2026-03-02")
USERS = 2000
ABOUT_ROWS = ["id_match", "lost_rows", "missing_event"]
SECRET = "maria.keller@mail.example"


def hashed(ids):
    return ids.map(lambda text: hashlib.md5(text.encode()).hexdigest())


def some(ids, share, change):
    return ids.where(np.arange(len(ids)) % 100 >= share * 100, change(ids))


def make_users(rng, name, ids):
    return pd.DataFrame(
        {
            "experiment_id": name,
            "user_id": ids,
            "variant": np.resize(["control", "treatment"], len(ids)),
            "assigned_at": START + pd.to_timedelta(rng.integers(0, 14 * 86000, len(ids)), unit="s"),
        }
    ).sample(frac=1, random_state=1, ignore_index=True)


def rows_of(users, **columns):
    times = users.assigned_at + pd.Timedelta(minutes=1)
    return pd.DataFrame({"user_id": users.user_id, "occurred_at": times} | columns)


def make_events(name, users):
    buyers = users[::3]
    prices = pd.Series("10.25", buyers.index)
    if name == "dollars":
        prices[buyers.index[buyers.variant == "treatment"][::5]] = "$10.25"
    events = pd.concat(
        [
            rows_of(users, event_name="page_view"),
            rows_of(buyers, event_name="purchase", value=prices),
        ]
    )
    changes = {"capitals": lambda ids: ids.str.upper(), "floats": lambda ids: ids + ".0"}
    return events.assign(user_id=some(events.user_id, 0.7, changes.get(name, lambda ids: ids)))


def make_facts(users, strangers):
    """Each fact table, with the check that should alert on it."""
    buyers = rows_of(users[::2], amount="5")
    ids, is_treated = buyers.user_id, users.variant[::2] == "treatment"
    rank = is_treated.groupby(is_treated).cumcount()
    padded = pd.concat([buyers, *[rows_of(strangers, amount="5")] * 2], ignore_index=True)

    def spoilt(rows, column, text):
        return padded.assign(**{column: padded[column].astype(str).mask(rows, text)})

    one_sided = pd.Series(is_treated.to_numpy() & (rank < 40).to_numpy()).reindex(
        padded.index, fill_value=False
    )
    even = pd.Series((rank < 20).to_numpy()).reindex(padded.index, fill_value=False)
    return {
        "healthy": (buyers, None),
        "sparse": (rows_of(strangers[:15], amount="5"), None),
        "accounts": (buyers.assign(user_id=ids.str.replace("h", "account")), "id_match"),
        "prefixed": (buyers.assign(user_id=some(ids, 0.3, lambda x: "user_" + x)), "id_match"),
        "half_hashed": (buyers.assign(user_id=some(ids, 0.5, hashed)), "id_match"),
        "one_sided_times": (spoilt(one_sided, "occurred_at", SECRET), "lost_rows"),
        "even_times": (spoilt(even, "occurred_at", SECRET), None),
        "even_amounts": (spoilt(even, "amount", SECRET), "lost_rows"),
        "one_amount": (spoilt(padded.index == 0, "amount", SECRET), None),
        "bots": (
            buyers.assign(kind=np.resize([None, "person", "person", "bot"], 1000)),
            "lost_rows",
        ),
        "people": (buyers.assign(kind=np.resize([None, "person", "person", "bot"], 1000)), None),
    }


def colliding_urls():
    """Different texts with one hash on DuckDB."""
    urls = [f"/shop/c{a}/item/a{b}" for a in range(10) for b in range(10)]
    query = "select list(u) from unnest(?) t(u) group by hash(u) order by count(*) desc limit 1"
    return duckdb.execute(query, [urls]).fetchall()[0][0]


@pytest.fixture(scope="module")
def world():
    rng = np.random.default_rng(3)
    ids = {
        "healthy": [f"h{n}" for n in range(USERS)],
        "few": [f"h{n}" for n in range(10_000, 10_030)],
        "dollars": [f"d{n}" for n in range(USERS)],
        "capitals": [f"person{n}@mail.example" for n in range(USERS)],
        "floats": [str(n) for n in range(1000, 1000 + USERS)],
    }
    users = {name: make_users(rng, name, own) for name, own in ids.items()}
    strangers = make_users(rng, None, [f"h{n}" for n in range(20_000, 24_000)])
    return users, strangers, make_facts(users["healthy"], strangers)


@pytest.fixture(scope="module")
def project(world, tmp_path_factory):
    users, strangers, facts = world
    one = strangers[:1]
    visits = pd.concat([rows_of(one, event_name="visit", page=url) for url in colliding_urls()])
    events = [make_events(name, own) for name, own in (users | {"": strangers}).items()]
    events.append(rows_of(strangers[:100], event_name="signup"))
    events.append(rows_of(strangers[:50], event_name="signup", occurred_at="soon"))
    events.append(rows_of(strangers[:100], event_name="search", user_id=[None, "h20000"] * 50))
    unknown = [
        one.assign(experiment_id="healthy", variant="treatmnet"),
        one.assign(experiment_id=SECRET),
    ]
    tables = {
        "events": pd.concat([*events, visits]),
        "assignments": pd.concat([*users.values(), *unknown]),
        "visits": pd.concat([visits, visits[:1]]),
    } | {name: rows for name, (rows, _) in facts.items()}
    project = Project(tmp_path_factory.mktemp("rows"))
    project.write(**{name: rows.to_csv(index=False) for name, rows in tables.items()})
    metrics = {f"{name}_sum": {"type": "sum", "of": name, "value": "amount"} for name in facts}
    metrics |= {"even_amounts_count": {"type": "count", "of": "even_amounts"}}
    shop = {"conversion": {"type": "proportion", "of": "observations", "where": "is_purchase"}}
    shop |= {of: {"type": "count", "of": of, "value": "page"} for of in ("visits", "observations")}
    shop = {name if name == "conversion" else f"paged_{name}": m for name, m in shop.items()}
    metrics["signups"] = {"type": "count", "of": "observations", "where": "event_name = 'signup'"}
    metrics["journey"] = {"type": "funnel", "steps": ["page_view", "Purchase"]}
    plan = experiment(primary="conversion", metrics=["revenue_per_user"])
    guardrails = {"accounts_sum": {"absolute": 1}, "healthy_sum": {"absolute": 1}}
    return project.define(
        sources={"bots": {"where": "kind <> 'bot'"}, "people": {"where": "kind = 'person'"}},
        metrics=metrics | shop,
        experiments=dict.fromkeys(users, plan)
        | {
            "healthy": plan
            | {
                "guardrails": guardrails,
                "metrics": [*metrics.keys() - guardrails, "clicks_per_user"],
            },
            "few": plan | {"metrics": ["healthy_sum", "sparse_sum", "queries_per_session"]},
        },
    ).run(as_of="2026-03-16")


def alerts(project, experiment_id):
    rows = project.rows("experiment_checks", experiment_id=experiment_id, status="alert")
    return rows[rows.check_name.isin(ABOUT_ROWS)]


def test_each_fault_alerts_on_the_metrics_that_it_touches_and_no_others(project, world):
    expected = {f"{name}_sum": check for name, (_, check) in world[2].items() if check}
    expected |= {"clicks_per_user": "missing_event", "journey": "missing_event"}
    expected["signups"] = "lost_rows"
    assert alerts(project, "healthy").set_index("metric").check_name.to_dict() == expected
    results = project.rows("experiment_results", experiment_id="healthy")
    assert {name.split(".")[0] for name in results.metric[~results.is_trusted]} == set(expected)


def test_an_experiment_with_few_users_is_quiet(project):
    assert alerts(project, "few").empty


def test_events_without_a_user_are_noted_on_the_metric_that_counts_them(project):
    notes = project.rows("experiment_checks", experiment_id="few", check_name="lost_rows")
    assert notes.set_index("metric").statistic.to_dict() == {"queries_per_session": 0.5}


def test_unreadable_prices_leave_conversion_right_and_revenue_untrusted(project, world):
    users = world[0]["dollars"]
    bought = pd.Series(users.index % 3 == 0).groupby(users.variant).mean()
    conversion = project.result("dollars", "conversion")
    assert [conversion.control_value, conversion.variant_value] == pytest.approx(list(bought))
    assert conversion.is_trusted
    assert not project.result("dollars", "revenue_per_user").is_trusted


@pytest.mark.parametrize(("name", "spelling"), [("capitals", "letter case"), ("floats", "1001.0")])
def test_another_spelling_is_named_in_the_decision(project, name, spelling):
    (decision,) = project.rows("experiment_decisions", experiment_id=name).itertuples()
    assert decision.decision == "untrustworthy"
    assert "Alert (id_match)" in decision.reason and spelling in decision.reason


def test_a_guardrail_whose_rows_match_no_one_cannot_pass(project):
    verdicts = project.rows("experiment_guardrails").set_index("metric").verdict
    assert verdicts.to_dict() == {"accounts_sum": "inconclusive", "healthy_sum": "pass"}
    assert "id_match" in project.rows("experiment_decisions", experiment_id="healthy").reason.item()


def test_a_missing_event_is_named_beside_those_that_occur(project):
    message = alerts(project, "healthy").set_index("metric").message["clicks_per_user"]
    assert all(name in message for name in ("'click'", "'page_view'", "'purchase'", "click_event"))


def test_every_row_is_counted(project):
    counts = project.rows("experiment_inputs").set_index(["source_name", "outcome"]).row_count
    assert counts["bots"].to_dict() == {"used": 500, "excluded_by_where": 250, "where_is_null": 250}
    for name in project.sources:
        assert counts[name].sum() == len(pd.read_csv(project.folder / f"{name}.csv", dtype=str))


def test_rows_whose_hashes_collide_are_not_identical(project):
    identical = project.rows("experiment_inputs", outcome="used_but_identical")
    counts = identical.set_index("source_name").row_count
    assert len(colliding_urls()) > 1
    visits = project.rows("twyman_row_tallies", outcome="used_but_identical", event_name="visit")
    assert counts["visits"] == 1 and visits.empty


def test_a_misspelt_variant_is_shown_but_no_other_cell(project):
    assert (
        project.rows("experiment_inputs", outcome="unknown_variant").example.item() == "treatmnet"
    )
    kept = project.rows("twyman_history").to_csv()
    staged = {project.out / "warehouse.duckdb", *project.out.glob("*.copies/*/*/rows.parquet")}
    written = [path for path in project.out.rglob("*") if path.is_file() and path not in staged]
    for cell in (SECRET, "$10.25"):
        assert cell not in kept
        assert [path for path in written if cell.encode() in path.read_bytes()] == []
