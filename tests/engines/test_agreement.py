"""Users' divisions and time zones mean the same on DuckDB and Postgres."""

from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo, available_timezones

import duckdb
import pytest

from tests.engines.servers import postgres_server
from twyman.definitions.source import Source
from twyman.sources.context import Context
from twyman.sources.sql_text import enclosed
from twyman.sources.values import local_to_utc
from twyman.warehouse.dialect import DIALECTS


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def engine(request):
    dialect = DIALECTS[request.param]
    if request.param == "duckdb":
        yield SimpleNamespace(dialect=dialect, query=lambda sql: duckdb.sql(sql).fetchall())
    else:
        with postgres_server() as server:
            yield SimpleNamespace(dialect=dialect, query=server.query)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("six / zero", None),
        ("six/zero > 1", None),
        ("six % zero", None),
        ("six % four", 2),
        ("six/four", 1.5),
        ("six / four * 2 + 1", 4),
        ("six / four / 2", 0.75),
        ("1 + six / -(four - 1)", -1),
        ("six / (four / (zero + 2))", 3),
        ("six / (four / zero)", None),
        ("six / four ^ 2", 0.375),
        ("six / t.four::int", 1.5),
        ("coalesce(six / abs(zero), six / four) -- a / b", 1.5),
        ("six / case when zero = 0 then 0 else 1 end", None),
        ("case when six / zero > 1 then 1 else 2 end", 2),
        ("length('é/0') / four", 0.75),
        ("extract(epoch from interval '6 seconds' / four)", 1.5),
    ],
)
def test_division(engine, sql, expected):
    row = "(values (6, 4, 0)) as t (six, four, zero)"
    assert engine.query(f"select {enclosed(sql, engine.dialect)} from {row}") == [(expected,)]


def test_zones_whose_names_look_like_abbreviations(engine):
    zones = {zone for zone in available_timezones() if zone.isupper() and "/" not in zone}
    assert "CET" in zones
    for zone in zones:
        context = Context("events", Source(table="t", timezone=zone), engine)
        for local in (datetime(2026, 1, 15, 12), datetime(2026, 7, 15, 12)):
            expected = local.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC).replace(tzinfo=None)
            sql = local_to_utc(context, engine.dialect.time(local))
            assert engine.query(f"select {sql}") == [(expected,)], zone
