"""What the outliers check tries on a pooled ratio, and whether its advice would work."""

import numpy as np
import pandas as pd
import pytest

from twyman.definitions.loading import parse_definitions
from twyman.notebook.direct import find, in_memory
from twyman.warehouse.duck import DuckWarehouse

USERS = 2000
PRICES = {"of": "assignments", "value": "price"}
AVERAGE = PRICES | {"type": "average", "decide_on": "single"}
RATIO = {"type": "ratio", "numerator": "spend", "denominator": "rows"}


def rows_with(count, price):
    """One more user in b has that many rows at that price."""
    rng = np.random.default_rng(3)
    users = np.arange(USERS).repeat(1 + rng.poisson(4, USERS))
    prices = np.append(rng.gamma(4, 5, len(users)), [price] * count)
    users = np.append(users, [USERS + 1] * count)
    return pd.DataFrame(
        {"user_id": users, "variant": np.array(["a", "b"])[users % 2], "price": prices}
    )


def analysed(rows, metric):
    """The check's message, and the plain lift."""
    parts = {"spend": PRICES | {"type": "sum"}, "rows": PRICES | {"type": "count"}}
    document = {
        "sources": {"assignments": {"table": "frame"}},
        "metrics": parts | {"value": metric},
        "experiments": {"test": {"control": "a", "variants": ["a", "b"], "metrics": ["value"]}},
    }
    with in_memory() as connection:
        warehouse = DuckWarehouse(connection.register("frame", rows))
        tables = find(parse_definitions(document), warehouse).tables()
    (check,) = tables["experiment_checks"].to_pandas().query("check_name == 'outliers'").iloc
    (result,) = tables["experiment_results"].to_pandas().query("is_deciding").iloc
    return check.message, result.variant_value / result.control_value - 1


@pytest.mark.parametrize(
    ("metric", "count", "price", "advice", "is_cap_enough"),
    [
        (AVERAGE, 1, 50_000, "`cap: p99`", True),
        (AVERAGE, 2000, 30, "`decide_on: double`", False),
        (RATIO, 2000, 60, "`cap: p99`", True),
        (RATIO, 2000, 0, "no `cap` limits a denominator", False),
    ],
)
def test_a_cap_is_advised_only_where_it_would_help(metric, count, price, advice, is_cap_enough):
    rows = rows_with(count, price)
    message, lift = analysed(rows, metric)
    assert advice in message and abs(lift) > 0.1
    assert (abs(analysed(rows, metric | {"cap": "p99"})[1]) < 0.03) == is_cap_enough

    totals = rows.groupby(["variant", "user_id"]).price.agg(["sum", "size"])
    limits = totals.apply(lambda x: np.quantile(x[x > 0], 0.99, method="inverted_cdf"))
    arms = totals.mul((limits / totals).min(axis=1).clip(upper=1), axis=0).groupby("variant").sum()
    means = arms["sum"] / arms["size"]
    assert f"to {means.b / means.a - 1:+.1%}" in message and abs(means.b / means.a - 1) < 0.03
