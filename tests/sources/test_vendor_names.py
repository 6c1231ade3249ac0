"""Event names and clocks that are a vendor's own."""

import json
from datetime import datetime

import pytest


@pytest.mark.parametrize("wanted", ["Experiment Viewed", "experiment_viewed"])
def test_segments_event_matches_as_sent_and_as_its_table_spells_it(stage, wanted):
    content = "id,user_id,timestamp,event,variation_name\n" + "".join(
        f"{i},u,2026-03-02,{name},v{i}\n"
        for i, name in enumerate(["experiment_viewed", "Experiment Viewed", "experiment_viewed_2"])
    )
    result = stage(content, "assignments", preset="segment", from_event=wanted)
    assert result["variant"] == ["v0", "v1"]


def test_amplitudes_exposure_matches_as_it_was_sent(stage):
    event = {"user_id": "u", "event_time": "2026-03-02", "event_type": "$exposure"}
    line = json.dumps(event | {"event_properties": {"flag_key": "e", "variant": "b"}})
    settings = {"path": "e.json", "preset": "amplitude", "from_event": "[Experiment] Exposure"}
    result = stage(line, "assignments", **settings)
    assert (result["experiment_id"], result["variant"]) == (["e"], ["b"])


@pytest.mark.parametrize(("preset", "hour"), [("mixpanel", 19), (None, 12)])
def test_only_mixpanels_epochs_are_on_the_sources_clock(stage, preset, hour):
    noon = 1782907200  # 1 July 2026, when Los Angeles is seven hours behind
    content = f"user_id,distinct_id,time,event_name\nu,u,{noon},a\n"
    settings = {"columns": {"occurred_at": "time"}, "timezone": "America/Los_Angeles"}
    assert stage(content, preset=preset, **settings)["occurred_at"] == [datetime(2026, 7, 1, hour)]


def test_ga4s_replaced_rows_leave_a_table_too(stage, db):
    db.execute(
        "create table event as select *, 'purchase' as name, timestamp '2026-03-02' as timestamp "
        "from (values ('A', 'p', true), ('B', 'p', false)) t(_fivetran_id, user_id, is_intraday)"
    )
    rows = stage(table="event", preset="ga4").rows
    assert {row["event_id"]: row["_problem"] for row in rows} == {"A": "duplicate", "B": None}
