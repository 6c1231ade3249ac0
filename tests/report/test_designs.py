"""Phases, units, stops and open ends, as the report shows them."""

from datetime import datetime

import pytest

from tests.report.tables import Tables

RUNNING = {"is_complete": False, "planned_days": None, "ends_at": None, "elapsed_days": 8.5}


@pytest.mark.parametrize(
    ("overview", "words"),
    [
        ({"elapsed_days": 8.5}, "Stopped on day 9 of 14"),
        ({"elapsed_days": 8.5, "planned_days": None}, "Stopped on day 9"),
        (RUNNING, "Day 9, open-ended"),
        ({"unit": "team", "units": 40}, "2,000 users in 40 units of team"),
        ({"unit": "time slot", "units": 2000}, "2,000 time slots"),
        ({"unit": "anonymous_id", "units": 2000}, "2,000 devices"),
    ],
)
def test_the_state_and_the_unit_are_named(forms, overview, words):
    told = forms(Tables().experiment("one", **overview))

    assert words in told.index and words in told.terminal and words in told.markdown


def test_each_phase_is_listed(forms):
    told = forms(Tables().experiment("one", phases="95/5, 50/50 from 2026-03-09"))

    for text in (told.page, told.markdown, told.terminal, told.notebook):
        assert "95/5" in text and "50/50 from 2026-03-09" in text
    assert "in 2 phases" in told.index


@pytest.mark.parametrize(
    ("decision", "step"), [("ship", "Roll it out, and record"), ("keep_running", "Let it run.")]
)
def test_an_open_end_is_not_waited_for(forms, decision, step):
    told = forms(Tables().experiment("one", decision, **RUNNING))

    assert f"Next: {step}" in told.index
    assert "From 2026-03-02" in told.page


def test_the_dates_are_of_the_project_s_zone(forms):
    times = {"started_at": datetime(2026, 3, 1, 15), "ends_at": datetime(2026, 3, 15, 15)}
    tables = Tables().experiment("one", **times)
    run = {
        "as_of": datetime(2026, 3, 17),
        "definitions": '{"settings": {"timezone": "Asia/Tokyo"}}',
    }

    assert "2026-03-02 to 2026-03-16" in forms(tables.add("runs", **run)).page
