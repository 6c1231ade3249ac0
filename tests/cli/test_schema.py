import json

import jsonschema
import pytest
import yaml

from tests.harness import CHECKOUT, command
from twyman.definitions.json_schema import editor_schema
from twyman.definitions.loading import parse_definitions, read_yaml
from twyman.project import PACKAGE_DIR

SHORTHANDS = """
sources:
  events: {path: events.csv}
  assignments: {path: [a.csv, b.csv], columns: {variant: {sql: arm}, assigned_at: null}}
metrics:
  percentile: {type: count, of: sessions, cap: p99.5}
  fixed: {type: count, of: sessions, cap: 20}
  in_full: {type: count, of: sessions, cap: {value: 0.5}}
  path: {type: funnel, steps: [click, {name: big, where: value > 9}]}
experiments:
  2026:
    start: 2026-03-02
    days: 14
    control: 0
    variants: [0, 1, yes]
    guardrails: {fixed: 0.05, in_full: {absolute: 1}}
    segments: [platform, [platform, country], {metric: fixed, edges: [1]}]
    trigger: search
"""


def errors_in(text):
    """As an editor sees it: with YAML's own numbers and booleans, and dates as text."""
    document = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return list(jsonschema.Draft202012Validator(editor_schema()).iter_errors(document))


def test_the_published_schema_is_current():
    printed = command("twyman", "schema").stdout
    jsonschema.Draft202012Validator.check_schema(json.loads(printed))
    published = (CHECKOUT / "docs" / "twyman.schema.json").read_text()
    assert published == printed, "run: twyman schema > docs/twyman.schema.json"


def test_it_accepts_the_shorthands_that_twyman_does():
    parse_definitions(read_yaml(SHORTHANDS, "twyman.yml"))
    assert errors_in(SHORTHANDS) == []


@pytest.mark.parametrize("name", ["demo.yml", "twyman.yml"])
def test_it_accepts_the_starters(name):
    assert errors_in((PACKAGE_DIR / "starters" / name).read_text()) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("days:", "dayz:"),
        ("type: funnel", "type: funel"),
        ("p99.5", "99%"),
        ("0.05", "-0.05"),
        ("2026-03-02", "02/03/2026"),
        ("trigger: search", "trigger: {evnt: search}"),
    ],
)
def test_it_refuses_mistakes(right, wrong):
    assert errors_in(SHORTHANDS.replace(right, wrong))
