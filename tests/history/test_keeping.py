"""The copy of the history beside the warehouse. Nothing here builds a model."""

import duckdb
import pytest

from testbed.site import Site
from twyman.running.keeping import COPY_NAME, keep_history, restore_history
from twyman.running.locking import await_warehouse
from twyman.running.options import RunFailed, RunOptions
from twyman.running.pipeline import run_pipeline
from twyman.running.publishing import publish


def history(*days, is_demo=False):
    return duckdb.sql(
        f"select 'runs' as table_name, make_timestamp(2026, 3, day, 0, 0, 0) as started_at, "
        f"{is_demo} as is_demo from unnest({list(days)}) as days (day)"
    )


def stored(warehouse):
    with duckdb.connect(warehouse) as connection:
        return connection.sql("from twyman_history order by all").fetchall()


@pytest.mark.parametrize("fate", ["deleted", "emptied", "dry run"])
def test_a_lost_warehouse_gets_its_history_back(tmp_path, fate):
    options = RunOptions(out=tmp_path / "is_demo=true" / "[a]*")
    options.out.mkdir(parents=True)
    keep_history(history(1, 2), options.out)
    if fate == "emptied":
        options.warehouse_path.touch()
    if fate == "dry run":
        with duckdb.connect(options.warehouse_path) as warehouse:
            warehouse.execute("create table twyman_history (run_id bigint)")

    await_warehouse(options)
    restore_history(options.warehouse_path)

    assert stored(options.warehouse_path) == history(1, 2).fetchall()


def test_a_warehouse_that_is_ahead_of_the_copy_keeps_its_own(tmp_path):
    keep_history(history(1, 2), tmp_path)
    restore_history(tmp_path / "warehouse.duckdb")
    (tmp_path / COPY_NAME).unlink()
    keep_history(history(1), tmp_path)

    restore_history(tmp_path / "warehouse.duckdb")

    assert len(stored(tmp_path / "warehouse.duckdb")) == 2


def test_a_history_that_lacks_runs_replaces_nothing(tmp_path):
    keep_history(history(1, 2), tmp_path)
    before = (tmp_path / COPY_NAME).read_bytes()

    with pytest.raises(RunFailed, match="lost 2 of the runs .* restores them"):
        keep_history(history(3), tmp_path)
    assert (tmp_path / COPY_NAME).read_bytes() == before


def test_results_from_before_there_was_a_copy_are_protected_too(tmp_path):
    publish({"experiment_runs": history(1).to_arrow_table()}, tmp_path / "results.duckdb")

    with pytest.raises(RunFailed, match="Put the old warehouse back"):
        keep_history(history(2), tmp_path)


def test_the_demos_runs_may_go(tmp_path):
    keep_history(history(1, is_demo=True), tmp_path)
    keep_history(history(2), tmp_path)

    assert duckdb.read_parquet(str(tmp_path / COPY_NAME)).fetchall() == history(2).fetchall()


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"junk" * len(whole),
        lambda whole: whole[:20_000],
        lambda whole: whole[:12_288] + b"\1" * (len(whole) - 12_288),
    ],
    ids=["overwritten", "cut short", "bad blocks"],
)
def test_a_damaged_warehouse_gets_the_way_out(tmp_path, damage):
    site = Site(tmp_path)
    keep_history(history(1), site.out)
    restore_history(site.warehouse)
    site.warehouse.write_bytes(damage(site.warehouse.read_bytes()))

    with pytest.raises(RunFailed, match=f"is damaged. Move it away.*{COPY_NAME}"):
        run_pipeline(RunOptions(config=site.config, out=site.out))
