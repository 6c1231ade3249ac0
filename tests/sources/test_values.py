from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from twyman.errors import InputError
from twyman.sources.spelling import SAMPLE_ROWS

MOMENT = datetime(2026, 3, 14, 22, 30)


@pytest.fixture
def column(stage):
    """Stage one varying column of a CSV of events."""

    def run(name, cells, separator=",", **definition):
        fixed = {"user_id": "u", "occurred_at": "2026-03-02", "event_name": "a"}
        rows = [(fixed | {name: f'"{cell}"'}).values() for cell in cells]
        content = "\n".join(map(separator.join, [fixed | {name: ""}, *rows]))
        return stage(content, mentioned=[name], **definition)

    return run


def test_iso_times_and_epochs_may_be_mixed(column):
    cells = [
        "2026-03-14 22:30:00",
        "2026-03-14T22:30Z",
        "2026/03/14 22:30:00.000 UTC",
        "2026-03-15T04:00:00+05:30",
        "2026-03-14 17:30:00 -0500",
        "2026-03-14 23:30:00 Europe/Paris",
        "2026-03-14 10:30:00 PM",
        "1773527400",
        "1773527400.0",
        "1773527400000",
        "1773527400000000",
        "1773527400000000000",
    ]
    assert column("occurred_at", cells)["occurred_at"] == [MOMENT] * len(cells)


@pytest.mark.parametrize(
    ("cell", "settings"),
    [
        ("14/03/2026 22:30", {}),
        ("3/14/2026 10:30:00 PM", {}),
        ("14.03.2026 22:30:00", {}),
        ("14 Mar 2026 22:30", {}),
        ("March 14, 2026 10:30 PM", {}),
        ("14/03/26 22h30", {"date_format": "%d/%m/%y %Hh%M"}),
        ("14/03/2026 23:30 +0100", {"date_format": "%d/%m/%Y %H:%M %z"}),
        ("46095.9375", {"epoch_unit": "spreadsheet_days"}),
        ("2026-03-14 18:30:00", {"timezone": "America/New_York"}),
        ("2026-03-14 22:30:00Z", {"timezone": "America/New_York"}),
        ("1773527400", {"timezone": "America/New_York"}),
    ],
)
def test_other_spellings_of_a_time(column, cell, settings):
    assert column("occurred_at", [cell], **settings)["occurred_at"] == [MOMENT]


@pytest.mark.parametrize(
    ("cells", "setting"),
    [
        (["03/04/2026"], "date_format"),
        (["13/04/2026", "04/13/2026"], "date_format"),
        (["14/03/26"], "date_format"),
        (["46095"], "epoch_unit"),
    ],
)
def test_a_doubtful_time_names_its_setting(column, cells, setting):
    with pytest.raises(InputError, match=rf"sources\.events\.{setting}: column occurred_at"):
        column("occurred_at", cells)


def test_one_late_row_settles_the_order_of_day_and_month(column):
    result = column("occurred_at", ["03/04/2026"] * (SAMPLE_ROWS + 1) + ["13/04/2026"])
    assert result["occurred_at"][0] == datetime(2026, 4, 3)


def test_bad_and_blank_times_are_flagged(column):
    cells = ["2026-03-02", "2026-02-30", "infinity", "2026-03-02 10:00 CST", "26-03-02", ""]
    result = column("occurred_at", cells)
    assert result["_problem"] == [None, *["unreadable_value"] * 4, "missing_time"]


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        (["1234.5", "-2e0", "1500"], {}),
        (["1,234.5", "\u22122", "1,500"], {}),
        (["1.234,5", "-2", "1.500"], {}),
        (["1\u00a0234,5", "-2,0", "1 500"], {}),
        (["1234,500", "-2", "1.500"], {"decimal_mark": ","}),
    ],
)
def test_spellings_of_numbers(column, cells, settings):
    assert column("value", cells, **settings)["value"] == [1234.5, -2, 1500]


@pytest.mark.parametrize(("cell", "separator"), [("1,500", ","), ("1.500", ";")])
def test_a_doubtful_number_names_its_setting(column, cell, separator):
    with pytest.raises(InputError, match=r"sources\.events\.decimal_mark: column value"):
        column("value", ["12", cell], separator)


def test_missing_numbers_are_null_and_bad_ones_are_flagged(column):
    result = column("value", ["1.5", "", "NA", "null", "12,5x", "NaN", "-inf", "1,5,0"])
    assert result["value"] == [1.5] + [None] * 7
    assert result["_problem"] == [None] * 8
    assert result["_unreadable"] == [None] * 4 + ["value"] * 4
    assert result["_problem_detail"][3:5] == [None, "events.csv, column value"]


def test_a_sequence_number_is_whole(column):
    result = column("sequence_number", ["1", "2.0", "2.5"])
    assert result["sequence_number"] == [1, 2, None]
    assert result["_unreadable"] == [None, None, "sequence_number"]


def test_ids_keep_their_spelling(column):
    ids = ["007", "7", "9007199254740992", "9007199254740993", "1e5"]
    result = column("user_id", [*ids, "", "NULL", "9.0072E+15"])
    assert result["user_id"] == [*ids, None, None, None]
    assert result["_problem"] == [None] * 7 + ["unreadable_value"]


def test_variants_stay_text_and_only_the_assigned_need_a_time(stage):
    content = "variant,assigned_at\nyes,2026-03-02\nno,\nfalse,2026-03-02\nNA,\n"
    result = stage(content, kind="assignments")
    assert result["variant"] == ["yes", "no", "false", "NA"]
    assert result["_problem"] == [None, "missing_time", None, None]


@pytest.mark.parametrize(
    ("cells", "type_", "values"),
    [
        (["1", "2.5", "NA", "oops"], "number", [1, 2.5, None, None]),
        (["True", "yes", "1", "FALSE", ""], "boolean", [True, True, True, False, None]),
        (["0", "1"], "number", [0, 1]),
        (["007", "7"], "text", ["007", "7"]),
        (["NO", "NA"], "text", ["NO", "NA"]),
        (["2026-03-14T22:30:00Z"], "time", [MOMENT]),
        (["1", "2", "S", "M"], "text", ["1", "2", "S", "M"]),
    ],
)
def test_an_attribute_takes_the_type_of_its_values(column, cells, type_, values):
    result = column("x", cells)
    assert (result.staged.columns["x"], result["x"]) == (type_, values)
    assert result["_unreadable"] == ["x" if cell == "oops" else None for cell in cells]


def test_an_attribute_that_starts_late_is_typed(column):
    assert column("x", [""] * SAMPLE_ROWS + ["2.5"])["x"][-1] == 2.5


def test_a_code_past_the_sample_is_flagged_until_its_type_is_stated(column):
    cells = ["7"] * SAMPLE_ROWS + ["007"]
    assert column("x", cells)["_unreadable"][-1] == "x"
    assert column("x", cells, types={"x": "text"})["x"][-2:] == ["7", "007"]


def test_typed_columns(stage, db):
    db.execute("""
        create table t as from (values
            (7.0::double, timestamptz '2026-03-15 07:30:00+09', 1773527400000, true, 1.5::float, 2),
            (1e17, timestamptz '2026-03-15 07:30:00+09', null, false, 1, 2),
            (8, timestamptz '2026-03-15 07:30:00+09', null, false, 'nan', 2),
            (9, null, null, false, 1, 2)
        ) v(user_id, occurred_at, received_at, value, score, event_name)
    """)
    result = stage(table="t", mentioned=["score"], timezone="Europe/Paris")
    assert list(result.rows[0].values()) == ["7", MOMENT, "2", MOMENT, 1.0, 1.5, None, None]
    assert result["_problem"] == [None, "unreadable_value", None, "missing_time"]
    assert result["_problem_detail"][2] == "t, column score"


def test_clean_parquet_is_not_parsed(stage, parquet):
    path = parquet("select 'u' user_id, now() occurred_at, 'a' event_name, 1.5::double as value")
    sql = stage(path=path).staged.sql
    assert not any(costly in sql for costly in ("regexp", "try_cast", "nullif", "isfinite"))


def test_blanks_and_nan_in_parquet(stage, parquet):
    path = parquet("from (values ('a', 1::double), ('', 'nan')) t(variant, score)")
    result = stage(path=path, kind="assignments", mentioned=["score"])
    assert (result["variant"], result["score"]) == (["a", None], [1, None])
    assert result["_unreadable"] == [None, "score"]


def test_ids_in_parquet_read_as_they_do_in_csv(stage, tmp_path):
    """BigQuery's BIGNUMERIC is wider than any decimal of DuckDB's."""
    numbers = pa.array(map(Decimal, range(1000, 3000)), pa.decimal256(76, 38))
    texts = ["null", "undefined", "1.23457E+15", "a+b@c.example"] * 500
    table = pa.table({"user_id": numbers, "anonymous_id": texts})
    pq.write_table(table, tmp_path / "ids.parquet")
    result = stage(path="ids.parquet", kind="identities")
    assert result["user_id"] == [str(number) for number in range(1000, 3000)]
    assert result["anonymous_id"][:4] == [None, None, None, "a+b@c.example"]
    assert result["_problem"][:4] == [None, None, "unreadable_value", None]


def test_a_bad_cell_under_an_expression_costs_only_the_columns_that_need_it(stage):
    content = "user_id,occurred_at,price,units\n" + "u,2026-03-02,2,3\n" * 20 + "u,2026-03-02,$2,3"
    columns = {"value": {"sql": "price * units"}, "pairs": {"sql": "units / 2"}}
    result = stage(content, kind="facts", columns=columns)
    last = [result[name][-1] for name in ("value", "pairs", "_problem", "_unreadable")]
    assert last == [None, 1.5, None, "value"]


def test_filtered_rows_are_counted_without_running_the_users_sql_on_them(stage, db):
    content = "id,occurred_at,kind\n1,2026-03-02,real\nx,junk,test\ny,2026-03-03,\n2,2026-03-02\n"
    columns = {"user_id": {"sql": "cast(id as int)"}}
    result = stage(content, kind="facts", columns=columns, where="kind <> 'test'")
    assert result["_problem"] == [None, "unreadable_value"]
    assert db.sql(result.staged.filtered_sql).fetchall() == [
        ("facts", False, None, None, None, "facts.csv"),
        ("facts", True, None, None, datetime(2026, 3, 3), "facts.csv"),
    ]
