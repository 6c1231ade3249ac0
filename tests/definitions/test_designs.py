"""Designs that cannot be right are refused before any heavy work, by name."""

import duckdb
import pandas as pd
import pytest

from tests.harness import Project, experiment
from twyman.definitions.loading import load_definitions
from twyman.errors import InputError
from twyman.plan.compiler import compile_plan
from twyman.warehouse.duck import DuckWarehouse

SLOTS = {"by": "city", "minutes": 60}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"phases": [{"start": "2026-03-09"}, {"start": "2026-03-05"}]}, "in order"),
        ({"phases": [{"start": "2026-03-02"}]}, "after the start"),
        ({"phases": [{"start": "2026-04-02"}]}, "begins after the experiment's 14 days"),
        ({"phases": [{"start": "2026-03-09", "variants": {"treatmnt": 1}}]}, "'treatment'"),
        ({"phases": [{"start": "2026-03-09"}], "early_stopping": True}, "cannot go with phases"),
        ({"unit": "acount_id"}, "no source has a column 'acount_id'.*'account_id'"),
        ({"switchback": SLOTS, "unit": "account_id"}, "cannot have `unit`"),
        ({"switchback": SLOTS | {"washout_minutes": 60}}, "less than minutes"),
        ({"switchback": SLOTS | {"by": "town"}}, "assignments have no column 'town'"),
        ({"switchback": SLOTS | {"minutes": 120}}, "typically 60 minutes apart"),
        ({"switchback": SLOTS, "primary": "sessions_per_user"}, "sessions has no column 'city'"),
        ({"switchback": SLOTS, "primary": "active_days"}, "'active_days' follows users"),
    ],
)
def test_it_is_refused(changes, words, tmp_path):
    times = pd.date_range("2026-03-02", periods=30, freq="h")
    rows = pd.DataFrame({"user_id": "u", "account_id": "a", "city": "Oslo"}, range(30))
    project = Project(tmp_path).write(
        events=rows.assign(occurred_at=times, event_name="click"),
        assignments=rows.assign(assigned_at=times, variant="control"),
    )
    project.define(experiments={"e": experiment(**{"primary": "clicks_per_user"} | changes)})

    with pytest.raises(InputError, match=words):
        warehouse = DuckWarehouse(duckdb.connect())
        compile_plan(load_definitions(project.config), 2**51, {}, tmp_path, warehouse)
