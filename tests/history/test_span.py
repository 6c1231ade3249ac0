"""A night reads the span that it needs, and finds what a reading of everything finds."""

from types import SimpleNamespace

import pandas as pd
import pytest

from testbed.tables import differences, read_tables
from tests.harness import Project
from tests.history import year
from tests.history.year import END, on

STARTS = {"old": 20, "beside": 330, "recent": 340}
# 91 days before `recent` is day 249, and its week begins on day 245.
SINCE = on(245)


def amended(events):
    """With late, corrected and erased rows, in the long history and in the experiment."""
    late = events[events.occurred_at.between(on(251), on(345))][::50]
    late = late.assign(event_id=late.event_id + "-late", event_name="purchase")
    kept = events[(events.user_id != "u7") | (events.occurred_at < SINCE)]
    is_corrected = (kept.user_id == "u9") & (kept.occurred_at >= SINCE)
    return pd.concat([kept.assign(value=kept.value.mask(is_corrected, 99)), late])


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("span")).write(assignments=year.assignments(**STARTS))
    project.define(
        sources={"events": {"path": "events"}},
        settings={"settle_days": 0},
        experiments={name: year.entry(day) for name, day in STARTS.items()}
        | {"recent": year.entry(340, days=28)},
    )

    def night(as_of, **options):
        project.run(as_of=as_of.isoformat(), **options)
        return read_tables(project.out / "warehouse.duckdb", ("observations",))

    seen = SimpleNamespace(events=amended(year.events()))
    year.write_weeks(year.events(), project.folder / "events")
    night(on(362))
    seen.sealing = night(on(363))
    year.write_weeks(seen.events, project.folder / "events")
    seen.night = night(END)
    seen.rebuilt = night(END, full_refresh=True)
    return seen


def of(name, tables):
    return {
        table: rows[rows.experiment_id == name].reset_index(drop=True)
        for table, rows in tables.items()
        if "experiment_id" in rows and table != "experiment_programme"
    }


def test_only_the_span_is_kept_and_each_of_its_rows_is_counted(seen):
    recent = seen.events[seen.events.occurred_at >= SINCE]
    inputs = seen.night["experiment_inputs"]

    assert sorted(seen.night["observations"].occurred_at) == sorted(recent.occurred_at)
    assert dict(zip(inputs.source_name, inputs.row_count, strict=True)) == {
        "events": len(recent),
        "assignments": 2 * year.USERS,
    }
    assert len(seen.rebuilt["observations"]) == len(seen.events)


def test_a_running_experiment_gets_the_results_of_a_full_reading(seen):
    night = of("recent", seen.night)
    purchases = seen.events.query("event_name == 'purchase'")
    spend = purchases[purchases.occurred_at >= on(340)].merge(year.assignments(recent=340))

    assert differences(night, of("recent", seen.rebuilt)) == {}
    assert night["experiment_results"].query("is_deciding").control_value.item() == pytest.approx(
        spend.query("variant == 'control'").value.sum() / 100
    )
    assert "beside" in set(night["experiment_checks"].query("check_name == 'interaction'").segment)


@pytest.mark.parametrize("name", ["old", "beside"])
def test_a_sealed_experiment_stands_and_has_lost_nothing(seen, name):
    night = of(name, seen.night)

    assert night["experiment_overview"].is_sealed.item()
    assert differences(night, of(name, seen.sealing)) == {}
    assert "data_loss" not in set(night["experiment_checks"].check_name)


def test_a_full_refresh_reads_a_sealed_experiments_rows_again(seen):
    rebuilt, sealed = (of("old", t) for t in (seen.rebuilt, seen.sealing))
    name = "experiment_results"

    assert "sealed" in set(rebuilt["experiment_checks"].check_name)
    assert differences({name: rebuilt[name]}, {name: sealed[name]}) == {}
