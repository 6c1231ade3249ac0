"""Identity, revenue, purchases and overlapping tables in vendors' exports."""

import gzip
import json
import zipfile

import pytest

from twyman.definitions.loading import parse_definitions
from twyman.sources.event_names import is_purchase
from twyman.sources.presets import load_preset
from twyman.warehouse.dialect import DIALECTS

NOON = "2026-03-02 12:00:00"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(params=["jsonl", "parquet"])
def export(request, stage, parquet, tmp_path):
    """Stage the vendor's objects, as JSON and with Parquet's types."""

    def run(preset, rows, **settings):
        (tmp_path / "events.jsonl").write_text(lines(rows))
        parquet(f"from '{tmp_path}/events.jsonl'")
        return stage(path=f"events.{request.param}", preset=preset, **settings)

    return run


@pytest.fixture
def revenue(db):
    """That of the purchases among the rows last staged."""

    def total(preset, settings=None, **source):
        sources = {
            "events": {"path": "e", "preset": preset, **source},
            "assignments": {"path": "a"},
        }
        definitions = parse_definitions({"sources": sources, "settings": settings})
        condition = is_purchase(definitions, DIALECTS["duckdb"])
        return db.sql(f"select sum(value) from staged where {condition}").fetchall()[0][0]

    return total


def test_a_mixpanel_device_is_no_user(export):
    ids = [
        {"distinct_id": "$device:D", "$device_id": "D"},
        {"distinct_id": "$device:D"},
        {"distinct_id": "D", "$device_id": "D"},
        {"distinct_id": "D", "$device_id": "D", "$user_id": "007"},
        {"distinct_id": "007", "$device_id": "D", "$user_id": "007"},
        {"distinct_id": "007"},
    ]
    result = export(
        "mixpanel", [{"event": "a", "properties": {"time": 1773527400} | i} for i in ids]
    )
    assert result["user_id"] == [None, None, None, "007", "007", "007"]
    assert result["anonymous_id"] == ["D"] * 5 + [None]


def test_mixpanels_schematized_pipeline(stage):
    content = (
        "mp_event_name,distinct_id,time,mp_insert_id,mp_device_id,mp_current_url,name\n"
        "$mp_web_page_view,$device:01,1773527400,i,01,/a,Ana\nbuy,007,1773527400,i,01,,Ana\n"
    )
    result = stage(content, preset="mixpanel")
    assert (result["user_id"], result["anonymous_id"]) == ([None, "007"], ["01", "01"])
    assert (result["event_name"], result["page_url"]) == (["page_view", "buy"], ["/a", None])
    assert len(set(result["event_id"])) == 2


def amplitude(name, **properties):
    return {"user_id": "u", "event_time": NOON, "event_type": name, "event_properties": properties}


def test_amplitudes_revenue_is_a_purchase_under_any_name(export, revenue):
    rows = [
        amplitude("revenue_amount", **{"$revenue": 10, "$price": 1}),
        amplitude("unverified_revenue", **{"$revenue": 10}),
        amplitude("Bought", **{"$price": 5, "$quantity": 3}),
        amplitude("Refunded", **{"$price": -2.125}),
        amplitude("Viewed", price=99),
    ]
    assert export("amplitude", rows)["value"] == [10, 10, 15, -2.125, None]
    assert revenue("amplitude") == 22.875
    assert revenue("amplitude", {"purchase_event": "Bought"}) == 15
    assert revenue("amplitude", columns={"value": "depth"}) == 10


def test_amplitudes_archive_and_a_quantity_that_is_no_number(stage, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for hour, quantity in enumerate([2, "two"]):
            rows = [amplitude("Bought", **{"$price": 5, "$quantity": quantity})]
            archive.writestr(
                f"1/1_2026-03-02_{hour}#0.json.gz", gzip.compress(lines(rows).encode())
            )
    assert set(stage(path="export.zip", preset="amplitude")["value"]) == {10, None}


def segment(event, **properties):
    call = {"messageId": "m", "userId": "u", "type": "track", "timestamp": NOON}
    return call | {"event": event, "properties": properties}


def test_segments_revenue_is_that_of_completed_orders(export, revenue):
    rows = [
        segment("Order Completed", revenue=25, total=27.5),
        segment("Order Completed", total=30),
        segment("Checkout Started", revenue=25),
        segment("Cart Viewed", total=99),
    ]
    assert export("segment", rows)["value"] == [25, 30, 25, None]
    assert revenue("segment") == 55


def test_segments_exposures_in_each_spelling(export):
    rows = [
        segment("Experiment Viewed", experiment_id="e", variation_id="1", variation_name="a"),
        segment("Experiment Viewed", experiment_id="e", variation_id="b"),
        segment("Experiment Viewed", experimentId="e", variationName="c"),
        segment("Experiment Viewed", experimentId="e", variationId="d", isInCampaignHoldback=True),
    ]
    result = export("segment", rows, kind="assignments", from_event="Experiment Viewed")
    assert (result["experiment_id"], result["variant"]) == (["e"] * 3, ["a", "b", "c"])


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_segments_tables_give_each_call_once_with_its_properties(
    stage, db, tmp_path, revenue, form
):
    tables = {
        "calls": "(values (1, 'order_completed'), (2, 'order_completed'), (3, 'x')) t(id, event)",
        "order_completed": "(values (1, 'order_completed', 30, 'pro')) t(id, event, revenue, plan)",
        "pages": "(values (4, '/'), (5, null)) t(id, path)",
        "identifies": "(values (6, 'Ana')) t(id, name)",
        "users": "(values ('u', 'Ana')) t(id, name)",
        "screens": "(values (7, 'Home')) t(id, name)",
    }
    for name, rows in tables.items():
        select = f"select *, 'u' as user_id, timestamp '{NOON}' as timestamp from {rows}"
        db.execute(f"copy ({select}) to '{tmp_path}/{name}.{form}'")
    result = stage(path=".", preset="segment", mentioned=["plan"])
    used = [row for row in result.rows if row["_problem"] != "duplicate"]
    assert sorted((r["event_id"], r["event_name"], r["plan"]) for r in used) == [
        ("1", "order_completed", "pro"),
        ("2", "order_completed", None),
        ("3", "x", None),
        ("4", "page_view", None),
        ("5", "page_view", None),
        ("6", "identify", None),
        ("7", "screen", None),
    ]
    assert revenue("segment") == 30


ECOMMERCE = "com_snowplowanalytics_snowplow_ecommerce"
SNOWPLOW = {"user_id": "u", "derived_tstamp": NOON, "event_name": "snowplow_ecommerce_action"}


def test_snowplows_two_kinds_of_transaction(export, revenue):
    rows = [
        SNOWPLOW
        | {
            f"unstruct_event_{ECOMMERCE}_snowplow_ecommerce_action_1": {"type": action},
            f"contexts_{ECOMMERCE}_transaction_1": [{"revenue": 30}],
        }
        for action in ("transaction", "trns_error")
    ]
    rows.append(SNOWPLOW | {"event_name": "transaction", "tr_total": 12.5})
    assert export("snowplow", rows)["value"] == [30, None, 12.5]
    assert revenue("snowplow") == 42.5


def test_snowplows_transaction_in_the_enriched_stream(stage):
    schema = "iglu:com.snowplowanalytics.snowplow.ecommerce/transaction/jsonschema/1-0-0"
    event = SNOWPLOW | {
        "contexts": json.dumps({"data": [{"schema": schema, "data": {"revenue": 30}}]}),
        "unstruct_event": json.dumps({"data": {"data": {"type": "transaction"}}}),
    }
    fields = load_preset("snowplow").headerless_fields.split()
    line = "\t".join(event.get(field, "") for field in fields) + "\n"
    assert stage(line, path="part-0", preset="snowplow")["value"] == [30]


def test_optimizelys_revenue_is_a_purchase(stage, revenue):
    stage(f"visitor_id,timestamp,event_name,revenue\nu,{NOON},paid,1250\n", preset="optimizely")
    assert revenue("optimizely") == 12.5


def test_ga4s_intraday_rows_count_until_their_day_is_final(stage):
    content = (
        "_fivetran_id,name,date,timestamp,user_pseudo_id,value_in_usd,is_intraday\n"
        + "".join(
            f"{key},purchase,2026-03-0{day},2026-03-03 01:00,p,30,{is_intraday}\n"
            for key, day, is_intraday in [("A", 2, True), ("B", 2, False), ("C", 3, True)]
        )
    )
    problems = {row["event_id"]: row["_problem"] for row in stage(content, preset="ga4").rows}
    assert problems == {"A": "duplicate", "B": None, "C": None}


def test_ga4s_daily_files_replace_that_days_intraday_ones(stage, tmp_path, revenue):
    names = ["events_20260302-0", "events_20260302-1", "events_intraday_20260302"]
    names += ["events_fresh_20260302", "events_intraday_20260303"]
    for power, name in enumerate(names):
        row = {"event_timestamp": 1773527400000000, "event_name": "purchase", "user_pseudo_id": "p"}
        row["ecommerce"] = {"purchase_revenue_in_usd": 10**power}
        (tmp_path / f"{name}.json").write_text(lines([row]))
    stage(path=".", preset="ga4")
    assert revenue("ga4") == 10_011
