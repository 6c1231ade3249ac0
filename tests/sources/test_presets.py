import csv
import json
import re
from collections import Counter
from datetime import datetime
from importlib.resources import files

import pyarrow.parquet as pq
import pytest

from twyman.definitions.source import Source
from twyman.sources import resolve_sources
from twyman.sources.presets import load_preset

MOMENT, URL = datetime(2026, 3, 14, 22, 30), "https://shop.test/"
WEB_PAGE = {"schema": "iglu:com.snowplowanalytics.snowplow/web_page/jsonschema/1-0-0"}
NATIVE = {
    "segment": {
        "messageId": "e",
        "userId": "007",
        "anonymousId": "d",
        "type": "page",
        "timestamp": "2026-03-14T22:30:00.000Z",
        "context": {"page": {"url": URL}},
    },
    "ga4": {
        "event_timestamp": "1773527400000000",
        "event_name": "page_view",
        "user_id": "007",
        "user_pseudo_id": "d",
        "stream_id": "1",
        "event_params": [
            {"key": "page_title", "value": {"string_value": "Shop"}},
            {"key": "page_location", "value": {"string_value": URL}},
        ],
    },
    "amplitude": {
        "uuid": "e",
        "event_id": 1,
        "user_id": "007",
        "device_id": "d",
        "event_time": "2026-03-14 22:30:00.000000",
        "event_type": "[Amplitude] Page Viewed",
        "event_properties": {"[Amplitude] Page Location": URL},
    },
    "mixpanel": {
        "event": "$mp_web_page_view",
        "properties": {
            "time": 1773527400,
            "distinct_id": "007",
            "$device_id": "d",
            "$insert_id": "i",
            "$current_url": URL,
        },
    },
    "snowplow": {
        "event_id": "e",
        "user_id": "007",
        "domain_userid": "d",
        "collector_tstamp": "2026-03-14 22:31:00.000",
        "derived_tstamp": "2026-03-14 22:30:00.000",
        "event_name": "page_view",
        "page_url": URL,
        "contexts_com_snowplowanalytics_snowplow_web_page_1": [{"id": "p"}],
    },
}
EVENT_IDS = {"ga4": None, "mixpanel": "i|$mp_web_page_view|007|1773527400"}


def test_the_definition_offers_every_preset():
    names = [file.name for file in files("twyman.sources.presets").iterdir()]
    offered = Source.model_json_schema()["properties"]["preset"]["anyOf"][0]["enum"]
    assert sorted(name[:-4] for name in names if name.endswith(".yml")) == offered


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
@pytest.mark.parametrize("preset", NATIVE)
def test_a_page_view_in_the_native_export(stage, parquet, tmp_path, preset, form):
    (tmp_path / "events.jsonl").write_text(json.dumps(NATIVE[preset]))
    parquet(f"from '{tmp_path}/events.jsonl'")
    (row,) = stage(path=f"events.{form}", preset=preset).rows
    assert (row["user_id"], row["anonymous_id"], row["occurred_at"]) == ("007", "d", MOMENT)
    assert (row["event_name"], row["page_url"], row["_problem"]) == ("page_view", URL, None)
    assert row.get("event_id") == EVENT_IDS.get(preset, "e")
    assert row.get("page_view_id") == ("p" if preset == "snowplow" else None)
    assert "stream_id" not in row


def test_snowplow_tsv_has_no_header(stage):
    contexts = json.dumps({"data": [WEB_PAGE | {"data": {"id": "p"}}]})
    event = NATIVE["snowplow"] | {"contexts": contexts, "page_title": '"Sale', "tr_total": "9.5"}
    fields = load_preset("snowplow").headerless_fields.split()
    line = "\t".join(event.get(field, "") for field in fields) + "\n"
    result = stage(line * 2, path="part-0000", preset="snowplow")
    assert len(fields) == 131
    assert result["occurred_at"] == [MOMENT] * 2
    assert (result["page_view_id"], result["value"]) == (["p", "p"], [9.5, 9.5])


def test_segment_pages_and_tracks_tables_together(stage, tmp_path):
    (tmp_path / "pages.csv").write_text("id,user_id,timestamp,path\n1,u,2026-03-02,/\n")
    (tmp_path / "tracks.csv").write_text("id,user_id,timestamp,event\n2,u,2026-03-02,buy\n")
    assert stage(path="*.csv", preset="segment")["event_name"] == ["page_view", "buy"]


@pytest.mark.parametrize(
    ("preset", "event", "keys"),
    [
        ("segment", "Experiment Viewed", ("experiment_id", "variation_name")),
        ("amplitude", "[Experiment] Exposure", ("[Experiment] Flag Key", "[Experiment] Variant")),
        ("mixpanel", "$experiment_started", ("Experiment name", "Variant name")),
    ],
)
def test_a_vendors_exposure_event(stage, tmp_path, preset, event, keys):
    native = NATIVE[preset]
    name, bag = ("event", "properties")
    if preset == "amplitude":
        name, bag = ("event_type", "event_properties")
    properties = native.get(bag, {}) | dict(zip(keys, ("tab", "0"), strict=True))
    exposure = native | {"type": "track", name: event, bag: properties}
    (tmp_path / "e.jsonl").write_text(f"{json.dumps(native)}\n{json.dumps(exposure)}\n")
    sources = {"events": Source(path="e.jsonl", preset=preset), "a": Source(from_event=event)}
    (row,) = stage(source=resolve_sources(sources)["a"], kind="assignments").rows
    assert (row["user_id"], row["experiment_id"], row["variant"]) == ("007", "tab", "0")
    assert row["assigned_at"] == MOMENT


def test_optimizely_holdbacks_are_not_exposed(stage):
    content = "visitor_id,variation_id,is_holdback\nu,1,false\nv,1,true\nw,2,\n"
    assert stage(content, "assignments", preset="optimizely")["user_id"] == ["u", "w"]


@pytest.mark.parametrize(
    ("preset", "file", "user", "time", "name"),
    [
        ("amplitude", "amplitude_event_data", "user_id", "event_time", "event_type"),
        ("segment", "example_segment_pages", "user_id", "timestamp", None),
        ("ga4", "ga4_event_data", "user_id", "timestamp", "name"),
        ("mixpanel", "mixpanel_event", "distinct_id", "time", "name"),
        ("snowplow", "snowplow_web_events", "user_id", "derived_tstamp", "event_name"),
    ],
)
def test_public_exports(stage, public_data, preset, file, user, time, name):
    path = public_data / "exports" / f"{file}.csv"
    theirs = list(csv.DictReader(path.read_text().splitlines()))
    result = stage(path=str(path), preset=preset)
    # GA4's sample is of one day, whose daily rows have come.
    is_replaced = [row.get("is_intraday", "").lower() == "true" for row in theirs]
    assert result["_problem"] == ["duplicate" if replaced else None for replaced in is_replaced]
    assert result["user_id"] == [row[user].strip() for row in theirs]
    assert result["occurred_at"] == [datetime.fromisoformat(row[time]) for row in theirs]
    names = [row.get(name, "page_view").replace("link_click", "click") for row in theirs]
    names = [row["se_action"] if n == "event" else n for n, row in zip(names, theirs, strict=True)]
    assert result["event_name"] == names
    if preset == "snowplow":
        pages = [row["contexts_com_snowplowanalytics_snowplow_web_page_1_0_0"] for row in theirs]
        found = [re.search(r'"id": ?"(.+?)"', page) for page in pages]
        assert result["page_view_id"] == [match and match[1] for match in found]
    else:
        assert len(set(result["event_id"])) == len(theirs)
    if preset == "ga4":
        assert result["value"] == [float(row["value_in_usd"]) for row in theirs]


def test_public_optimizely_export(stage, public_data):
    folder = public_data / "optimizely"
    decisions = stage(path=f"{folder}/decisions.parquet", kind="assignments", preset="optimizely")
    events = stage(path=f"{folder}/events.parquet", preset="optimizely")
    assert sorted(Counter(decisions["variant"]).values()) == [4487, 4514]
    assigned = set(decisions["user_id"])
    assert sum(user not in assigned for user in events["user_id"]) == 5877
    theirs = pq.read_table(folder / "events.parquet", columns=["revenue"])["revenue"].to_pylist()
    assert events["value"] == pytest.approx([cents and cents / 100 for cents in theirs])
    assert set(events["_problem"] + decisions["_problem"]) == {None}
