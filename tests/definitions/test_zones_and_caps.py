"""What a start and a cap mean once they are read."""

import pandas as pd
import pytest

from twyman.definitions.document import Definitions
from twyman.definitions.loading import parse_definitions, read_yaml
from twyman.errors import InputError

LOS_ANGELES = "timezone: America/Los_Angeles"


def read(events="", settings="", start="2026-03-02", cap="null", more=""):
    text = f"""
sources:
  events: {{path: e.csv, {events}}}
  assignments: {{path: a.csv}}
settings: {{{settings}}}
metrics:
  m: {{type: sum, of: observations, value: value, cap: {cap}}}
experiments:
  e: {{start: "{start}", days: 14, control: a, variants: [a, b], guardrails: {{m: 0.1}}, {more}}}
"""
    definitions = parse_definitions(read_yaml(text, "twyman.yml"))
    assert Definitions.model_validate_json(definitions.model_dump_json()) == definitions
    return definitions


@pytest.mark.parametrize(
    ("events", "settings", "zone"),
    [
        ("", "", "UTC"),
        (LOS_ANGELES, "", "America/Los_Angeles"),
        (LOS_ANGELES, "timezone: Asia/Kolkata", "Asia/Kolkata"),
    ],
)
def test_a_start_is_read_in_the_projects_zone_unless_it_names_an_offset(events, settings, zone):
    definitions = read(events, settings)

    assert definitions.settings.timezone == zone
    assert definitions.experiments["e"].start == pd.Timestamp("2026-03-02", tz=zone)
    named = read(events, settings, "2026-03-02T09:00+01:00").experiments["e"]
    assert named.start == pd.Timestamp("2026-03-02T08:00Z")


def test_stages_may_abut_across_a_change_of_the_clocks():
    stages = "stages: {canary: {start: 2026-03-07, days: 2, variants: {a: 9, b: 1}}}"

    canary = read(LOS_ANGELES, start="2026-03-09", more=stages).experiments["e"].stages.canary

    assert canary.start == pd.Timestamp("2026-03-07T08:00Z")
    with pytest.raises(InputError, match="stages overlap"):
        read(LOS_ANGELES, start="2026-03-08T23:30", more=stages)


def test_a_misspelt_zone_is_refused():
    with pytest.raises(InputError, match=r"settings\.timezone: .*Europe/Berlin"):
        read(settings="timezone: Europe/Berln")


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", False),
        ("assignments_logged: on_change", True),
        ("stages: {assignments_logged: on_change}", True),
    ],
)
def test_either_place_can_say_that_only_changes_are_logged(more, expected):
    assert read(more=more).experiments["e"].logs_only_changes is expected


@pytest.mark.parametrize(
    ("cap", "lower", "upper"),
    [
        ("p99", (0.99, None), (0.99, None)),
        ("500", (None, -500), (None, 500)),
        ("{high: 500}", None, (None, 500)),
        ("{low: p1, high: p99.9}", (0.99, None), (0.999, None)),
        ("{low: p0.5}", (0.995, None), None),
        ("{low: 0, high: p95}", (None, 0), (0.95, None)),
    ],
)
def test_each_side_of_a_cap(cap, lower, upper):
    read_cap = read(cap=cap).metrics["m"].cap

    sides = [side and (side.percentile, side.value) for side in (read_cap.lower, read_cap.upper)]

    assert sides == [lower, upper]


@pytest.mark.parametrize("cap", ["p1", "{low: 50}", "{high: -5}", "{value: 5, low: -5}", "{}"])
def test_a_cap_that_means_something_else_is_refused(cap):
    with pytest.raises(InputError, match=r"metrics\.m\.cap"):
        read(cap=cap)
