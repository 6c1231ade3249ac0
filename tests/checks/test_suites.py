"""The suites' files decide, and a suite that cannot run stops the run."""

import json

import pyarrow as pa
import pytest

from testbed.alerts.planning import plan_on
from tests.harness import Project, experiment
from twyman.checks import suites
from twyman.checks.frames import FreshnessRow, LossRow
from twyman.checks.inputs import input_error
from twyman.errors import InputError
from twyman.project import PROJECT_DIR

COLUMNS = ("source_name", "outcome", "row_count", "example")


def counts(**outcomes):
    rows = [("events", outcome, count, "a.csv") for outcome, count in outcomes.items()]
    return pa.Table.from_pylist([dict(zip(COLUMNS, row, strict=True)) for row in rows])


def with_settings(base_dir=None, **settings):
    plan = plan_on(7).model_copy(deep=True)
    changed = plan.definitions.settings.model_copy(update=settings)
    definitions = plan.definitions.model_copy(update={"settings": changed})
    return plan.model_copy(update={"definitions": definitions, "base_dir": base_dir})


def test_unreadable_rows_stop_the_run_with_the_file_and_column(tmp_path):
    rows = [f"{'AB'[n % 2]},{'lots' if n > 95 else n}" for n in range(100)]
    project = Project(tmp_path).write(assignments="\n".join(["variant,spend", *rows]))
    project.define(
        sources={"assignments": {"types": {"spend": "number"}}},
        metrics={"spend": {"type": "average", "of": "assignments", "value": "spend"}},
        experiments={"only": experiment(control="A", variants=["A", "B"])},
    )
    with pytest.raises(InputError, match=r"4\.0% of rows.*assignments\.csv, .*column spend"):
        project.run()


@pytest.mark.parametrize(
    ("outcomes", "limit", "stops"),
    [
        ({"used": 990, "unreadable_value": 10}, 0.01, False),
        ({"used": 989, "unreadable_value": 6, "missing_time": 5}, 0.01, True),
        ({"used": 989, "unreadable_value": 11}, 0.02, False),
        ({"used": 999, "unreadable_value": 1}, 0, True),
        ({"unknown_variant": 5, "unattributed": 5, "duplicate": 5}, 0, False),
        ({}, 0, False),
    ],
)
def test_only_unreadable_rows_above_the_limit_stop_a_run(outcomes, limit, stops):
    error = input_error(with_settings(max_unreadable_share=limit), counts(**outcomes))
    assert (error is not None) == stops


def test_the_file_sets_the_status(tmp_path, monkeypatch):
    rows = [FreshnessRow("a", 47.0), FreshnessRow("b", 49.0), FreshnessRow("c", float("nan"))]
    assert [o.status for o in suites.judge_rows("stale_data", rows)] == ["pass", "alert", "alert"]
    edited = tmp_path / "stale_data.yml"
    edited.write_text((PROJECT_DIR / "expectations" / edited.name).read_text().replace("48", "24"))
    monkeypatch.setattr(suites, "built_in", lambda frame: suites.load_suite(edited))
    assert suites.judge_rows("stale_data", rows)[0].status == "alert"


def test_unequal_loss_alerts_only_when_significant_and_large():
    cases = [(0.01, 0.02, 1e-9), (0.01, 0.0105, 1e-9), (0.01, 0.02, 0.1), (0.08, 0.08, 0.9)]
    rows = [LossRow("e", "v", "gaps", a, b, b, b - a, p, p) for a, b, p in cases]
    statuses = [outcome.status for outcome in suites.judge_rows("telemetry_loss", rows)]
    assert statuses == ["alert", "note", "pass", "note"]


def suite(frame="results", kind="expect_column_values_to_not_be_null", column="lift"):
    expectation = {"type": kind, "kwargs": {"column": column}}
    return json.dumps({"meta": {"frame": frame}, "expectations": [expectation]})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (suite(frame="result"), "Did you mean 'results'"),
        (suite(column="lifts"), "Did you mean 'lift'"),
        (suite(kind="expect_miracles"), "is not an expectation suite"),
        ("- [", "is not an expectation suite"),
    ],
)
def test_an_own_suite_that_cannot_run_is_an_error(tmp_path, text, words):
    (tmp_path / "mine.json").write_text(text)
    error = input_error(with_settings(tmp_path, expectations="."), counts(used=1))
    assert "mine.json" in error and words in error


def test_a_missing_folder_is_an_error(tmp_path):
    assert "not a folder" in input_error(with_settings(tmp_path, expectations="x"), counts(used=1))
