"""A year of a shop's events in weekly files, with experiments early and late in it."""

import numpy as np
import pandas as pd

from tests.harness import experiment

FIRST, DAY = pd.Timestamp("2025-01-02"), pd.Timedelta(days=1)  # spans begin on Thursdays
DAYS, USERS = 364, 200
END = FIRST + DAYS * DAY


def on(day):
    return FIRST + day * DAY


def events():
    rng, count = np.random.default_rng(0), DAYS * 40
    users = rng.integers(USERS, size=count)
    return pd.DataFrame(
        {
            "event_id": [f"e{number}" for number in range(count)],
            "user_id": [f"u{user}" for user in users],
            "occurred_at": on(pd.Index(np.sort(rng.uniform(0, DAYS, count)))).floor("s"),
            "event_name": rng.choice(["page_view", "purchase"], count),
            "value": (rng.exponential(size=count) * (1 + users % 20)).round(2),
        }
    )


def write_weeks(rows, folder, suffix="csv"):
    """Leaves alone the files that would not change."""
    folder.mkdir(exist_ok=True)
    for week, own in rows.groupby((rows.occurred_at - FIRST).dt.days // 7):
        path = folder / f"week_{week:02}.{suffix}"
        content = (
            own.to_csv(index=False).encode() if suffix == "csv" else own.to_parquet(index=False)
        )
        if not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)


def assignments(**days):
    """Everyone enters each experiment on its day."""
    return pd.concat(
        pd.DataFrame(
            {
                "experiment_id": name,
                "user_id": [f"u{user}" for user in range(USERS)],
                "variant": np.random.default_rng(day).permutation(["control", "treatment"] * 100),
                "assigned_at": on(day),
            }
        )
        for name, day in days.items()
    )


def entry(day, **changes):
    given = {"start": f"{on(day):%Y-%m-%d}", "primary": "revenue_per_user", "metrics": []}
    return experiment(**given | changes)
