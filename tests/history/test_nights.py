"""Results outlive their sources, and nothing changes one without a word."""

import json
from types import SimpleNamespace

import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import norm

from testbed.tables import read_tables
from tests.harness import Project
from tests.history import nights
from tests.history.nights import (
    ACCEPTED,
    DELETED,
    EDITED,
    NIGHTS,
    REFRESHED,
    RESUMED,
    SEALED,
    USERS,
)
from twyman.stats.sequential import sequential_p_value


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("nights"))
    project.nights = []
    for night, as_of in enumerate(NIGHTS):
        if night == DELETED:
            (project.out / "warehouse.duckdb").unlink()
        project.write(**nights.sources(night)).define(**nights.definitions(night))
        project.run(
            as_of=as_of.isoformat(),
            full_refresh=night == REFRESHED,
            accept_data_loss=("filtered",) * (night == ACCEPTED),
        )
        project.nights.append(read_tables(project.out / "results.duckdb"))
    return project


def story(project, name):
    """What each night showed of one experiment."""

    def seen(tables):
        own = {
            table.removeprefix("experiment_"): rows[rows.experiment_id == name].reset_index(
                drop=True
            )
            for table, rows in tables.items()
            if "experiment_id" in rows
        }
        return SimpleNamespace(
            **own["overview"].iloc[0],
            decision=own["decisions"].decision.item(),
            reason=own["decisions"].reason.item(),
            results=own["results"].convert_dtypes(),  # others' nulls would change its types
            effect=own["results"].plain_effect.item(),
            checks={row.check_name: row for row in own["checks"].itertuples()},
        )

    return [seen(tables) for tables in project.nights]


def statuses(seen, check_name):
    return [getattr(night.checks.get(check_name), "status", None) for night in seen]


def test_a_run_is_recorded(project):
    run = project.nights[0]["experiment_runs"].iloc[0]

    assert (run.run_id, run.as_of, run.format_version) == (1, NIGHTS[0], 1)
    assert run.rows_read == sum(map(len, nights.sources(0).values())) > run.rows_used
    assert json.loads(run.definitions)["experiments"]["running"]["days"] == 28
    assert run.seconds > 0


def test_a_decision_never_changes_while_its_sources_keep_30_days(project):
    shop = story(project, "shop")

    assert "shop" not in set(nights.sources(DELETED)["assignments"].experiment_id)
    assert [(night.decision, night.users) for night in shop] == [("ship", USERS)] * 10
    for night in shop:
        assert_frame_equal(night.results, shop[0].results)
    assert [night.is_sealed for night in shop] == [False] * SEALED + [True] * (10 - SEALED)


def test_routine_pruning_is_a_note_until_it_blocks_an_edit(project):
    shop = story(project, "shop")

    assert statuses(shop, "data_loss") == [None, *["note"] * 5, "alert", *["note"] * 3]
    assert "of events on 2026-02-16" in shop[1].checks["data_loss"].message
    assert "as of 2026-03-17, without the latest edit" in shop[EDITED].reason


def test_late_rows_count_until_it_is_sealed_and_on_a_full_refresh(project):
    late = story(project, "late")
    rows = nights.sources(REFRESHED)
    spend = rows["late_rows"].merge(rows["assignments"]).groupby("variant").value.sum() / (
        USERS / 2
    )
    totals = [night.results.control_value.item() for night in late]

    assert totals[:REFRESHED] == pytest.approx([10] * 2 + [10.095] * 6)
    assert totals[REFRESHED:] == pytest.approx([spend["control"]] * 2) and spend["control"] > 10.1
    assert "full refresh. When sealed, it had ship" in late[DELETED].checks["sealed"].message


def test_erasing_a_few_users_is_quiet(project):
    erased = story(project, "erased")

    assert [night.users for night in erased] == [USERS] + [USERS - 5] * 9
    assert statuses(erased, "data_loss") == statuses(erased, "plan_changed") == [None] * 10


def test_half_an_export_replaces_nothing_and_is_forgotten_once_whole(project):
    halved = story(project, "halved")

    assert_frame_equal(halved[1].results, halved[0].results)
    assert statuses(halved, "data_loss") == [None, "alert"] + [None] * 8
    assert halved[1].decision == "ship" and "1,000 rows of halved_rows" in halved[1].reason


def test_lost_assignments_replace_nothing_even_on_a_full_refresh(project):
    seen = story(project, "unassigned")

    assert {(night.decision, night.users) for night in seen} == {("ship", USERS)}
    assert "2,000 rows of assignments from 2026-03-02 to 2026-03-15" in seen[1].reason


def test_a_loss_is_accepted_once(project):
    filtered = story(project, "filtered")

    assert [night.users for night in filtered] == [USERS] * 3 + [USERS // 2] * 7
    assert statuses(filtered, "data_loss") == [None, "alert", "alert"] + [None] * 7


def test_small_losses_add_up(project):
    assert [USERS - night.users for night in story(project, "creeping")] == [0, 64] + [128] * 8


def test_a_running_experiment_that_lost_a_day_is_untrustworthy(project):
    running = story(project, "running")

    assert [n.decision for n in running[:3]] == ["keep_running", "untrustworthy", "keep_running"]
    assert "of running_rows on 2026-03-02" in running[1].reason


def test_a_stale_result_is_not_sealed(project):
    stale = story(project, "stale")

    assert "ship" not in {night.decision for night in stale[:RESUMED]}
    assert stale[RESUMED].decision == "ship"
    assert [night.is_sealed for night in stale] == [False] * 9 + [True]


def test_an_edit_to_its_own_entry_recomputes_it_and_gives_the_old_decision(project):
    edited = story(project, "edited")

    assert [night.decision for night in edited] == ["ship"] * EDITED + ["do_not_ship"] * 4
    for night in edited[EDITED:REFRESHED]:
        assert night.is_sealed and "it had ship for treatment" in night.checks["sealed"].message


def test_an_edit_to_a_shared_metric_gets_a_note(project):
    shared = story(project, "shared")

    assert statuses(shared, "sealed")[:REFRESHED] == [None] * EDITED + ["note"] * 2
    assert "definition of shared has changed" in shared[EDITED].checks["sealed"].message
    assert (
        shared[EDITED].effect == shared[0].effect == pytest.approx(shared[REFRESHED].effect / 100)
    )


def test_a_longer_window_opens_no_sealed_result(project):
    seen = story(project, "lengthened")

    assert [(n.is_sealed, n.decision) for n in seen[EDITED:REFRESHED]] == [(True, "ship")] * 2
    assert statuses(seen, "sealed")[EDITED:REFRESHED] == ["note"] * 2
    assert not any(night.is_sealed for night in seen[REFRESHED:])


@pytest.mark.parametrize(
    ("name", "before", "change"),
    [
        ("stopped_early", "keep_running", "length from 21 days to 14 days"),
        ("redefined", "ship", "the definition of redefined"),
    ],
)
def test_a_changed_plan_stays_sequential(project, name, before, change):
    first, *later = story(project, name)

    assert first.decision == before
    for night in later:
        result = night.results.iloc[0]
        assert result.p_value == pytest.approx(2 * norm.sf(2.2), rel=0.05)
        assert result.corrected_p_value == result.sequential_p_value > 0.2
        assert night.is_complete and night.is_sequential and night.decision == "inconclusive"
        assert change in night.reason and f"{result.sequential_lift_high:.1%}" in night.reason


def test_the_history_survives_its_warehouse(project):
    past = project.rows("twyman_results_by_run", table_name="decisions", experiment_id="edited")

    assert list(project.nights[DELETED]["experiment_runs"].as_of) == NIGHTS
    assert list(past.sort_values("run_id").decision) == ["ship"] * EDITED + ["do_not_ship"] * 4


def test_a_sequence_keeps_the_tuning_of_the_first_plan(project):
    shortened = story(project, "stopped_early")[1]
    on_plan = story(project, "redefined")[1]
    p_values = [night.results.sequential_p_value.item() for night in (shortened, on_plan)]

    assert p_values[0] == pytest.approx(sequential_p_value(2.2, 14 / 21, 0.05), rel=0.01)
    assert p_values[1] == pytest.approx(sequential_p_value(2.2, 1, 0.05), rel=0.01)
