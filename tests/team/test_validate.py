import pandas as pd
import pytest

from tests.harness import Project, experiment
from tests.team import store
from twyman.analysis.outlook import days_to_grow
from twyman.errors import InputError
from twyman.plan.risks import can_fail
from twyman.running.inspecting import validate
from twyman.running.options import RunOptions
from twyman.warehouse.dialect import DIALECTS

SPEND = store.METRICS["spend"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("store")).write(**store.sources())


def check(project, metric=SPEND, sources=None, **entry):
    project.define(sources, metrics={"spend": metric}, experiments={"e": experiment(**entry)})
    return validate(RunOptions(project.config, project.out))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"primary": "spent"}, "Did you mean 'spend'"),
        ({"segments": ["aeg"]}, "assignments has no column 'aeg'"),
        ({"metric": SPEND | {"value": "sise"}}, "metrics.spend.value: observations has no column"),
        (
            {"metric": SPEND | {"where": "value >"}, "metrics": ["clicks_per_user"]},
            "metrics.spend.where",
        ),
    ],
)
def test_it_finds_mistakes(project, mistake, words):
    with pytest.raises(InputError, match=words):
        check(project, **mistake)


def test_it_writes_nothing_and_reads_only_the_first_rows(tmp_path):
    tables = store.sources()
    events = pd.concat([tables["events"]] * 150, ignore_index=True).assign(hours="1")
    events.loc[len(events) - 1, "hours"] = "any scan would fail here"
    project = Project(tmp_path).write(events=events, assignments=tables["assignments"])
    before = set(tmp_path.rglob("*"))

    assert check(project, sources={"events": {"where": "cast(hours as int) = 1"}}).experiments
    assert set(tmp_path.rglob("*")) - before == {project.config}


@pytest.mark.parametrize(
    ("sql", "is_risky"),
    [
        ("amount", False),
        ("paid and kind in ('a', 'b') or not amount > 5", False),
        ("kind is not null and kind like 'a%'", False),
        ("kind = 5", True),
        ("amount = 'five'", True),
        ("kind = amount", True),
        ("paid and kind", True),
        ("amount * amount", True),
        ("ln(amount) is null", True),
        ("kind::int > 1", True),
    ],
)
def test_only_sql_that_a_row_could_break_is_tried(sql, is_risky):
    types = {"amount": "INTEGER", "kind": "VARCHAR", "paid": "boolean"}
    assert can_fail(sql, types, DIALECTS["duckdb"]) == is_risky


@pytest.mark.parametrize(
    ("factor", "growth", "days"),
    [(0.5, 0, 0), (2, 1, 10), (2, 0.5, 30), (2, 0, None), (9, 0.1, None)],
)
def test_users_who_arrive_ever_more_slowly_take_longer(factor, growth, days):
    assert days_to_grow(factor, 10, growth) == days
