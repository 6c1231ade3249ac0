"""A parsed copy has exactly its files' rows, and only new and changed files are parsed for it."""

import os

import duckdb
import pandas as pd
import pytest

from twyman.sources.copies import DataFile
from twyman.sources.locating import with_line
from twyman.sources.parsed import _of_files, discard_parsed_copies, from_parsed_copy
from twyman.warehouse.duck import DuckWarehouse


@pytest.fixture
def db(tmp_path):
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        yield connection


@pytest.fixture
def write(tmp_path):
    def day(number, values, suffix="csv", **more):
        path = tmp_path / "days" / f"it's [{number}].{suffix}"
        path.parent.mkdir(exist_ok=True)
        rows = {"user_id": "u", "occurred_at": f"2026-03-0{number} 10:00", "event_name": "click"}
        frame = pd.DataFrame(rows | {"value": values} | more)
        if suffix == "csv":
            frame.to_csv(path, index=False)
        else:
            frame.to_json(path, orient="records", lines=True)
        return path

    return day


@pytest.fixture
def copied(stage):
    return lambda **given: from_parsed_copy(stage(path="days", **given).staged)


def values(db, source):
    return [value for (value,) in db.sql(f"select value from ({source.sql}) order by 1").fetchall()]


def copies(tmp_path):
    return list(tmp_path.glob("*.copies/*/*/rows.parquet"))


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_it_follows_added_corrected_and_erased_rows(db, write, copied, tmp_path, suffix):
    def kept_and_dropped():
        source = copied(where="value < 50")
        return values(db, source), len(db.sql(source.filtered_sql).fetchall())

    first, second = write(1, [11, 51], suffix), write(2, [21, 22], suffix)
    assert kept_and_dropped() == ([11, 21, 22], 1)

    write(3, [31, 53], suffix)
    assert kept_and_dropped() == ([11, 21, 22, 31], 2)

    status = second.stat()
    write(2, [21, 52], suffix)
    os.utime(second, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert second.stat().st_size == status.st_size
    assert kept_and_dropped() == ([11, 21, 31], 3)

    first.unlink()
    assert kept_and_dropped() == ([21, 31], 2)
    assert [sorted(pd.read_parquet(path).value) for path in copies(tmp_path)] == [[21, 31]]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_file_that_seems_unchanged_is_not_parsed(db, write, copied, monkeypatch, suffix):
    monkeypatch.setattr(DataFile, "version", property(lambda file: file.path))
    write(1, [11], suffix)
    copied()
    write(1, [99], suffix)
    write(2, [21], suffix)
    assert values(db, copied()) == [11, 21]

    discard_parsed_copies(DuckWarehouse(db))
    assert values(db, copied()) == [21, 99]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_the_engine_opens_only_the_wanted_files(db, write, stage, suffix):
    old, new = write(1, [11], suffix), write(2, [21], suffix)
    last = write(3, [31], suffix)
    source = stage(path="days").staged
    last.write_bytes(b"\xff\xfe\n\xff")
    old.write_bytes(b"\xff\xfe\n\xff")

    sql = _of_files(source.text_files.context, source.sql_with_file, [new.name])
    assert db.sql(sql).select("value").fetchall() == [(21,)]
    assert "1/3" in db.sql(f"explain {sql}").fetchall()[0][1]


def test_a_change_to_the_definition_reads_everything_again(db, write, copied):
    write(1, [11], tip=[3])
    copied()

    assert values(db, copied(columns={"value": "tip"})) == [3]


@pytest.mark.parametrize("limit", ["(select max(x) from limits)", "highest()"])
def test_sql_that_can_change_its_mind_is_run_again(db, write, copied, limit):
    write(1, [11, 21])
    db.execute("create table limits as select 15 as x; create macro highest() as 15")
    assert values(db, copied(where=f"value < {limit}")) == [11]

    db.execute("update limits set x = 25; create or replace macro highest() as 25")
    assert values(db, copied(where=f"value < {limit}")) == [11, 21]


def test_a_bad_row_still_has_its_line(db, write, copied):
    write(1, ["1", "2", "lots", "4"])
    source = copied()
    [(example,)] = db.sql(f"select max(_problem_detail) from ({source.sql})").fetchall()

    assert with_line(example, source.sql, DuckWarehouse(db)) == "it's [1].csv, line 4, column value"


def test_a_copy_stays_only_while_some_sql_reads_it(db, write, copied, tmp_path):
    write(1, [11])
    discard_parsed_copies(DuckWarehouse(db), unless_in=copied().sql)
    assert len(copies(tmp_path)) == 1

    discard_parsed_copies(DuckWarehouse(db), unless_in="select 1")
    assert copies(tmp_path) == []
