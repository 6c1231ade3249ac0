import duckdb
import numpy as np
import pandas as pd
import pytest

from twyman.definitions.loading import load_definitions
from twyman.errors import InputError
from twyman.starters.drafting import Request, draft_definitions, save
from twyman.warehouse.duck import DuckWarehouse

USERS = 1200


@pytest.fixture
def users():
    rng = np.random.default_rng(4)
    return pd.DataFrame(
        {
            "Row": range(USERS),
            "accountId": rng.integers(50, size=USERS),
            "ticket": rng.choice(10**9, USERS, replace=False),
            "Test Group": rng.choice(["no", "yes", "NA", ""], USERS, p=[0.3, 0.6, 0.05, 0.05]),
            "Spend (€)": np.where(rng.random(USERS) < 0.1, np.nan, rng.exponential(9, USERS)),
            "created_at": 1_773_000_000 + rng.integers(99, size=USERS),
            "paid": rng.random(USERS) < 0.4,
            "sessions": rng.poisson(3, USERS),
            "country": rng.choice(["DE", "FR"], USERS),
            "assigned_at": "03/04/2026",
            "experiment_id": "spring",
        }
    )


@pytest.fixture
def draft(users, tmp_path):
    def draft(rows=users, **options):
        rows.to_csv(tmp_path / "export.csv", index=False)
        options = {"variant": "test group", "control": "no"} | options
        with duckdb.connect() as connection:
            location = {"path": str(tmp_path / "export.csv")}
            request = Request("export", **options)
            return draft_definitions(request, location, DuckWarehouse(connection))

    return draft


def test_numbers_and_booleans_are_metrics_but_ids_are_not(draft):
    drafted = draft()
    assert list(drafted.document["metrics"]) == ["Spend (€)", "paid", "sessions"]
    assert any(
        "ids or times: Row, accountId, ticket, created_at." in note for note in drafted.notes
    )
    assert drafted.document["experiments"]["export"] == {"control": "no", "variants": ["no", "yes"]}


def test_every_option_reaches_the_definitions(draft):
    document = draft(
        user="ticket",
        metrics=["spend (€)", "paid"],
        lower_is_better=["Spend (€)"],
        covariates=["sessions"],
        segments=["Country"],
        quantiles=["p99.9", "sessions:0.5"],
        weights=["no=1, yes=2"],
    ).document
    assert document["sources"]["assignments"]["columns"]["user_id"] == "ticket"
    assert document["experiments"]["export"] == {
        **{"control": "no", "variants": {"no": 1, "yes": 2}, "primary": "Spend (€)"},
        **{"covariates": ["sessions"], "segments": ["country"]},
    }
    assert {name: (m.get("p"), m.get("better")) for name, m in document["metrics"].items()} == {
        "Spend (€)": (None, "lower"),
        "paid": (None, None),
        "Spend (€)_p99.9": (0.999, "lower"),
        "sessions_p50": (0.5, None),
    }


def test_a_covariate_is_not_also_a_metric(draft):
    assert list(draft(covariates=["sessions"]).document["metrics"]) == ["Spend (€)", "paid"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "Test Grop"}, "--variant: .* Did you mean 'Test Group'"),
        ({"variant": "ticket"}, "--variant: .* has over 50"),
        ({"variant": "assigned_at"}, "--variant: .* has 1"),
        ({"control": "No"}, "--control: no row has the variant 'No'"),
        ({"metrics": ["country"]}, "--metric: 'country' holds neither"),
        ({"segments": ["contry"]}, "--segment: .* Did you mean 'country'"),
        ({"weights": ["no=1,yess=1"]}, "--weights: the rows also have 'yes'"),
        ({"weights": ["50/50"]}, "--weights: write '50/50' as"),
        ({"weights": ["no=half", "yes=1"]}, "--weights: 'half' is not a number"),
        ({"quantiles": ["90"]}, "--quantile: write a level such as"),
        ({"read": ["encodng=latin-1"]}, "--read encodng: .* Did you mean 'encoding'"),
    ],
)
def test_a_wrong_option_is_named(draft, options, message):
    with pytest.raises(InputError, match=message):
        draft(**options)


def test_two_experiments_are_never_pooled(draft, users):
    users.loc[:99, "experiment_id"] = "autumn"
    with pytest.raises(InputError, match="several experiments"):
        draft()
    source = draft(read=["where=experiment_id = 'autumn'"]).document["sources"]["assignments"]
    assert source["where"] == "experiment_id = 'autumn'"


def test_only_its_own_definitions_are_replaced(draft, tmp_path):
    path = tmp_path / "twyman.yml"
    save(draft(), path)
    save(draft(metrics=["paid"]), path)
    assert list(load_definitions(path).metrics) == ["paid"]
    path.write_text("mine")
    with pytest.raises(InputError, match="is your own"):
        save(draft(), path)
    assert path.read_text() == "mine"
