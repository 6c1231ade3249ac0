"""Runs the benchmark's workload on a local Spark cluster, and compares the results with DuckDB's.

    python -m benchmarks.spark_cluster FOLDER [--users N]

Two executors of one core each run in processes of their own, on loopback.
"""

import json
import os
import pickle
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import typer
import yaml

from benchmarks.workload import Workload, definitions, write_workload
from testbed.comparing import differences
from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline
from twyman.warehouse.base import BlockTask, Result
from twyman.warehouse.sessions import ADAPTED
from twyman.warehouse.spark import SparkWarehouse


class CountingWarehouse(SparkWarehouse):
    """Adds up all that reaches the driver: blocks' summaries, small models and result tables."""

    bytes_read: Counter[str] = Counter()

    def read(self, sql: str) -> pa.Table:
        table = super().read(sql)
        model = re.fullmatch(r"select \* from \S+\.`?(\w+)`?( as t)?", sql)
        self.bytes_read[model[1] if model else "other queries"] += table.nbytes
        return table

    def map_blocks(
        self,
        task: BlockTask[Result],
        queries: Mapping[str, str],
        roster: str,
        by: str | None = None,
    ) -> Iterator[Result]:
        for result in super().map_blocks(task, queries, roster, by):
            self.bytes_read["summaries of blocks"] += len(pickle.dumps(result))
            yield result


def define(workload: Workload, folder: Path) -> None:
    """For each engine. One experiment may stop early, so the executors also replay its nights."""
    document = definitions(workload, folder)
    next(iter(document["experiments"].values()))["early_stopping"] = True
    (folder / "twyman.yml").write_text(yaml.safe_dump(document, sort_keys=False))
    for source in document["sources"].values():
        source["table"] = f"parquet.`{source.pop('path')}`"
    (folder / "spark.yml").write_text(yaml.safe_dump(document, sort_keys=False))


def run_on_spark(workload: Workload, folder: Path) -> dict[str, pa.Table]:
    import pyspark
    from pyspark.sql import SparkSession

    (home := folder / "home").mkdir()  # workers write there, and should leave the package alone
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(pyspark.__file__).with_name(part))
    (folder / "log").mkdir()
    (folder / "spark-defaults.conf").write_text(
        "spark.executor.memory 3g\n"
        "spark.sql.shuffle.partitions 4\n"
        "spark.eventLog.enabled true\n"
        "spark.eventLog.compress false\n"
        "spark.eventLog.rolling.enabled false\n"
        f"spark.eventLog.dir {folder / 'log'}\n"
    )
    os.environ.update(
        TWYMAN_SPARK_MASTER="local-cluster[2,1,3072]",
        SPARK_HOME=str(home),
        SPARK_CONF_DIR=str(folder),
        SPARK_LOCAL_IP="127.0.0.1",
    )
    ADAPTED["spark"] = CountingWarehouse
    options = RunOptions(
        folder / "spark.yml", folder / "spark", str(workload.as_of), target="spark"
    )
    tables = run_pipeline(options)
    SparkSession.builder.getOrCreate().stop()  # which completes its event log
    return tables


def executor_work(log: Path) -> dict[str, Counter[str]]:
    """What each executor's tasks used, by Spark's own count."""
    work: dict[str, Counter[str]] = {}
    with log.open() as lines:
        for line in lines:
            if not line.startswith('{"Event":"SparkListenerTaskEnd"'):
                continue
            task = json.loads(line)
            if used := task.get("Task Metrics"):
                work.setdefault(task["Task Info"]["Executor ID"], Counter()).update(
                    tasks=1,
                    cpu_seconds=used["Executor CPU Time"] / 1e9,
                    bytes_shuffled=used["Shuffle Write Metrics"]["Shuffle Bytes Written"],
                    bytes_written=used["Output Metrics"]["Bytes Written"],
                )
    return work


def main(folder: Path, users: int = 185_000) -> None:
    """Write the workload into the new FOLDER, run it on both engines and print the figures."""
    folder, workload = folder.resolve(), Workload(users)
    folder.mkdir(parents=True)
    write_workload(workload, folder)
    define(workload, folder)

    started = time.monotonic()
    found = run_on_spark(workload, folder)
    seconds = time.monotonic() - started
    expected = run_pipeline(
        RunOptions(folder / "twyman.yml", folder / "duckdb", str(workload.as_of))
    )

    events = pq.read_metadata(folder / "events.parquet").num_rows
    executors = executor_work(next((folder / "log").glob("app-*")))
    work = sum(executors.values(), Counter[str]())
    # Each run reads the whole history again, so a day's traffic counts once for each day kept.
    scale = 1e9 * workload.days / events
    figures = {
        "events": events,
        "wall_seconds": round(seconds),
        "load_average": os.getloadavg()[1],
        "executors": executors,
        "one_run_at_a_billion_events_a_day": {
            "core_hours": work["cpu_seconds"] * scale / 3600,
            "terabytes_shuffled": work["bytes_shuffled"] * scale / 1e12,
            "terabytes_written": work["bytes_written"] * scale / 1e12,
        },
        "bytes_to_the_driver": CountingWarehouse.bytes_read.total(),
        "of_which": dict(CountingWarehouse.bytes_read.most_common()),
        "result_rows": len(found["experiment_results"]),
        "differences": differences(expected, found),
    }
    print(json.dumps(figures, indent=2))
    raise typer.Exit(bool(figures["differences"]))


if __name__ == "__main__":
    typer.run(main)
