import gzip
import re
from datetime import datetime

import pytest

from twyman.errors import InputError

HEADER = "user_id,occurred_at,event_name,value\n"
BODY = "007,2026-03-02 10:00:00,purchase,12.5\n7,2026-03-14 11:00:00,click,\n"
CLEAN = HEADER + BODY
JSON_LINES = (
    '{"user_id": "007", "occurred_at": "2026-03-02T10:00:00Z", "event_name": "purchase", '
    '"value": 12.5}\n\n{"User_ID": 7, "occurred_at": 1773486000, "event_name": "click"}\n'
)
FORMS = {
    "clean.csv": CLEAN,
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "bars.txt": CLEAN.replace(",", "|"),
    "continental.csv": CLEAN.replace(",", ";").replace("12.5", "12,5"),
    "windows.CSV": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old_mac.csv": CLEAN.replace("\n", "\r"),
    "mixed_ends.csv": CLEAN.replace("\n", "\r\n", 2),
    "spaces.csv": CLEAN.replace(",", " , "),
    "words.csv": "User ID,Occurred At,eventName,VALUE\n" + BODY,
    "title.csv": 'Shop events,,,\n\n"Exported, by hand",2026-04-01\n' + CLEAN,
    "windows_title.csv": ("Shop events\n\n" + CLEAN).replace("\n", "\r\n"),
    "tall_title.csv": '"Shop\nevents"\n' + CLEAN,
    "excel_hint.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty_rows.csv": HEADER + "\n,,,\n  \n" + BODY + ",,,\n\n",
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "trailing_in_body.csv": HEADER + BODY.replace("\n", ",\n"),
    "it's [a] copy.csv": CLEAN,
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": JSON_LINES,
    "marked.jsonl": "\ufeff" + JSON_LINES,
    "lines.json.gz": gzip.compress(JSON_LINES.encode()),
    "old_mac.jsonl": JSON_LINES.replace("\n", "\r"),
    "array.jsonl": "[" + JSON_LINES.replace("\n\n", ",\n") + "]",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_rows(stage, name):
    result = stage(FORMS[name], path=name)
    assert [tuple(row.values()) for row in result.rows] == [
        ("007", datetime(2026, 3, 2, 10), "purchase", 12.5, None, None),
        ("7", datetime(2026, 3, 14, 11), "click", None, None, None),
    ]
    assert result.staged.text_files


def test_lines_of_the_wrong_width_are_flagged_even_under_a_filter(stage):
    content = CLEAN + "u,2026-03-02\nu,2026-03-02,a,b,\nu,2026-03-02,a,1,5\n"
    result = stage(content, where="event_name = 'click'")
    assert result["_problem"] == [None, *["unreadable_value"] * 3]
    assert result["_problem_detail"][1] == "events.csv, a line with 2 fields, not 4"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("line", ['u,2026-03-02,"open,1', 'u,2026-03-02,a,"1'])
def test_an_unclosed_quote_cannot_swallow_lines(stage, line, line_end):
    with pytest.raises(InputError, match=r"line 2 of .*events\.csv"):
        stage(HEADER + line + line_end + BODY)


def test_quoted_separators_and_line_breaks_stay_in_their_value(stage):
    result = stage(CLEAN + 'u,2026-03-02,"a,""b""\nc",1\n')
    assert result["event_name"][2] == 'a,"b"\nc'
    assert result["_problem"] == [None] * 3


def test_line_ends_may_change_far_into_a_file(stage):
    result = stage(HEADER + BODY * 3000 + BODY.replace("\n", "\r\n"))
    assert (result["value"][-2:], set(result["_problem"])) == ([12.5, None], {None})


def test_a_data_frames_index_does_not_hide_the_header(stage):
    assert stage(",score\n0,5\n1,6\n", kind="plain")["score"] == [5, 6]


def test_an_inch_mark_is_no_quote(stage):
    assert stage(CLEAN + 'u,2026-03-02,5" nail,1\n' + BODY)["event_name"][2:4] == [
        '5" nail',
        "purchase",
    ]


def test_a_truncated_archive_is_refused(stage):
    packed = gzip.compress((HEADER + BODY * 20_000).encode())
    with pytest.raises(InputError, match="cannot read"):
        stage(packed[:-100], path="e.csv.gz")


def test_a_value_that_equals_a_column_name_is_not_the_header(stage):
    with pytest.raises(InputError, match="no column 'variant'"):
        stage("id,group\n1,control\n2,variant\n3,control\n", kind="assignments")


def test_broken_json_lines_are_flagged(stage):
    result = stage(JSON_LINES + '{"user_id": \n[1]\n' + JSON_LINES, path="e.jsonl")
    assert result["_problem"] == [None, None, "unreadable_value", "unreadable_value", None, None]


def test_a_json_key_that_appears_late_is_found(stage):
    line = '{"user_id": 9007199254740993, "occurred_at": "2026-03-02", "event_name": "a"%s}\n'
    result = stage(line % "" * 25_000 + line % ', "value": 3', path="e.jsonl")
    assert (result["user_id"][-1], result["value"][-1]) == ("9007199254740993", 3)


@pytest.mark.parametrize("path", ["data", "data/**/*.*", ["data/arm=007", "data/arm=7/*"]])
def test_partitions_with_different_columns_and_formats(stage, parquet, tmp_path, path):
    parquet("select 9007199254740993 as user_id, 'a' as variant", "data/arm=007/1.parquet")
    parquet("select 8.0::double as USER_ID, 'b' as variant, 2 as n", "data/arm=7/2.parquet")
    (tmp_path / "data/arm=7/3.csv").write_text("variant;n;user_id\nc;3;09\n")
    (tmp_path / "data/arm=7/_SUCCESS").write_text("{}")
    result = stage(path=path, kind="assignments", mentioned=["arm", "n"])
    assert sorted((r["variant"], r["user_id"], r["arm"], r["n"]) for r in result.rows) == [
        ("a", "9007199254740993", "007", None),
        ("b", "8", "7", 2),
        ("c", "09", "7", 3),
    ]


@pytest.mark.parametrize("name", ["march.csv.bz2", "march.tar", "march.xlsx", "march.avro.gz"])
def test_a_folder_never_loses_a_file_that_may_hold_rows(stage, tmp_path, name):
    (tmp_path / "data").mkdir()
    for file in ("april.csv", "README.md", name):
        (tmp_path / "data" / file).write_text(CLEAN)
    with pytest.raises(InputError, match=f"{name} may hold rows"):
        stage(path="data")
    (tmp_path / "data" / name).unlink()
    assert len(stage(path="data").rows) == 2


def test_parquet_files_with_and_without_a_zone_agree(stage, parquet):
    parquet("select 'u' user_id, timestamp '2026-03-02 10:00' occurred_at", "d/1.parquet")
    parquet("select 'u' user_id, timestamptz '2026-03-02 12:00:00+02' occurred_at", "d/2.parquet")
    assert stage(path="d", kind="facts")["occurred_at"] == [datetime(2026, 3, 2, 10)] * 2


def test_empty_parquet_rows_are_dropped(stage, parquet):
    path = parquet("from (values ('u', 'a'), (null, null), ('v', null)) t(user_id, variant)")
    result = stage(path=path, kind="assignments")
    assert result["user_id"] == ["u", "v"]
    assert not result.staged.text_files


def test_empty_sources_compile_in_any_metric(stage, parquet, db):
    path = parquet("select 'u' user_id, now() occurred_at, 'a' event_name where false")
    assert stage(path=path).rows == []
    assert stage("user_id,occurred_at,amount,os\n", "facts", ["amount", "os"]).rows == []
    db.execute("create table landed as from staged")
    query = "select sum(amount * 2) from landed where os = 'ios' and os like 'i%' and amount > 0"
    assert db.sql(query).fetchall() == [(None,)]


@pytest.mark.parametrize(
    ("content", "path", "message"),
    [
        (None, "event.csv", r"sources\.events\.path: no data file.*Did you mean 'events\.csv'"),
        (None, "*.parquet", "no data file matches"),
        ("", "e.csv", "is empty"),
        (b"PK\x03\x04", "e.xlsx", "Save it as CSV"),
        (CLEAN, "e.parquet", "cannot read"),
        (CLEAN, "e.csv.gz", "cannot read"),
        ('{"a": 1}\n', "e.jsonl", "no column 'user_id'"),
        ("{}\n", "e.jsonl", "no JSON object"),
    ],
)
def test_unusable_files_are_explained(stage, tmp_path, content, path, message):
    (tmp_path / "events.csv").write_text(CLEAN)
    with pytest.raises(InputError, match=message):
        stage(content, path=path)


@pytest.mark.parametrize(("content", "path"), [(CLEAN, "e.csv"), (JSON_LINES, "e.jsonl")])
def test_the_sql_reads_fields_by_name(stage, content, path):
    assert not re.findall(r"\b_\d+\b|\w\[\d+\]", stage(content, path=path).staged.sql)
