from datetime import datetime

import pytest
from pydantic import ValidationError

from twyman.definitions.source import Source
from twyman.errors import InputError
from twyman.sources import resolve_sources, stage_source
from twyman.warehouse.dialect import DIALECTS
from twyman.warehouse.duck import DuckWarehouse

ORDERS = """client,date_time,step,price,quantity,cost,"Größe ""{x}"" ",props
7,2026-03-02T10:00:00,01,9.50,2,10,S,"{""arm"": ""007"", ""n"": 2}"
8,2026-03-02T11:00:00,2,100,3,20,M,"{""arm"": ""7"", ""n"": 3}"
"""
COLUMNS = {"user_id": "client", "occurred_at": "date_time"}


def test_only_mapped_and_mentioned_columns_are_included(stage):
    result = stage(ORDERS, "facts", ['größe "{x}"', "price", "client", "sum"], columns=COLUMNS)
    assert result.staged.columns == {
        "user_id": "text",
        "occurred_at": "time",
        "client": "text",
        "price": "number",
        'größe "{x}"': "text",
    }
    assert result.staged.available[:3] == ["client", "date_time", "step"]
    assert len(stage(ORDERS, "plain").staged.columns) == 8


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [
        ({"sql": "price * quantity -- gross"}, [19, 300]),
        ({"sql": "price > cost"}, [False, True]),
        ({"sql": "greatest(price, cost)"}, [10, 100]),
        ({"sql": "hour(date_time)"}, [10, 11]),
        ({"sql": "substr(date_time, 11, 3)"}, ["T10", "T11"]),
        ({"sql": "concat_ws('|', client, step, price)"}, ["7|01|9.50", "8|2|100"]),
        ({"sql": "case when price > cost then 'gain' else 'loss' end"}, ["loss", "gain"]),
        ({"sql": "props['arm']"}, ["007", "7"]),
        ({"sql": "props ->> 'n'"}, [2, 3]),
        ("props.n", [2, 3]),
    ],
)
def test_expressions_over_a_text_file(stage, theirs, expected):
    assert stage(ORDERS, "facts", columns=COLUMNS | {"x": theirs})["x"] == expected


def test_a_computed_time_is_moved_to_utc_once(stage):
    columns = COLUMNS | {"occurred_at": {"sql": "date_time + interval 1 minute"}}
    result = stage(ORDERS, "facts", columns=columns, timezone="Europe/Berlin")
    assert result["occurred_at"][0] == datetime(2026, 3, 2, 9, 1)


def test_a_bad_value_under_an_expression_or_filter_is_flagged(stage):
    content = ORDERS + "9,2026-03-02,3,oops,1,1,L,{}\n"
    for definition in (
        {"columns": COLUMNS | {"value": {"sql": "price * quantity"}}},
        {"columns": COLUMNS, "where": "price > 50"},
    ):
        result = stage(content, "facts", **definition)
        assert result["_problem_detail"][-2:] == [None, "facts.csv, column price"]
    assert result["user_id"] == ["8", "9"]


def test_nested_parquet_columns(stage, parquet):
    path = parquet("""select {'id': 7} who, map {'arm': 'b'} tags, '{"a b": 1}' raw, [1] as l""")
    columns = {"user_id": "who.id", "variant": {"sql": "tags['arm']"}, "x": "raw.a b"}
    result = stage(path=path, kind="assignments", columns=columns, mentioned=["l"])
    assert (result["user_id"], result["variant"], result["x"]) == (["7"], ["b"], ["1"])
    assert result.staged.columns["l"] == "other"


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"columns": {}}, r"columns\.user_id: the source has no column 'user_id'"),
        ({"columns": {"user_id": "clients"}}, r"columns\.user_id: .*Did you mean 'client'"),
        ({"columns": COLUMNS | {"x": {"sql": "prize * 2"}}}, r"columns\.x: .*not compile.*prize"),
        ({"columns": COLUMNS | {"x": {"sql": "sum(price)"}}}, r"columns\.x: .*not compile"),
        ({"columns": COLUMNS, "where": "price >"}, r"where: .*not compile"),
        ({"columns": COLUMNS, "types": {"prise": "text"}}, r"types\.prise: .*'price'"),
    ],
)
def test_mistakes_name_their_place(stage, definition, message):
    with pytest.raises(InputError, match=rf"^sources\.facts\.{message}") as raised:
        stage(ORDERS, "facts", **definition)
    assert "_twyman" not in str(raised.value)


def test_a_repeated_header_matters_only_when_it_is_used(stage):
    content = "variant,n,N\na,1,2\n"
    assert stage(content, "assignments", ["n_2"])["n_2"] == [2]
    with pytest.raises(InputError, match="repeats 'n'"):
        stage(content, "assignments", ["n"])


def test_a_column_can_be_left_out_and_events_can_be_anonymous(stage):
    content = "anonymous_id,occurred_at,event_name,value\nd,2026-03-02,a,blue\n"
    result = stage(content, columns={"value": None})
    assert list(result.staged.columns) == ["occurred_at", "event_name", "anonymous_id"]


def test_assignments_from_an_exposure_event(stage, tmp_path):
    (tmp_path / "e.csv").write_text(
        "who,ts,action,test,arm,value,is_bot\n"
        "u1,2026-03-02 10:00,seen,tab,yes,x,no\n"
        "u1,2026-03-02 11:00,click,,,x,no\n"
        "u2,2026-03-02 12:00,seen,tab,no,x,yes\n"
    )
    columns = {"user_id": "who", "occurred_at": "ts", "event_name": "action", "group": "arm"}
    events = Source(path="e.csv", columns=columns, where="not is_bot", timezone="Europe/Berlin")
    exposure = Source(from_event="seen", columns={"experiment_id": "test", "variant": "group"})
    resolved = resolve_sources({"events": events, "assignments": exposure})

    (row,) = stage(source=resolved["assignments"], kind="assignments").rows
    assert (row["user_id"], row["experiment_id"], row["variant"]) == ("u1", "tab", "yes")
    assert (row["assigned_at"], row["_problem"]) == (datetime(2026, 3, 2, 9), None)
    assert resolved["events"] is events
    with pytest.raises(InputError, match=r"sources\.assignments\.from_event"):
        resolve_sources({"assignments": exposure})


def test_a_fact_table_from_an_event_keeps_its_id_and_value(stage, tmp_path):
    (tmp_path / "e.csv").write_text(
        "user_id,occurred_at,event_name,message,amount,value\nu,2026-03-02,order,m1,30,1\n"
    )
    events = Source(path="e.csv", columns={"event_id": "message", "value": "amount"})
    resolved = resolve_sources({"events": events, "orders": Source(from_event="order")})

    (row,) = stage(source=resolved["orders"], kind="facts", mentioned=["value"]).rows
    assert (row["event_id"], row["value"]) == ("m1", 30)


def test_a_missing_table_and_a_path_on_another_engine(stage, db, tmp_path):
    with pytest.raises(InputError, match=r"sources\.events\.table: cannot read nowhere"):
        stage(table="nowhere")
    warehouse = DuckWarehouse(db)
    warehouse.dialect = DIALECTS["postgres"]
    place = {"relation": None, "base_dir": tmp_path, "mentioned": [], "warehouse": warehouse}
    with pytest.raises(InputError, match="DuckDB only"):
        stage_source("events", Source(path="e.csv"), kind="events", **place)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({}, "exactly one"),
        ({"path": "a", "table": "b"}, "exactly one"),
        ({"path": "a", "timezone": "Europe/Berln"}, "Europe/Berlin"),
    ],
)
def test_invalid_definitions(definition, message):
    with pytest.raises(ValidationError, match=message):
        Source(**definition)


def test_a_fact_table_gives_its_anonymous_ids_unasked(stage):
    result = stage("user_id,Anonymous ID,occurred_at\nu,,2026-03-02\n,d,2026-03-02\n", "facts")

    assert (result["user_id"], result["anonymous_id"]) == (["u", None], [None, "d"])
