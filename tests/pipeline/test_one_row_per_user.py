"""Awkward values, from a file with one row per user. Each has its own experiment."""

import numpy as np
import pandas as pd
import pytest

import twyman
from tests import reference as ref
from tests.harness import Project
from twyman.project import PROJECT_DIR

RNG = np.random.default_rng(5)
LOAD_TIMES = [RNG.lognormal(7, 0.6, 3000), RNG.lognormal(6.96, 0.6, 3000)]
SAMPLES = {  # control's values, then the treatment's
    "negative": [[-9, -11], [-4, -6]],
    "zero_control": [[-1, 1], [1, 3]],
    "mostly_zero": [[0] * 995 + [100] * 5] * 2,
    "one_user": [[5], [4, 6]],
    "all_zero": [[0, 0], [0, 0]],
    "one_constant": [[5, 5, 5], [4, 6, 8]],
    "huge": [[1e9 + 1, 1e9 + 2, 1e9 + 3], [1e9, 1e9, 1e9]],
    "proportional": [[0.1, 0.2, 0.3], [0.1, 0.2, 0.3]],
    "constant_covariate": [[1, 2, 3], [2, 4, 6]],
    "null_covariate": [[1, 2, 3], [2, 4, 6]],
    "same_as_covariate": [[0, 1] * 100, [0, 1, 1, 1] * 50],
    "twenty": [range(1, 21), range(1, 21)],
    "milliseconds": LOAD_TIMES,
    "tiny_units": [values / 1e6 for values in LOAD_TIMES],
    "rounded": [values.round(-2) for values in LOAD_TIMES],
    "counts": [RNG.poisson(3, 3000), RNG.poisson(3.3, 3000)],
    "rare_spend": [RNG.lognormal(3, 1, 5000) * (RNG.random(5000) < 0.08) for _ in "AB"],
    "narrow": [RNG.normal(1e6, 0.01, 3000), RNG.normal(1e6, 0.011, 3000)],
    "around_zero": [RNG.normal(0, 1, 3000), RNG.normal(0.1, 1, 3000)],
    "heavy_tail": [RNG.pareto(0.8, 3000), RNG.pareto(0.8, 3000)],
    "timeouts": [np.minimum(values, 2900) for values in LOAD_TIMES],
}
LEVELS = {"p50": 0.5, "p75": 0.75, "p95": 0.95, "p99": 0.99}
FILLERS = [f"filler_{number}" for number in range(200 - len(SAMPLES))]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    samples = SAMPLES | {name: [[0, 2], [n, n + 2]] for n, name in enumerate(FILLERS)}
    users = pd.DataFrame(
        [
            (name, variant, float(y), position + 1)
            for name, arms in samples.items()
            for variant, values in zip("AB", arms, strict=True)
            for position, y in enumerate(values)
        ],
        columns=["experiment_id", "variant", "y", "d"],
    )
    users["x"] = users.y.where(users.experiment_id == "same_as_covariate", 7.0)
    users.loc[users.experiment_id == "null_covariate", "x"] = None

    rows = {"of": "assignments", "value": "y"}
    metrics = {
        "y": {"type": "sum", **rows},
        "d": {"type": "sum", **rows, "value": "d"},
        "capped": {"type": "sum", **rows, "cap": "p99"},
        "y_over_d": {"type": "ratio", "numerator": "y", "denominator": "d"},
    } | {name: {"type": "quantile", **rows, "p": p} for name, p in LEVELS.items()}
    plan = {"control": "A", "variants": {"A": 1, "B": 1}, "primary": "y"}
    experiments = {name: plan | {"metrics": []} for name in FILLERS} | {
        name: plan | {"covariates": ["x"] * name.endswith("covariate")} for name in SAMPLES
    }
    project = Project(tmp_path_factory.mktemp("values")).write(assignments=users)
    return project.define(metrics=metrics, experiments=experiments).run()


def test_lift_is_over_the_size_of_control(project):
    negative, zero = (project.result(name, "y") for name in ("negative", "zero_control"))
    assert (negative.effect, negative.lift) == pytest.approx((5, 0.5))
    assert zero.effect == pytest.approx(2) and pd.isna(zero.lift)


def test_a_cap_comes_from_positive_values(project):
    assert project.result("mostly_zero", "capped").control_value == pytest.approx(0.5)


def test_too_few_users_or_no_spread_gives_no_p_value(project):
    for name, status in (("one_user", "insufficient_data"), ("all_zero", "zero_variance")):
        row = project.result(name, "y")
        assert row.status == status and pd.isna(row.p_value)
    row = project.result("one_constant", "y")
    assert (row.effect, row.p_value) == pytest.approx((1, 0.477767), abs=1e-6)


def test_variance_survives_rounding(project):
    assert 3 * project.result("huge", "y").std_error ** 2 == pytest.approx(1)
    assert project.result("proportional", "y_over_d").status == "zero_variance"


@pytest.mark.parametrize("name", ["constant_covariate", "null_covariate"])
def test_a_useless_covariate_changes_nothing_and_drops_no_one(project, name):
    row = project.result(name, "y")
    assert (row.control_users, row.variant_users, row.variance_reduction) == (3, 3, 0)
    assert (row.effect, row.p_value) == pytest.approx((2, 0.220881), abs=1e-6)


def test_a_metric_equal_to_its_covariate_has_no_variance_left(project):
    row = project.result("same_as_covariate", "y")
    assert row.status == "zero_variance" and not row.is_significant
    assert (row.effect, row.plain_effect) == pytest.approx((0, 0.25))
    assert row.plain_std_error == pytest.approx(ref.welch(*SAMPLES["same_as_covariate"]).std_error)


def test_a_far_quantile_of_few_users_has_no_interval(project):
    row = project.result("twenty", "p99")
    assert (row.status, row.control_value) == ("insufficient_data", 20) and pd.isna(row.ci_low)


@pytest.mark.parametrize("metric", ["y", *LEVELS])
def test_units_change_no_p_value(project, metric):
    large, small = (project.result(name, metric) for name in ("milliseconds", "tiny_units"))
    assert small.p_value == pytest.approx(large.p_value, rel=1e-6)


def test_rounded_values_keep_an_interval_around_the_truth(project):
    row = project.result("rounded", "p75")
    truth = np.diff(np.exp(np.array([7, 6.96]) + 0.6 * 0.67449).round(-2)).item()
    assert row.ci_low <= truth <= row.ci_high and row.ci_high - row.ci_low >= 100


@pytest.mark.parametrize("metric", LEVELS)
@pytest.mark.parametrize("name", list(SAMPLES)[-9:])
def test_bins_lose_nothing_of_a_quantile(project, name, metric):
    arms, p, row = SAMPLES[name], LEVELS[metric], project.result(name, metric)
    exact = twyman.quantile_effect(np.concatenate(arms), np.repeat([0, 1], len(arms[0])), p)
    expected = *(ref.quantile(arm, p) for arm in arms), ref.quantile_difference(*arms, p)
    found = row.control_value, row.variant_value, row.effect
    assert found == pytest.approx(expected, abs=0.05 * exact.std_error, rel=0)
    ends = exact.ci_low, exact.ci_high
    assert (row.ci_low, row.ci_high) == pytest.approx(ends, abs=0.15 * exact.std_error, rel=0)


def test_200_experiments_add_rows_and_no_tables(project):
    effects = project.rows("experiment_results", metric="y").set_index("experiment_id").effect
    assert len(effects) == 200
    assert list(effects[FILLERS]) == pytest.approx(range(len(FILLERS)))
    tables = project.query("show tables").name.str.removeprefix("twyman_")
    models = {path.stem.removeprefix("twyman_") for path in (PROJECT_DIR / "models").rglob("*.*")}
    assert set(tables) <= models
