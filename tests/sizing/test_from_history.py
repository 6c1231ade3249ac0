"""Plans made by the pipeline from one history, then tried on thousands of fresh experiments."""

import numpy as np
import pandas as pd
import pytest

import twyman
from tests.harness import Project, command
from twyman.stats.quantiles import quantile_arms, quantile_effect

DAYS, POPULATION, TRAFFIC_SHARE, RUNS = 28, 100_000, 0.04, 2000
METRICS = {
    "spend": {"type": "sum", "of": "visits", "value": "spend"},
    "click_rate": {"type": "average", "of": "visits", "value": "clicked", "decide_on": "single"},
    "load_p75": {"type": "quantile", "of": "visits", "value": "load_time", "p": 0.75},
}
WEIGHTS = {"spend": [1, 1], "click_rate": [2, 1, 1], "load_p75": [7, 3]}


def visits(rng, users, lift=lambda user, day: 1):
    """Users differ in their visits, spend, clicks and speed."""
    user = np.repeat(np.arange(users), rng.poisson(DAYS * rng.gamma(1.5, 0.15, users)))
    day = rng.uniform(0, DAYS, len(user))
    first = np.full(users, np.inf)
    np.minimum.at(first, user[day >= DAYS - 14], day[day >= DAYS - 14])
    effect = np.where(day >= first[user], lift(user, day), 1)
    taste, speed = rng.normal(size=(2, users))[:, user]
    return first, {
        "user": user,
        "day": day,
        "spend": effect * rng.lognormal(0.3 * taste, 0.4),
        "clicked": rng.random(len(user)) < effect * 0.75 * rng.beta(2, 2, users)[user],
        "load_time": effect * rng.lognormal(0.5 * speed, 0.4),
    }


def is_detected(rng, metric, lift):
    users = round(POPULATION * TRAFFIC_SHARE)
    weights = np.array(WEIGHTS[metric]) / sum(WEIGHTS[metric])
    arm = rng.choice(len(weights), users, p=weights)
    first, rows = visits(rng, users, lambda user, day: np.where(arm[user] == 1, 1 + lift, 1))
    compared = np.isfinite(first) & (arm <= 1)
    since = rows["day"] - first[rows["user"]]
    during, before = since >= 0, (since < 0) & (since >= -14)

    def totals(values, period):
        return np.bincount(rows["user"], values * period, users)[compared]

    treated, earlier = arm[compared] == 1, totals(1, before)
    left, visited = DAYS - first[compared], totals(1, since < 0)
    if metric == "spend":
        spent = totals(rows["spend"], since < 0)
        features = np.c_[totals(rows["spend"], before), earlier > 0, left * spent, left, spent]
        result = twyman.mean_effect(totals(rows["spend"], during), treated, covariates=features)
    elif metric == "click_rate":
        features = np.column_stack([totals(rows["clicked"], before), earlier, earlier > 0])
        clicked = totals(rows["clicked"], since < 0)
        features = np.c_[features, left * clicked, left * visited, left, clicked, visited]
        clicks = totals(rows["clicked"], during)
        result = twyman.mean_effect(clicks, treated, totals(1, during), features)
    else:
        fast = rows["load_time"] <= np.quantile(rows["load_time"][before], 0.75)
        features = np.column_stack([totals(fast, before), earlier, earlier > 0])
        usual = totals(rows["load_time"], since < 0) / np.maximum(visited, 1)
        edges = [0, *np.quantile(usual[visited > 0], [0.5, 0.8, 0.2, 0.9, 0.7, 0.3, 0.95])]
        features = np.column_stack([features, *(left * visited * (usual > edge) for edge in edges)])
        counted = during & compared[rows["user"]]
        owners = (np.cumsum(compared) - 1)[rows["user"][counted]]
        # The array function would cut each of these features into steps again.
        values = rows["load_time"][counted]
        (arms,) = quantile_arms(values, (~treated, treated), [0.75], list(features.T), owners)
        result = quantile_effect(arms, 0.75)
    return result.p_value < 0.05 / (len(weights) - 1)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    rows = pd.DataFrame(visits(np.random.default_rng(1), POPULATION)[1])
    rows["user_id"] = rows.user.astype(str)
    rows["occurred_at"] = pd.Timestamp("2026-02-02") + pd.to_timedelta(rows.day, "D").dt.round("s")
    plans = {
        name: {"metric": name, "mde": 0.12, "weights": weights, "traffic_share": TRAFFIC_SHARE}
        for name, weights in WEIGHTS.items()
    }
    plans["hopeless"] = {"metric": "spend", "mde": 0.002}
    upcoming = {"start": "2026-04-01", "days": 14, "control": "a", "variants": {"a": 1, "b": 1}}
    return (
        Project(tmp_path_factory.mktemp("plans"))
        .write(visits=rows, assignments="user_id,variant")
        .define(
            metrics=METRICS,
            plans=plans,
            experiments={"next": upcoming | {"primary": "spend", "mde": 0.05}},
        )
        .run(as_of="2026-03-20")
    )


@pytest.mark.parametrize("metric", METRICS)
def test_the_effect_that_two_weeks_should_detect_is_found_four_times_in_five(project, metric):
    lift = project.rows("experiment_plans", plan_name=metric).shortest_run_mde.item()
    rng = np.random.default_rng(2)

    power = np.mean([is_detected(rng, metric, lift) for _ in range(RUNS)])

    print(f"{metric}: lift {lift:.3%}, power {power:.1%}")
    assert 0.77 <= power <= 0.83


def test_new_users_arrive_ever_more_slowly(project):
    plan = project.rows("experiment_plans", plan_name="next").iloc[0]

    # A gamma-distributed rate leaves (1 + 0.15 × days)^-1.5 of the users unseen.
    assert plan.days_needed == 14
    assert plan.users_expected == pytest.approx(POPULATION * (1 - 3.1**-1.5), rel=0.01)


def test_a_tiny_effect_is_not_feasible(project):
    plan = project.rows("experiment_plans", plan_name="hopeless").iloc[0]

    assert not plan.is_feasible
    assert "not feasible" in plan.message


def test_the_command_gives_the_table_s_plan(project):
    arguments = ["--metric", "spend", "--mde", 0.12, "--traffic-share", TRAFFIC_SHARE]

    done = command("twyman", "plan", *arguments, cwd=project.folder)

    assert done.stdout.strip() == project.rows("experiment_plans", plan_name="spend").message.item()
