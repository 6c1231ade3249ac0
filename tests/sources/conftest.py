from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest

from tests.sources.stores import s3, stand_in  # noqa: F401 (fixtures)
from twyman.definitions.source import Source
from twyman.sources import FLAGS, StagedSource, stage_source
from twyman.warehouse.duck import DuckWarehouse


@dataclass
class Result:
    staged: StagedSource
    whole_rows: list[dict]

    @property
    def rows(self):
        shown = [*self.staged.columns, "_problem", "_problem_detail"]
        return [{column: row[column] for column in shown} for row in self.whole_rows]

    def __getitem__(self, column):
        return [row[column] for row in self.whole_rows]


@pytest.fixture
def db():
    with duckdb.connect() as connection:
        # Nothing may depend on the session's zone, so make it an awkward one.
        connection.execute("set TimeZone = 'Asia/Tokyo'")
        yield connection


@pytest.fixture
def stage(db, tmp_path):
    """Stage a definition, after writing `content` to its path, and read it through a view."""

    def run(content=None, kind="events", mentioned=(), source=None, **definition):
        if content is not None:
            file = tmp_path / definition.setdefault("path", f"{kind}.csv")
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        source = source or Source(**definition)
        warehouse = DuckWarehouse(db)
        staged = stage_source(
            kind,
            source,
            kind=kind,
            relation=source.table,
            base_dir=tmp_path,
            mentioned=mentioned,
            warehouse=warehouse,
        )
        db.execute(f"create or replace view staged as {staged.sql}")
        table = warehouse.read("from staged")
        assert table.column_names == [*staged.columns, *FLAGS]
        return Result(staged, table.to_pylist())

    return run


@pytest.fixture
def parquet(db, tmp_path):
    def write(select, name="events.parquet"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        db.sql(select).write_parquet(str(tmp_path / name))
        return name

    return write


@pytest.fixture
def public_data():
    folder = Path(__file__).parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are absent")
    return folder
