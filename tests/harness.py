"""Runs the real pipeline on small inputs. A run takes seconds, so put many cases in each."""

import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline

CHECKOUT = Path(__file__).parents[1]
PUBLIC_DATA = CHECKOUT.parent / "shared" / "data"
needs_public_data = pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="no public data here")


class Project:
    """A folder with definitions, source files and the output of its runs."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config = self.folder / "twyman.yml"
        self.out = self.folder / "out"
        self.sources = {}

    def write(self, **tables):
        """Each source is an Arrow table, a data frame or the text of a CSV file."""
        for name, table in tables.items():
            path = self.folder / f"{name}.{'csv' if isinstance(table, str) else 'parquet'}"
            if isinstance(table, str):
                path.write_text("".join(f"{line.strip()}\n" for line in table.strip().splitlines()))
            elif isinstance(table, pd.DataFrame):
                pq.write_table(pa.Table.from_pandas(table, preserve_index=False), path)
            else:
                pq.write_table(table, path)
            self.sources[name] = {"path": path.name}
        return self

    def define(self, sources=None, **definitions):
        """`sources` adds to the entries of the files written."""
        names = {**self.sources, **(sources or {})}
        merged = {n: self.sources.get(n, {}) | (sources or {}).get(n, {}) for n in names}
        self.config.write_text(yaml.safe_dump({"sources": merged, **definitions}, sort_keys=False))
        return self

    def run(self, **options):
        run_pipeline(RunOptions(config=self.config, out=self.out, **options))
        return self

    def query(self, sql):
        with duckdb.connect(self.out / "warehouse.duckdb", read_only=True) as warehouse:
            return warehouse.sql(sql).df()

    def rows(self, table, **equal):
        """Rows of a table, such as rows("experiment_checks", check_name="novelty")."""
        frame = self.query(f"select * from {table}")
        for column, value in equal.items():
            frame = frame[frame[column] == value]
        return frame

    def result(self, experiment_id, metric, **equal):
        """The one result row that matches: by default, the overall and deciding one."""
        keys = {"segment": "all"} | ({} if "aggregation" in equal else {"is_deciding": True})
        found = self.rows(
            "experiment_results", experiment_id=experiment_id, metric=metric, **keys | equal
        )
        assert len(found) == 1, found
        return found.iloc[0]


def experiment(**changes):
    """The simulator's default experiment, as definitions."""
    return {
        "start": "2026-03-02",
        "days": 14,
        "control": "control",
        "variants": {"control": 0.5, "treatment": 0.5},
    } | changes


def command(name, *arguments, cwd=None, env=None):
    """Runs `twyman` or `dbt` from this environment, as a user would."""
    return subprocess.run(
        [Path(sys.executable).with_name(name), *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
    )
