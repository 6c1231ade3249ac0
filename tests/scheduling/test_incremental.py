"""Whatever happened to the sources between runs, the tables equal a rebuild from nothing."""

import copy
from datetime import datetime
from types import SimpleNamespace

import duckdb
import pytest

from testbed.tables import ACTIVITY, differences, read_tables
from tests.harness import Project, experiment
from tests.scheduling.histories import (
    CHANGES,
    DAY,
    LOADS,
    PRE_PERIOD_DAYS,
    WINDOW_HOURS,
    History,
    as_table,
)

LAST = len(LOADS) - 1


def event(user, load, at, name="page_view", **columns):
    known = {"user_id": user, "load": load, "event_name": name, "event_id": f"{user}@{at}"}
    return known | {"occurred_at": datetime.fromisoformat(f"2026-03-{at}")} | columns


def purchases(user, *loads_and_ids):
    return [
        event(user, load, "17 12:00", "purchase", event_id=f"{user}-{name}", value=10.0)
        for load, name in loads_and_ids
    ]


KNOWN_EVENTS = [
    event("midnight", LAST - 1, "17 23:50"),
    event("midnight", LAST - 1, "17 23:59"),
    event("midnight", LAST, "18 00:10"),
    event("bridged", LAST - 1, "17 10:00"),
    event("bridged", LAST - 1, "17 10:50"),
    event("bridged", LAST, "17 10:25"),
    event("bridged", LAST, "17 15:00"),
    event("stray", LAST - 1, "16 09:00", page_view_id="monday"),
    event("stray", LAST, "19 09:00", "click", page_view_id="monday"),
    *purchases("repeat_at_once", (LAST, "e1"), (LAST, "e1"), (LAST, "e2")),
    *purchases("repeat_later", (LAST - 1, "e1"), (LAST - 1, "e2"), (LAST, "e1")),
    *purchases("other_later", (LAST - 1, "e1"), (LAST - 1, "e1"), (LAST, "e2")),
]


def definitions(histories, load):
    """The session gap changes in the second load, a metric in the third, a margin in the last."""
    purchase = {"of": "observations", "where": "is_purchase and value > 9"}
    edited = purchase | ({"where": "is_purchase and value > 5"} if load < 2 else {})
    return {
        "settings": {
            "session_gap_minutes": 20 if load == 0 else 30,
            "pre_period_days": PRE_PERIOD_DAYS,
        },
        "metrics": {
            "spend": {"type": "sum", "value": "value"} | purchase,
            "early_spend": {"type": "sum", "value": "value", "window_hours": WINDOW_HOURS} | edited,
            "support_cost": {"type": "sum", "of": "tickets", "value": "cost"},
            "session_revenue": {"type": "average", "of": "sessions", "value": "revenue"},
        },
        "experiments": {
            name: experiment(
                start=history.start.isoformat(),
                days=history.days,
                primary="spend",
                guardrails={"load_time_p50": 0.2 if (load, name) == (LAST, "margin") else 0.05},
                segments=["platform"],
                metrics=["support_cost", "session_revenue", "click_through_rate"]
                + ["early_spend"] * (history.name != "corrected_just_after"),
            )
            for history in histories
            for name in history.experiments
        },
    }


def rows_at(histories, load):
    rows = {
        source: [row for history in histories for row in getattr(history, source)]
        for source in ("events", "assignments", "tickets")
    }
    rows["events"] += KNOWN_EVENTS
    return copy.deepcopy({s: [r for r in rows[s] if r["load"] <= load] for s in rows})


def run(project, histories, rows, load, **options):
    project.write(**{source: as_table(rows[source], seed=load) for source in rows})
    sources = {"assignments": {"columns": {"assigned_at": "occurred_at"}}}
    project.define(sources, **definitions(histories, load))
    project.run(as_of=LOADS[load].isoformat(), **options)
    return read_tables(project.out / "warehouse.duckdb", ACTIVITY)


def tables_that_mention(project, users):
    with duckdb.connect(project.out / "warehouse.duckdb", read_only=True) as warehouse:
        tables = warehouse.sql("select schema_name, table_name from duckdb_tables()").fetchall()
        query = "select count(*) from {}.{} as t where regexp_matches(t::text, ?)"
        return {
            table
            for schema, table in tables
            if warehouse.execute(query.format(schema, table), ["|".join(users)]).fetchall()[0][0]
        }


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    # A finished shop has its days to itself, and one change alone in the last load.
    finished = [
        History(kind, datetime(2025, 1, 1) + 20 * slot * DAY, days=4 + slot % 3)
        for slot, kind in enumerate([*CHANGES, "margin"])
    ]
    recent = [History(f"recent_{days}", datetime(2026, 3, 2), days) for days in (6, 12, 19, 30)]
    histories = finished + recent
    project = Project(tmp_path_factory.mktemp("nightly"))
    seen, rows = SimpleNamespace(loads=[]), []
    for load in range(len(LOADS)):
        for history in histories if load else []:
            if load == LAST and history in finished:
                kinds = [history.name if history.name in CHANGES else "nothing"]
            else:
                kinds = history.rng.choices(CHANGES, k=history.rng.choice([0, 1, 8]))
            for kind in kinds:
                getattr(history, kind)(load)
        rows.append(rows_at(histories, load))
        seen.loads.append(run(project, histories, rows[load], load))

    seen.erased = [user for history in histories for user in history.erased_users]
    seen.with_erased = tables_that_mention(project, seen.erased)
    seen.with_kept = tables_that_mention(project, recent[0].users)
    seen.published = read_tables(project.out / "results.duckdb")
    seen.repeated = run(project, histories, rows[LAST], LAST)
    seen.republished = read_tables(project.out / "results.duckdb")
    seen.rebuilt = run(Project(tmp_path_factory.mktemp("fresh")), histories, rows[LAST], LAST)

    past = LAST - 1
    grown = {
        source: rows[past][source] + [r for r in later if r["occurred_at"] >= LOADS[past]]
        for source, later in rows[LAST].items()
    }
    seen.past = run(project, histories, grown, past)
    history = "select run_id, count(*) from twyman_history group by all order by all"
    seen.history = project.query(history)
    seen.refreshed = run(project, histories, rows[past], past, full_refresh=True)
    seen.refreshed_history = project.query(history)
    return seen


def of_user(tables, name, user):
    return tables[name][tables[name].user_id == user]


def of_experiment(tables, experiment_id):
    """Without the input contract's rows, which describe whole sources."""
    checks = tables["experiment_checks"].query("check_name != 'input_contract'")
    return {
        name: table[table.experiment_id == experiment_id].reset_index(drop=True)
        for name, table in (tables | {"experiment_checks": checks}).items()
        if name in ("experiment_results", "experiment_checks", "experiment_daily")
    }


def test_the_last_load_equals_a_new_warehouse(seen):
    assert differences(seen.loads[LAST], seen.rebuilt) == {}
    assert (seen.rebuilt["experiment_results"].status == "ok").sum() > 200


def test_an_earlier_load_equals_a_full_refresh(seen):
    assert differences(seen.loads[LAST - 1], seen.refreshed) == {}


def test_the_last_changes_reach_the_results_of_finished_experiments(seen):
    overview = seen.loads[LAST - 1]["experiment_overview"].set_index("experiment_id")
    assert overview.is_complete[CHANGES].all()
    unmoved = {
        kind
        for kind in CHANGES
        if not differences(*(of_experiment(tables, kind) for tables in seen.loads[LAST - 1 :]))
    }
    assert unmoved == {"nothing", "repeated_row", "corrected_long_after"}


def test_an_erased_user_is_in_no_table(seen):
    assert set(seen.erased) & set(seen.loads[LAST - 1]["sessions"].user_id)
    assert "twyman_users" in seen.with_kept
    assert seen.with_erased == set()


def test_repeating_a_run_changes_nothing(seen):
    for before, after in ((seen.loads[LAST], seen.repeated), (seen.published, seen.republished)):
        assert differences(before, after) == {}


def test_as_of_reproduces_a_past_day(seen):
    # Only the count of rows that were set aside as too new tells the two apart.
    assert differences(seen.past, seen.loads[LAST - 1]).keys() == {"experiment_inputs"}


def test_a_full_refresh_keeps_the_history(seen):
    assert len(seen.history) == len(LOADS) + 2
    assert seen.refreshed_history[:-1].equals(seen.history)
    assert len(seen.refreshed["experiment_runs"]) == len(seen.history) + 1


def test_a_session_crosses_midnight_and_runs(seen):
    assert list(of_user(seen.loads[LAST - 1], "sessions", "midnight").duration_seconds) == [540]
    assert list(of_user(seen.loads[LAST], "sessions", "midnight").duration_seconds) == [1200]


def test_a_late_event_merges_two_sessions(seen):
    assert list(of_user(seen.loads[LAST - 1], "sessions", "bridged").events) == [1, 1]
    assert list(of_user(seen.loads[LAST], "sessions", "bridged").events) == [3, 1]


def test_a_stray_click_does_not_stretch_an_old_session(seen):
    sessions = of_user(seen.loads[LAST], "sessions", "stray")
    assert list(sessions.started_at.dt.day_name()) == ["Monday", "Thursday"]
    assert list(sessions.duration_seconds) == [0, 0]


@pytest.mark.parametrize("user", ["repeat_at_once", "repeat_later", "other_later"])
def test_a_repeated_event_counts_once_in_any_order(seen, user):
    assert list(of_user(seen.loads[LAST], "observations", user).value) == [10, 10]
    assert list(of_user(seen.loads[LAST], "sessions", user).revenue) == [20]
