"""A bad row is named by its file and line, never by what it holds."""

import gzip

import pytest

from twyman.errors import InputError
from twyman.running.scrubbing import scrub_log
from twyman.sources.context import explain_read_error
from twyman.sources.locating import with_line
from twyman.warehouse.base import QueryError
from twyman.warehouse.duck import DuckWarehouse

SECRET = "ana@mail.test"
HEADER, GOOD = "user_id,occurred_at,event_name\n", "u,2026-03-02,a\n"
BAD = f"u,2026-03-02,{SECRET},a\n"
JSON = '{"user_id": "u", "occurred_at": "2026-03-02", "event_name": "a"}\n'
UNTIDY = f'"Shop\nevents"\n\n{HEADER}{GOOD}\n,,\n  \nu,2026-03-02,"a\n\nb"\n{BAD}{GOOD}{BAD}'
FILES = {
    "plain.csv": (HEADER + GOOD * 30_000 + BAD, 30_002),
    "untidy.csv": (UNTIDY, 12),
    "windows.csv": (UNTIDY.replace("\n", "\r\n").encode("utf-16"), 12),
    "packed.csv.gz": (gzip.compress(UNTIDY.encode()), 12),
    "lines.jsonl": (f'{JSON}\n  \n{{}}\n{JSON}{{"user_id": "{SECRET}\n{JSON}', 6),
    "lines.json": (f"{JSON}\n{JSON}[1]\n{JSON}", 4),
}


@pytest.fixture
def located(db):
    def first_bad_row(result):
        example = min(filter(None, result["_problem_detail"]))
        return with_line(example, result.staged.sql, DuckWarehouse(db))

    return first_bad_row


@pytest.mark.parametrize("name", FILES)
def test_a_broken_line_is_found_as_an_editor_counts(stage, located, name):
    content, line = FILES[name]
    place = located(stage(content, path=name))
    assert place.startswith(f"{name}, line {line}, a line ")
    assert SECRET not in place


def test_each_file_counts_its_own_lines_whatever_is_filtered(stage, located, tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + GOOD * 5)
    (tmp_path / "b.csv").write_text(HEADER + GOOD + "v,2026-03-02,b\n" + "v,,b\n")
    place = located(stage(path=".", where="event_name = 'b'"))
    assert place.startswith("b.csv, line 4, column occurred_at")


def test_parquet_and_arrays_have_rows(stage, located, parquet):
    path = parquet(
        "select 'u' user_id, 'a' event_name, nullif(i, 1773486002) occurred_at "
        "from range(1773486000, 1773486005) t(i)"
    )
    assert located(stage(path=path)).startswith("events.parquet, row 3, column occurred_at")
    array = f"[\n{JSON},\n{JSON.replace('2026-03-02', '')}]"
    assert located(stage(array, path="e.json")).startswith("e.json, row 2, column occurred_at")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.csv", HEADER + GOOD + f"u,{SECRET}{',x' * 12}\n", r"e\.csv\. Line 3 has far more"),
        ("e.csv", HEADER + GOOD + f'u,2026-03-02,"{SECRET}"x\n', r"e\.csv\. Line 3 has a quote"),
        ("e.csv", f"{SECRET},2026-03-02,a\n{GOOD}", "has no header"),
        ("e.csv", f"1001,Ana Mail,a\n{GOOD}", "Does it have a header"),
        ("e.csv", HEADER + "u,03/04/2026,a\n", r"like 99/99/9999 \(e\.csv, line 2\)"),
        ("e.json", f'[{JSON},{{"user_id": "{SECRET}', r"cannot read .*e\.json"),
    ],
)
def test_a_stop_shows_no_cell(stage, name, content, message):
    with pytest.raises((InputError, QueryError)) as caught:
        stage(content, path=name)
    error = caught.value
    shown = str(error if isinstance(error, InputError) else explain_read_error("events", error))
    assert not any(cell in shown for cell in (SECRET, "Ana Mail", "03/04"))
    with pytest.raises(InputError, match=message):
        raise InputError(shown)


@pytest.mark.parametrize(
    "sql",
    ["x::int", "x::date", "x::json", "strptime(x, '%Y')", "x::uuid", "timezone(x, now())"],
)
def test_an_engines_error_shows_no_cell_even_in_the_log(db, tmp_path, sql):
    with pytest.raises(QueryError) as caught:
        DuckWarehouse(db).read(
            f"select {sql} from (select unnest(['O''Hara' || chr(10) || 'Ana']) x)"
        )
    message = "Runtime Error in model m\n  " + str(caught.value).replace("\n", "\n  ")
    log = tmp_path / "dbt.log"
    log.write_text(f"10:00 started\n10:01 {message}\n10:02 done\n")
    scrub_log(log, [message])
    for shown in (str(explain_read_error("events", caught.value)), log.read_text()):
        assert "Error: " in shown
        assert "Hara" not in shown and "Ana" not in shown
    assert "10:02 done" in log.read_text()


@pytest.mark.parametrize(
    "message",
    [
        f'invalid input syntax for type integer: "{SECRET}"',
        f"[CAST_INVALID_INPUT] The value '{SECRET}' of the type \"STRING\" cannot be cast",
    ],
)
def test_other_engines_errors_show_no_cell(message):
    shown = str(explain_read_error("events", QueryError(message)))
    assert message[:20] in shown
    assert "ana" not in shown
