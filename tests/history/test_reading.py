"""What sets the span, and which files and rows a reading of it takes."""

import os
import re

import duckdb
import pandas as pd
import pytest

from tests.harness import Project
from tests.history import year
from tests.history.year import END, on
from twyman.definitions.loading import load_definitions
from twyman.errors import InputError
from twyman.plan.clock import from_micros
from twyman.plan.reading import read_sources
from twyman.plan.reuse import entry_signatures
from twyman.plan.span import Record
from twyman.sources.copies import DataFile
from twyman.warehouse.duck import DuckWarehouse

EVENTS = year.events()
SINCE = on(245)  # for an experiment that starts on day 340
RECENT = EVENTS[EVENTS.occurred_at >= SINCE]
PLANS = {"next": {"metric": "revenue_per_user", "mde": 0.1}}


def micros(moment):
    return moment.value // 1000


@pytest.fixture
def db(tmp_path):
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        connection.execute("set TimeZone = 'Asia/Tokyo'")
        yield connection


@pytest.fixture
def project(tmp_path):
    assignments = year.assignments(old=20, recent=340)
    return Project(tmp_path).write(events=EVENTS, assignments=assignments)


@pytest.fixture
def read(project, db):
    """By default `old` is sealed."""

    def run(old=None, as_of=END, record=None, **given):
        experiments = {"old": old or year.entry(20), "recent": year.entry(340)}
        project.define(**{"experiments": experiments} | given)
        definitions = load_definitions(project.config)
        signature = entry_signatures(definitions)["old"]
        sealed = Record("old", False, micros(on(60)), signature, True, False)
        records = [sealed._replace(**record or {})]
        return read_sources(
            definitions, micros(as_of), {}, project.folder, DuckWarehouse(db), records=records
        )

    return run


def since_day(reading):
    since_us = reading.span.since_us
    return since_us and (from_micros(since_us) - year.FIRST).days


def weeks_opened(reading):
    return sorted({int(week) for week in re.findall(r"week_(\d+)", reading.staging.events.sql)})


def count(db, table):
    return db.sql(f"select count(*) from ({table.sql})").fetchall()[0][0]


@pytest.mark.parametrize(
    ("given", "day"),
    [
        ({}, 245),
        ({"settings": {"history_days": 0}}, 273),  # activity_days
        ({"settings": {"history_days": 0, "activity_days": 0}}, 308),
        ({"settings": {"activity_days": 300}}, 63),
        ({"settings": {"activity_days": 36500}}, None),
        ({"plans": PLANS}, 210),  # eight weeks, their history, and a week in case rows are late
        ({"old": year.entry(20, days=330)}, 14),  # its exposures, for the interaction
        ({"record": {"is_sealed": False}}, -77),
        ({"record": {"entry_signature": "before an edit"}}, -77),
        ({"record": {"is_sealed": False, "needs_every_row": True}}, None),
        ({"record": {"needs_every_row": True}}, 245),
        ({"as_of": on(50)}, None),  # earlier than the record
    ],
)
def test_the_span(read, given, day):
    reading = read(**given)

    assert since_day(reading) == day
    assert reading.span.left_behind == ({"old"} if (day or 0) > 0 else set())


def test_an_early_roster_needs_the_history_before_it(read, project, db):
    project.write(assignments=year.assignments(old=20, recent=200))
    reading = read()

    assert since_day(reading) == 105
    assert count(db, reading.staging.assignments) == year.USERS


def test_a_plan_looks_back_from_where_the_rows_end(read, project):
    project.write(events=EVENTS[EVENTS.occurred_at < on(300)])

    assert since_day(read(plans=PLANS)) == 147


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_old_file_is_not_opened_until_it_changes(read, project, db, suffix, monkeypatch):
    folder, sources = project.folder / "weeks", {"events": {"path": "weeks"}}
    year.write_weeks(EVENTS, folder, suffix)
    assert weeks_opened(read(sources=sources)) == list(range(35, 52))

    path = folder / f"week_03.{suffix}"
    versions = {file: DataFile(file, file).version for file in folder.iterdir()}
    status = path.stat()
    path.write_bytes(b"\0" * status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with monkeypatch.context() as unnoticed:
        unnoticed.setattr(DataFile, "version", property(lambda file: versions.get(file.path)))
        assert count(db, read(sources=sources).staging.events) == len(RECENT)

    with pytest.raises(InputError, match="sources.events"):
        read(sources=sources)

    moved = pd.concat([EVENTS[:5], RECENT[:2]])
    moved.to_csv(path, index=False) if suffix == "csv" else moved.to_parquet(path, index=False)
    assert count(db, read(sources=sources).staging.events) == len(RECENT) + 2
    assert len(weeks_opened(read(sources=sources, record={"is_sealed": False}))) == 52


def test_a_column_of_old_files_alone_is_null(read, project, db):
    year.write_weeks(EVENTS, project.folder / "weeks")
    year.write_weeks(EVENTS[EVENTS.occurred_at < on(7)].assign(tip=1), project.folder / "weeks")
    metrics = {"tips": {"type": "sum", "of": "observations", "value": "tip"}}
    given = {"sources": {"events": {"path": "weeks"}}, "metrics": metrics}

    for _ in range(2):
        reading = read(year.entry(20, primary="tips"), **given)
        counts = db.sql(f"select count(*), count(tip) from ({reading.staging.events.sql})")
        assert 0 not in weeks_opened(reading) and counts.fetchall()[0] == (len(RECENT), 0)


def test_a_link_from_before_the_span_still_counts(read, project, db):
    linked = EVENTS.assign(anonymous_id=pd.Series({0: "device"}, dtype="string"))
    year.write_weeks(linked, project.folder / "weeks", "parquet")

    for _ in range(2):
        staging = read(sources={"events": {"path": "weeks"}}).staging
        assert (count(db, staging.identities), count(db, staging.events)) == (1, len(RECENT))


def test_a_unit_from_before_the_span_still_counts(read, project, db):
    is_old = EVENTS.occurred_at < on(100)
    placed = EVENTS.assign(team=("of " + EVENTS.user_id).where(is_old))
    year.write_weeks(placed, project.folder / "weeks")

    for _ in range(2):
        staging = read(year.entry(20, unit="team"), sources={"events": {"path": "weeks"}}).staging
        teams = db.sql(f"select count(*), count(distinct team) from ({staging.assignments.sql})")
        assert teams.fetchall() == [(year.USERS, year.USERS)]
        assert count(db, staging.events) == len(RECENT)


@pytest.mark.parametrize(
    "events",
    [
        EVENTS[::40],
        EVENTS[EVENTS.occurred_at < on(200)],
        EVENTS.assign(occurred_at=EVENTS.occurred_at.mask(EVENTS.index % 150 == 0)),
    ],
    ids=["sparse", "stopped", "too many without a time for the span alone"],
)
def test_a_source_that_the_span_would_misjudge_is_read_whole(read, project, db, events):
    project.write(events=events)

    assert count(db, read().staging.events) == len(events)


@pytest.mark.parametrize(
    ("time", "settings"),
    [
        ("occurred_at", {}),
        ("timezone('UTC', occurred_at)", {}),
        ("occurred_at + interval 9 hour", {"timezone": "Asia/Tokyo"}),
        ("epoch_ms(occurred_at)", {"epoch_unit": "milliseconds"}),
    ],
)
def test_the_filter_reaches_the_parquet_reader(read, project, db, time, settings):
    rows = db.from_df(EVENTS).select(f"* replace ({time} as occurred_at)")
    rows.write_parquet(str(project.folder / "events.parquet"))

    events = read(sources={"events": settings | {"where": "value >= 1"}}).staging.events

    assert count(db, events) == sum(RECENT.value >= 1)
    for sql in (events.sql, events.filtered_sql):
        plan = db.sql(f"explain (format json) {sql}").fetchall()[0][1]
        assert re.search(r'"Filters":[^}]*occurred_at ?>=', plan)
