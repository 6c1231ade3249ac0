"""Times that are only dates."""

import pytest

from twyman.definitions.source import Source
from twyman.sources import stage_source
from twyman.warehouse.duck import DuckWarehouse


@pytest.mark.parametrize(
    ("times", "zone", "expected"),
    [
        (["2026-03-02", "2026-03-03"], "UTC", [True, True]),
        (["2026-03-02 00:00:00", "2026-03-09 00:00:00"], "America/New_York", [True, True]),
        (["2026-09-05", "2026-09-06"], "America/Santiago", [True, True]),  # no midnight on the 6th
        (["2026-03-02 00:00:00", "2026-03-02 01:00:00"], "UTC", [False, False]),
        (["2026-03-02", "2026-03-02 00:00:00", "2026-03-02 09:30:00"], "UTC", [True, False, False]),
        (["1772409600", "1772409601"], "UTC", [False, False]),
        ([], "UTC", []),
    ],
)
def test_text(stage, times, zone, expected):
    content = "user_id,occurred_at\n" + "".join(f"u,{time}\n" for time in times)
    result = stage(content, kind="facts", timezone=zone)
    assert result["_is_date"] == expected
    assert result.staged.is_dated == (set(expected) == {True})


def test_a_date_column_alone_and_beside_a_file_of_times(stage, parquet):
    dates = parquet("select 'u' user_id, date '2026-03-02' occurred_at, 'a' event_name", "x/a.pq")
    parquet("select 'u' user_id, timestamp '2026-03-02 10:00:00' occurred_at", "x/b.pq")
    assert stage(path=dates, timezone="Asia/Kolkata").staged.is_dated
    assert stage(path="x", kind="facts")["_is_date"] == [True, False]


def test_a_glance_judges_by_the_first_rows(db, parquet, tmp_path):
    last = "interval (n // 49999) hour"
    path = parquet(
        f"select 'u' user_id, date '2026-03-02' + {last} occurred_at from range(50000) t(n)"
    )
    given = {
        "relation": None,
        "base_dir": tmp_path,
        "mentioned": (),
        "warehouse": DuckWarehouse(db),
    }

    for is_glance in (True, False):
        staged = stage_source("f", Source(path=path), kind="facts", is_glance=is_glance, **given)
        assert staged.is_dated == is_glance
