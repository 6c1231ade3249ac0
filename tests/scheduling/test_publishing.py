"""results.duckdb, without the pipeline."""

import re
import resource
import shutil
from contextlib import contextmanager

import duckdb
import pyarrow as pa
import pytest

from tests.harness import command
from twyman.project import PROJECT_DIR
from twyman.running.publishing import publish


def numbers(*values):
    return {"experiment_results": pa.table({"n": pa.array(values, pa.int64())})}


def read(path, query="from experiment_results"):
    with duckdb.connect(path, read_only=True) as results:
        return [value for (value,) in results.sql(query).fetchall()]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def path(tmp_path):
    publish(numbers(3, None, 1, 2), tmp_path / "results.duckdb")
    return tmp_path / "results.duckdb"


def test_the_export_takes_every_result_table():
    models = PROJECT_DIR / "models"
    pairs = re.findall(
        r'"(\w+)": dbt.ref\("(\w+)"\)', (models / "export/twyman_export.py").read_text()
    )
    assert sorted(pairs) == sorted((p.stem, p.stem) for p in models.rglob("experiment_*.sql"))


def test_the_file_holds_sorted_tables_in_the_format_of_duckdb_1(path):
    assert read(path) == [1, 2, 3, None]
    assert read(path, "select table_type from information_schema.tables") == ["BASE TABLE"]
    assert int.from_bytes(path.read_bytes()[12:20], "little") == 64


@pytest.mark.parametrize("size", [1000, 20_000, 300_000])
def test_a_full_disk_leaves_the_last_file_and_no_litter(path, size):
    tables = numbers(1) | {f"experiment_{n}": pa.table({"text": ["a"]}) for n in range(3)}
    with files_limited_to(size), pytest.raises(duckdb.Error, match="File too large"):
        publish(tables, path)
    assert read(path) == [1, 2, 3, None]
    assert list(path.parent.iterdir()) == [path]


def test_stale_drafts_and_logs_are_not_replayed(path):
    with duckdb.connect(path) as careless_reader:
        careless_reader.execute("insert into experiment_results values (99)")
        log = shutil.copy(f"{path}.wal", path.with_suffix(".draft.wal"))
    shutil.copy(log, f"{path}.wal")
    path.with_suffix(".draft").write_bytes(b"half a file")

    publish(numbers(7), path)

    assert list(path.parent.iterdir()) == [path]
    assert read(path) == [7]


def test_the_export_is_off_in_another_project(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("{name: shop, profile: twyman}")
    (tmp_path / "dbt_packages").mkdir()
    (tmp_path / "dbt_packages" / "twyman").symlink_to(PROJECT_DIR)
    listed = command(
        *("dbt", "ls", "--no-send-anonymous-usage-stats", "--profiles-dir", PROJECT_DIR),
        cwd=tmp_path,
    ).stdout
    assert "experiment_results" in listed and "twyman_export" not in listed
