"""The long history: what it gains, that it does no harm, and that sources may prune it."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import twyman
from tests.harness import PUBLIC_DATA, Project, experiment, needs_public_data

START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
SPLITS = 120
SPEND = {"type": "sum", "value": "value"}


def purchases(rng, name, users, rate_spread, value_spread):
    """Over the 90 days before the start, and the 28 after it."""
    user = np.repeat(np.arange(users), rng.poisson(18 * rng.lognormal(0, rate_spread, users)))
    return pd.DataFrame(
        {
            "user_id": [f"{name}-{number}" for number in user],
            "occurred_at": START + pd.to_timedelta(rng.integers(-90 * 24, 28 * 24, len(user)), "h"),
            "value": rng.lognormal(0, value_spread, len(user)),
        }
    )


def split(rng, rows, name, start=START, days=14):
    """Users enter at their first row."""
    inside = rows[rows.occurred_at.between(start, start + days * DAY, "left")]
    users = inside.groupby("user_id").occurred_at.min().reset_index(name="assigned_at")
    variants = rng.choice(["control", "treatment"], len(users))
    return users.assign(experiment_id=name, variant=variants)


def results(folder, sources, as_of=None, **definitions):
    project = Project(folder).write(**sources).define(**definitions).run(as_of=as_of)
    return project.rows("experiment_results").set_index(["metric", "experiment_id"]).sort_index()


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    """Steady users, and some whose past is mostly one freak purchase. All are split many times."""
    rng = np.random.default_rng(0)
    rows = {"steady": purchases(rng, "s", 1200, 0.8, 0.5), "freak": purchases(rng, "f", 1200, 0, 1)}
    freak = rows["freak"]
    buyer = freak.user_id[freak.occurred_at.between(START, START + DAY)].iloc[0]
    freak.loc[len(freak)] = buyer, START - 50 * DAY, 1e5
    rosters = {f"{n}_{k}": split(rng, rows[n], f"{n}_{k}") for n in rows for k in range(SPLITS)}
    sources = rows | {"assignments": pd.concat(rosters.values())}
    definitions = {
        "metrics": {name: SPEND | {"of": name} for name in rows},
        "experiments": {name: experiment(metrics=[name.split("_")[0]]) for name in rosters},
    }

    def run(**settings):
        folder = tmp_path_factory.mktemp("worlds")
        return results(folder, sources, "2026-03-17", settings=settings, **definitions)

    return rows, rosters, run(), run(history_days=0), run


def test_no_long_history_is_cuped_over_14_days(worlds):
    rows, rosters, _, cuped, _ = worlds
    roster = rosters["steady_0"].set_index("user_id")
    own = rows["steady"].join(roster, on="user_id", how="inner")
    since = (own.occurred_at - own.assigned_at) / DAY
    now, before = (
        own[chosen].groupby("user_id").value.sum().reindex(roster.index, fill_value=0)
        for chosen in (
            (since >= 0) & (own.occurred_at < START + 14 * DAY),
            since.between(-14, 0, "left"),
        )
    )

    expected = twyman.mean_effect(
        now, roster.variant == "treatment", None, np.c_[before, before > 0]
    )

    row = cuped.loc["steady", "steady_0"]
    assert (row.effect, row.std_error) == pytest.approx((expected.effect, expected.std_error))


def test_no_pre_period_is_no_history_at_all(worlds):
    plain = worlds[-1](pre_period_days=0)

    assert (plain.features_used == 0).all()
    assert plain.effect.tolist() == plain.plain_effect.tolist()


@pytest.mark.parametrize(("world", "least_gain"), [("steady", 1.2), ("freak", 0.97)])
def test_estimates_really_scatter_less(worlds, world, least_gain):
    ours, cuped = (run.loc[world] for run in worlds[2:4])

    assert (cuped.effect**2).mean() / (ours.effect**2).mean() > least_gain
    assert (ours.std_error <= cuped.std_error * (1 + 1e-9)).all()
    assert (ours.effect / ours.std_error).std() == pytest.approx(1, abs=0.2)


@pytest.fixture(scope="module")
def pruned(tmp_path_factory):
    """Two nights of sources that keep 45 days. `late` gets its last day only on the second."""
    rng, project = np.random.default_rng(1), Project(tmp_path_factory.mktemp("pruned"))
    days = {"running": 28, "complete": 14, "late": 14}
    rows = {name: purchases(rng, name, 1200, 0.8, 0.5) for name in days}
    assignments = pd.concat(split(rng, rows[name], name, days=days[name]) for name in days)
    nights = []
    for as_of in (START + 15 * DAY, START + 18 * DAY):
        kept = {name: own[own.occurred_at >= as_of - 45 * DAY] for name, own in rows.items()}
        if not nights:
            is_late = (kept["late"].occurred_at - START) // DAY == 13
            kept["late"] = kept["late"][~is_late | (kept["late"].index % 2 == 0)]
        project.write(assignments=assignments, **kept).define(
            metrics={name: SPEND | {"of": name} for name in days},
            experiments={n: experiment(primary=n, metrics=[], days=days[n]) for n in days},
        )
        project.run(as_of=as_of.isoformat())
        nights.append(project.rows("experiment_results").set_index("experiment_id"))
    losses = project.rows("experiment_checks", check_name="data_loss")
    return *nights, dict(zip(losses.experiment_id, losses.status, strict=True))


def test_pruning_is_no_loss_to_a_running_experiment(pruned):
    first, second, losses = pruned

    assert "running" not in losses
    assert second.control_value["running"] != first.control_value["running"]


def test_pruning_moves_no_complete_result(pruned):
    first, second, losses = pruned

    assert first.features_used["complete"] > 2
    assert_frame_equal(second.loc[["complete"]], first.loc[["complete"]])
    assert losses["complete"] == "note"


def test_pruning_does_not_shut_out_a_late_load(pruned):
    first, second, losses = pruned

    assert second.control_value["late"] > first.control_value["late"]
    assert "late" not in losses


@needs_public_data
def test_the_gain_on_public_logs(tmp_path):
    def log(file, user, time):
        rows = pd.read_csv(PUBLIC_DATA / file, parse_dates=[time]).drop_duplicates()
        return rows.rename(columns={user: "user_id", time: "occurred_at"}).astype({"user_id": str})

    logs = {
        "grocery": log("complete_journey.csv.gz", "household_id", "bought_at"),
        "wikimedia": log("wikimedia_events.csv.gz", "uuid", "timestamp"),
        "vanguard": log("vanguard/events.csv.gz", "client_id", "date_time"),
    }
    metrics = {name: {"type": "count", "of": name} for name in logs}
    metrics["spend"] = {"type": "sum", "of": "grocery", "value": "spend"}
    periods = [("grocery", 100 + 14 * number, 14) for number in range(18)]
    rng, rosters, experiments = np.random.default_rng(2), [], {}
    for source, day, days in [*periods, ("wikimedia", 7, 9), ("vanguard", 33, 14)]:
        start = logs[source].occurred_at.min().normalize() + day * DAY
        rosters.append(split(rng, logs[source], f"{source}_{day}", start, days))
        own = [name for name, metric in metrics.items() if metric["of"] == source]
        experiments[f"{source}_{day}"] = experiment(start=f"{start:%F}", days=days, metrics=own)
    sources = logs | {"assignments": pd.concat(rosters)}

    cuped, ours = (
        results(tmp_path / name, sources, settings=own, metrics=metrics, experiments=experiments)
        for name, own in {"cuped": {"history_days": 0}, "ours": {}}.items()
    )

    gain = (cuped.std_error**2).groupby("metric").sum() / (ours.std_error**2).groupby(
        "metric"
    ).sum()
    assert gain["spend"] >= 1.3 and gain["grocery"] >= 1.2
    assert gain["wikimedia"] >= 0.97 and gain["vanguard"] >= 0.97
