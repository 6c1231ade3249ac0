"""A `history_days` under `pre_period_days` leaves the pre-period whole."""

import pandas as pd

from tests.harness import Project, experiment

START = pd.Timestamp("2026-03-02")


def test_the_pre_period_keeps_rows_from_before_the_history(tmp_path):
    users = pd.DataFrame({"user_id": ["a", "b"], "variant": ["control", "treatment"]})
    days = pd.DataFrame({"occurred_at": START + pd.to_timedelta([-20, -10, -2, 1], "D")})
    project = Project(tmp_path).write(
        assignments=users.assign(assigned_at=START),
        sales=users[["user_id"]].merge(days, how="cross"),
    )
    project.define(
        settings={"history_days": 3},
        metrics={"orders": {"type": "count", "of": "sales"}},
        experiments={"test": experiment(primary="orders", metrics=[])},
    ).run(as_of="2026-03-17")

    assert list(project.rows("user_metrics").orders__before) == [2, 2]
