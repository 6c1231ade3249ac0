"""The whole fold on awkward values, against NumPy and the exact quantile estimator."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx

import twyman
from testbed.folding import in_memory, plan_of
from tests.stats.awkward import AWKWARD
from twyman.analysis.aggregates import Aggregates
from twyman.analysis.evidence import gather
from twyman.plan.clock import DAY
from twyman.summaries.blocks import TOTALS

START = pd.Timestamp("2026-03-02")
START_US = START.value // 1000
LEVELS, CAPS = (0.1, 0.5, 0.75, 0.99), (0.5, 0.99)
OF_ROWS = {"of": "activity", "value": "amount"}
METRICS = {
    "total": {"type": "sum", **OF_ROWS},
    **{
        f"capped_{n}": {"type": "sum", **OF_ROWS, "cap": f"p{100 * p:g}"}
        for n, p in enumerate(CAPS)
    },
    **{f"rows_{n}": {"type": "quantile", **OF_ROWS, "p": p} for n, p in enumerate(LEVELS)},
    **{f"users_{n}": {"type": "quantile", "of": "total", "p": p} for n, p in enumerate(LEVELS)},
}


@cache
def plan():
    experiment = {"start": "2026-03-02", "days": 1, "control": "a", "variants": {"a": 1, "b": 1}}
    experiment |= {"metrics": list(METRICS)}
    rows = {
        "assignments": {"user_id": "u", "variant": "a"},
        "activity": {"user_id": "u", "occurred_at": START, "amount": 1.0},
    }
    return plan_of({"metrics": METRICS, "experiments": {"e": experiment}}, rows, START_US + DAY)


class Users:
    """Most have one row, and a fifth have several. Nobody has a pre-period."""

    def __init__(self, kind, count):
        rng, self.kind = np.random.default_rng(11), kind
        self.arm = rng.integers(2, size=count)
        rows = 1 + rng.poisson(3, count) * (rng.random(count) < 0.2)
        self.owners = rng.permutation(np.repeat(np.arange(count), rows))
        self.values = AWKWARD[kind](rng, len(self.owners))
        self.totals = np.bincount(self.owners, self.values)

    def folded(self, blocks):
        feed = in_memory(*(self._block(number, blocks) for number in range(blocks)))
        return gather(plan(), plan().analyses, Aggregates({}.get), feed)[0]

    def _block(self, number, blocks):
        users, is_own = np.arange(number, len(self.arm), blocks), self.owners % blocks == number
        amount, count = plan().metrics["rows_0"].totals
        totals = {
            "user_key": users,
            "analysis_key": plan().analyses[0].key,
            "variant_key": self.arm[users],
            amount.name: self.totals[users],
            count.name: np.bincount(self.owners)[users],
        } | dict.fromkeys(["exposed_us", "first_assigned_us"], START_US)
        rows = {"user_key": self.owners[is_own], amount.measure: self.values[is_own]}
        rows |= dict.fromkeys(["since_us", "until_us", "settled_us"], START_US + 1)
        nothing = {t.at(past).name: np.nan for t in (amount, count) for past in ("before", "long")}
        frames = {TOTALS: totals | nothing, amount.table: rows}
        return {name: pa.Table.from_pandas(pd.DataFrame(own)) for name, own in frames.items()}


@pytest.fixture(scope="module", params=AWKWARD)
def folded(request):
    users = Users(request.param, 40_000)
    return users, users.folded(1).headlines, users.folded(5).headlines


def test_caps_are_at_the_exact_percentiles(folded):
    users, *results = folded
    for number, level in enumerate(CAPS):
        cap = np.quantile(users.totals[users.totals > 0], level, method="inverted_cdf")
        for c in (headlines[f"capped_{number}", "b"] for headlines in results):
            assert [most for _, most in c.cohort.extremes(c.estimand.outcomes[0], None)] == [
                cap,
                cap,
            ]


@pytest.mark.parametrize("of", ["rows", "users"])
def test_quantiles_are_within_a_twentieth_of_a_standard_error_of_exact(folded, of):
    users, whole, _ = folded
    values, owners = (users.values, users.owners) if of == "rows" else (users.totals, None)
    for number, exact in enumerate(twyman.quantile_effect(values, users.arm, LEVELS, users=owners)):
        ours = whole[f"{of}_{number}", "b"].effect
        error = exact.std_error
        expected = exact.control_value, exact.effect
        assert (ours.control_value, ours.effect) == approx(expected, rel=0, abs=0.05 * error)
        # An end moves a whole row at a time, and at p99 one row is about 0.05 standard errors.
        low, high = ours.interval()
        widenings = exact.ci_low - low, high - exact.ci_high
        assert min(widenings) >= -0.1 * error
        # Bins take a tight cluster for a tie, and the interval for ties is wider.
        assert max(widenings) <= (0.5 if "cluster" in users.kind else 0.1) * error


def test_results_do_not_depend_on_the_blocks(folded):
    _, whole, split = folded
    for key, one in whole.items():
        assert split[key].users == one.users
        # A mean of 1e9 has no digits that fine.
        tolerance = max(1e-5 * one.effect.std_error, 2 * np.spacing(one.effect.control_value))
        assert split[key].effect.interval() == approx(one.effect.interval(), abs=tolerance), key


def test_summaries_do_not_grow_with_users():
    """Once there are enough of them to fill the bins."""
    fewer, more = (
        len(pickle.dumps(Users("negatives", count).folded(2).everyone.summaries))
        for count in (150_000, 600_000)
    )
    assert more < 1.25 * fewer
