"""Encodings, archives, folders' names, and files of other kinds."""

import bz2
import codecs
import gzip
import sqlite3
import zipfile

import duckdb
import pyarrow as pa
import pyarrow.feather
import pytest
from pydantic import ValidationError

from twyman.definitions.source import Source
from twyman.errors import InputError

HEADER = "user_id,occurred_at,event_name,value\n"


def text(name):
    return f"{HEADER}u,2026-03-02,{name},1\n"


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("saved_as", "named", "name"),
    [
        ("cp1252", "windows-1252", "Zoë\u2019s 5€"),
        ("cp1252", "latin-1", "Zoë\u2019s 5€"),
        ("shift_jis", "shift_jis", "購入"),
        ("koi8_r", "KOI8-R", "покупка"),
        ("utf-16-be", "utf-16-be", "buy"),
        ("utf-16-le", "utf_16_le", "café"),
    ],
)
def test_an_encoding_is_refused_until_it_is_named(stage, saved_as, named, name):
    with pytest.raises(InputError, match="set `encoding`.*cp1252"):
        stage(text(name).encode(saved_as))
    assert stage(text(name).encode(saved_as), encoding=named)["event_name"] == [name]


@pytest.mark.parametrize("name", ["klingon", "zlib", "rot13"])
def test_only_text_encodings_are_accepted(name):
    with pytest.raises(ValidationError, match="unknown encoding"):
        Source(path="a", encoding=name)


@pytest.mark.parametrize("named", ["utf-8", "utf-16", "cp1252"])
def test_a_byte_order_mark_settles_each_file_of_a_folder(stage, tmp_path, named):
    for encoding in ("utf-8", "utf-16-be", "utf-16-le", "utf-32-le"):
        (tmp_path / f"{encoding}.csv").write_bytes(("\ufeff" + text("é")).encode(encoding))
    line = '{"user_id": "u", "occurred_at": "2026-03-02", "event_name": "é"}\n'
    (tmp_path / "shell.jsonl").write_bytes(line.encode("utf-16"))
    (tmp_path / "plain.jsonl").write_bytes(line.encode())
    (tmp_path / "packed.csv.gz").write_bytes(gzip.compress(text("é").encode("utf-16")))
    (tmp_path / "empty.csv").write_bytes(codecs.BOM_UTF16_BE)
    assert stage(path=".", encoding=named)["event_name"] == ["é"] * 7


def test_a_bad_byte_far_into_a_file_is_given_its_line(stage):
    content = HEADER + "u,2026-03-02,a,1\n" * 70_000 + "u,2026-03-02,café,\n"
    with pytest.raises(InputError, match=r"line 70002 of .*events\.csv.*set `encoding`"):
        stage(content.encode("cp1252"))


def test_an_archive_is_read_as_a_folder(stage, tmp_path):
    members = {
        "1/day=2/a.csv.gz": gzip.compress(text("a").encode()),
        "../../b.csv": text("b") + "u,2026-03-02\n",
        "__MACOSX/._b.csv": "\0",
        "README.md": "notes",
    }
    write_zip(tmp_path / "export.zip", members)
    result = stage(path=".", mentioned=["day"])
    assert {(row["event_name"], row["day"]) for row in result.rows} == {
        *(("a", 2), ("b", None), (None, None))
    }
    assert (
        "export.zip/%2E%2E/%2E%2E/b.csv, a line with 2 fields, not 4" in result["_problem_detail"]
    )


def test_an_archive_that_is_cut_short_or_also_unpacked_is_refused(stage, tmp_path):
    write_zip(tmp_path / "export.zip", {"a.csv": text("a")})
    (tmp_path / "a.csv").write_text(text("a"))
    with pytest.raises(InputError, match="would count twice"):
        stage(path=".")
    with pytest.raises(InputError, match="cut short"):
        stage((tmp_path / "export.zip").read_bytes()[:-30], path="export.zip")


class TestCopies:
    @pytest.fixture
    def db(self, tmp_path):
        with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
            yield connection

    def test_they_follow_the_source_and_keep_nothing_that_left_it(self, stage, tmp_path):
        def copies():
            return sorted((tmp_path / "warehouse.duckdb.copies").rglob("*.csv"))

        stage(text("old").encode("utf-16"))
        first = [(copy, copy.stat().st_ino) for copy in copies()]
        stage(path="events.csv")
        assert [(copy, copy.stat().st_ino) for copy in copies()] == first
        assert stage(text("newer").encode("utf-16"))["event_name"] == ["newer"]
        assert [copy.read_text() for copy in copies()] == [text("newer")]
        stage(text("plain"))
        assert copies() == []


@pytest.mark.parametrize("form", ["parquet", "csv", "json"])
@pytest.mark.parametrize("path", ["d", "d/*/*/*"])
def test_a_files_own_column_wins_over_its_folder(stage, db, tmp_path, form, path):
    folder = tmp_path / "d/city=Le%20Mans/Variant=b"
    folder.mkdir(parents=True)
    db.execute(f"copy (select 'u' as user_id, 'a' as variant) to '{folder}/e.{form}'")
    (row,) = stage(path=path, kind="assignments", mentioned=["city"]).rows
    assert (row["variant"], row["city"]) == ("a", "Le Mans")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("u,2026-03-02,a,12.50\n" * 3, "u;2026-03-02;a;1.200\nu;2026-03-02;a;7,5\n"),
        ("u,2026-03-02,a,12.50\n" * 21_000, "u;2026-03-02;a;1.200\n"),
        ("u;2026-03-02;a;12.50\n" * 21_000, "u;2026-03-02;a;1.200\nu;2026-03-02;a;7,5\n"),
        ("u;2026-03-02;a;12,50\n" * 3, "u,2026-03-02,a,1.200\n"),
    ],
    ids=["both marks", "past the sample", "one separator", "the other way"],
)
def test_one_files_decimal_mark_does_not_settle_anothers(stage, tmp_path, first, second):
    for name, body in {"a.csv": first, "b.csv": second}.items():
        (tmp_path / name).write_text(HEADER.replace(",", body[1]) + body)
    with pytest.raises(InputError, match=r"decimal_mark: .* like 9\.999 \(b\.csv, line 2\)"):
        stage(path=".")


def test_files_that_are_saved_alike_share_their_mark(stage, tmp_path):
    for name, cell in {"a.csv": "7,5", "b.csv": "1.200"}.items():
        (tmp_path / name).write_text(HEADER.replace(",", ";") + f"u;2026-03-02;a;{cell}\n")
    assert sorted(stage(path=".")["value"]) == [7.5, 1200]


WRITERS = {
    "DuckDB database": lambda path: duckdb.connect(path).close(),
    "SQLite database": lambda path: sqlite3.connect(path).execute("create table t (a)"),
    "Excel workbook": lambda path: path.write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)),
    "Feather": lambda path: pyarrow.feather.write_feather(pa.table({"a": [1]}), path),
    "gzip": lambda path: path.write_bytes(gzip.compress(HEADER.encode())),
    "bzip2": lambda path: path.write_bytes(bz2.compress(HEADER.encode())),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_of_another_kind_is_named_for_what_it_is(stage, tmp_path, kind):
    WRITERS[kind](tmp_path / "events.dat")
    with pytest.raises(InputError, match=rf"events\.dat is .*{kind}"):
        stage(path="events.dat")
