import dataclasses
import doctest
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import twyman
from testbed.calibration import designs
from twyman import api, mean_effect, quantile_effect
from twyman.stats import power

Y, TREATED = [1, 2, 3, 2, 4, 6], [0, 0, 0, 1, 1, 1]


def modules_after(code):
    script = f"import sys, twyman; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_imports_stay_light():
    heavy = {"dbt", "great_expectations", "pandas", "duckdb", "scipy.stats"}

    assert "numpy" not in modules_after("twyman.sample_size(0.1, 0.2); twyman.__version__")
    assert not heavy & modules_after("twyman.mean_effect")
    assert not hasattr(twyman, "median_effect")


@pytest.mark.parametrize("module", [api, power])
def test_documented_examples_run(module):
    assert tuple(doctest.testmod(module)) == (0, 1)


@pytest.mark.parametrize("covariate", [7.0, math.nan, None])
@pytest.mark.parametrize("copies", [1, 200])
def test_a_useless_covariate_changes_nothing(covariate, copies):
    y, treated, covariates = Y * copies, TREATED * copies, [covariate] * 6 * copies

    result = mean_effect(y, treated, covariates=covariates)

    assert result == mean_effect(y, treated)
    assert (result.effect, result.variance_reduction) == (2, 0)
    assert quantile_effect(y, treated, 0.5, covariates) == quantile_effect(y, treated, 0.5)


def test_a_missing_covariate_keeps_the_user(rng):
    y, arm, x = designs.udemy_arrays(rng)
    x = np.where(rng.random(len(x)) < 0.3, np.nan, 1e9 + x)

    result = mean_effect(y, arm, covariates=x)

    by_hand = mean_effect(y, arm, covariates=np.c_[np.nan_to_num(x - 1e9), np.isnan(x)])
    assert result.control_value == pytest.approx(y[arm == 0].mean())
    assert (result.effect, result.std_error) == pytest.approx((by_hand.effect, by_hand.std_error))
    assert result.variance_reduction > 0.45


def test_an_average_skips_users_without_a_value():
    revenue, has_value = [10, 0, 0, 8, 12, 4, 6], [1, 0, 0, 1, 1, 1, 1]
    treated = [0, 0, 0, 1, 1, 1, 1]

    assert mean_effect(revenue, treated).control_value == pytest.approx(10 / 3)
    assert mean_effect(revenue, treated, has_value).control_value == pytest.approx(10)


def test_pandas_with_its_nulls_gives_what_numpy_does(rng):
    y, arm, x = designs.udemy_arrays(rng, 1000)
    table = np.c_[np.where(x > 1, np.nan, x), x > 0]
    frame = pd.DataFrame({"x": table[:, 0], "flag": x > 0, "y": y, "arm": arm == 1})
    frame = frame.convert_dtypes()

    assert quantile_effect(frame.y, frame.arm, 0.5, frame[["x", "flag"]]) == quantile_effect(
        y, arm, 0.5, table
    )


@pytest.mark.parametrize("estimator", ["calibrated", "published"])
def test_several_levels_give_what_each_does_alone(rng, estimator):
    y, arm, x = designs.udemy_arrays(rng, 3000)

    results = quantile_effect(y, arm, [0.9, 0.25, 0.999], x, estimator=estimator)

    assert [result.status for result in results] == ["ok", "ok", "insufficient_data"]
    alone = quantile_effect(y, arm, 0.25, x, estimator=estimator)
    assert (results[1].effect, results[1].ci_low) == pytest.approx((alone.effect, alone.ci_low))


def test_a_flag_that_is_nearly_always_set_still_adjusts(rng):
    flag, arm = rng.random(20_000) < 0.95, rng.random(20_000) < 0.5
    y = 10 * flag + rng.normal(size=20_000)

    assert quantile_effect(y, arm, 0.06, flag).variance_reduction > 0.5


def test_counts_of_earlier_events_halve_the_variance_of_an_event_quantile(rng):
    sample = designs.load_times(rng, users=40_000)

    result = quantile_effect(
        sample.y, sample.arm, 0.75, np.column_stack(sample.features), sample.owners
    )

    assert result.variance_reduction > 0.45


@pytest.mark.parametrize(
    ("result", "status"),
    [
        (mean_effect([], []), "insufficient_data"),
        (mean_effect([5, 4, 6], [0, 1, 1]), "insufficient_data"),
        (mean_effect([0, 0, 0, 0], [0, 0, 1, 1]), "zero_variance"),
        (mean_effect([1, math.nan, 3, 4], [0, 0, 1, 1]), "invalid_input"),
        (mean_effect([1, 2, 1, 2], [0, 0, 1, 1], [1, 1, 0, 0]), "undefined"),
        (quantile_effect([], [], 0.5, []), "insufficient_data"),
        (quantile_effect([], TREATED, 0.5, users=[]), "insufficient_data"),
        (quantile_effect(Y, [1] * 6, 0.5, Y, estimator="published"), "insufficient_data"),
        (quantile_effect([math.nan, math.nan, 1, *range(57)], TREATED * 10, 0.5), "invalid_input"),
        (quantile_effect([1] * 60, TREATED * 10, 0.5, estimator="published"), "zero_variance"),
    ],
)
def test_no_estimate_is_a_status_and_never_nan(result, status):
    assert (result.status, result.p_value, result.ci_low) == (status, None, None)
    assert result.message
    assert all(value == value for value in dataclasses.astuple(result))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"y": Y[:5]}, "y has 5 entries, but treated has 6"),
        ({"y": list("abcdef")}, "y must hold numbers"),
        ({"y": [Y]}, "one-dimensional"),
        ({"treated": [0, 0, 1, 1, 2, 2]}, "only 0 and 1"),
        ({"treated": [0, 0, 1, 1, 1, math.nan]}, "only 0 and 1"),
        ({"treated": list("aaabbb")}, "treated must hold numbers"),
        ({"p": 75}, "0.75 for p75"),
        ({"alpha": 0}, "alpha"),
        ({"covariates": [Y, Y]}, "one row for each of 6 users"),
        ({"covariates": [math.inf] * 6}, "infinite"),
        ({"users": [0, 1, 2, 3, 4, -1]}, "integers from 0 to 5"),
        ({"users": [0, 1]}, "one entry for each"),
        ({"estimator": "best"}, "'calibrated' or 'published'"),
        ({"estimator": "published", "users": range(6)}, "one value per user"),
    ],
)
def test_bad_arguments_are_named(change, complaint):
    with pytest.raises(ValueError, match=complaint):
        quantile_effect(**{"y": Y, "treated": TREATED, "p": 0.5} | change)
