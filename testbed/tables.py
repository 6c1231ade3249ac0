"""Reads and compares the tables that runs leave."""

from pathlib import Path

import duckdb
import pandas as pd

ACTIVITY = ("observations", "page_views", "sessions", "user_metrics")

Tables = dict[str, pd.DataFrame]


def read_tables(path: Path, also: tuple[str, ...] = ()) -> Tables:
    """Read-only, so that looking repairs nothing."""
    query = (
        "select table_name from information_schema.tables "
        "where table_name like 'experiment%' and table_name not like '%dbt%'"
    )
    with duckdb.connect(path, read_only=True) as database:
        names = [name for (name,) in database.sql(query).fetchall()] + list(also)
        return {name: database.sql(f"from {name} order by all").df() for name in names}


def differences(found: Tables, expected: Tables) -> dict[str, str]:
    """By table, but for the list of runs. The order of a sum may move a number's last digits."""
    differing = dict.fromkeys(found.keys() ^ expected.keys(), "is on one side only")
    for name in (found.keys() & expected.keys()) - {"experiment_runs"}:
        try:
            pd.testing.assert_frame_equal(found[name], expected[name], rtol=1e-9, atol=1e-9)
        except AssertionError as error:
            differing[name] = str(error)
    return differing


def verdict(found: Tables, old: Tables, new: Tables) -> str:
    """Whose results these are. The list of runs must tell the same story, and lose none."""
    runs = old["experiment_runs"]
    for name, expected, added in (("old", old, 0), ("new", new, 1)):
        listed = found["experiment_runs"]
        is_listed = len(listed) == len(runs) + added and listed[: len(runs)].equals(runs)
        if is_listed and not differences(found, expected):
            return name
    return "MIXED"
