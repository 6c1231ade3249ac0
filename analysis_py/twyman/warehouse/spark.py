import logging
import os
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from twyman.warehouse.adapted import AdapterWarehouse
from twyman.warehouse.base import BlockTask, Result
from twyman.warehouse.dialect import DIALECTS
from twyman.warehouse.ranges import block_count


class SparkWarehouse(AdapterWarehouse):
    dialect = DIALECTS["spark"]

    def __init__(self, adapter: Any) -> None:
        super().__init__(adapter)
        # PySpark would print a stack trace for each query that it refuses, beside raising it.
        logging.getLogger("SQLQueryContextLogger").disabled = True

    def type_names(self, codes: Sequence[str]) -> list[str]:
        return list(codes)

    def json_rows(self, literal: str, columns: dict[str, str]) -> str:
        listed = ", ".join(f"{name}: {type_name}" for name, type_name in columns.items())
        schema = self.dialect.text(f"array<struct<{listed}>>")
        return f"select inline(from_json({literal}, {schema}, map('mode', 'FAILFAST')))"

    def map_blocks(
        self,
        task: BlockTask[Result],
        queries: Mapping[str, str],
        roster: str,
        by: str | None = None,
    ) -> Iterator[Result]:
        """The task runs in the executors, so only its results reach the driver."""
        from pyspark.sql import DataFrame, SparkSession, functions

        session = SparkSession.builder.getOrCreate()
        is_local = str(session.sparkContext.master).startswith("local")
        if is_local and "PYSPARK_PYTHON" not in os.environ:
            # Its default, the `python3` on the path, lacks Twyman unless the environment is active.
            session.sparkContext.pythonExec = sys.executable
        frames = {name: session.sql(sql) for name, sql in queries.items()}
        blocks = max(block_count(self, queries, roster), session.sparkContext.defaultParallelism)
        columns = {name: frame.columns for name, frame in frames.items()}
        block = functions.pmod(functions.xxhash64(by or "user_key"), blocks)
        first, *others = frames.values()
        homes = first.withColumn("_block", block).select("user_key", "_block").distinct()
        placed = [first.withColumn("_block", block)]
        placed += [
            f.join(homes, "user_key") if by else f.withColumn("_block", block) for f in others
        ]
        stacked = reduce(
            partial(DataFrame.unionByName, allowMissingColumns=True),
            (f.withColumn("_query", functions.lit(n)) for n, f in zip(frames, placed, strict=True)),
        )

        def run(rows: pa.Table) -> pa.Table:
            tables = {n: rows.filter(pc.field("_query") == n).select(columns[n]) for n in columns}
            return pa.table({"result": [pickle.dumps(task(tables))]})

        grouped = stacked.repartition(blocks, "_block").groupBy("_block")
        results = grouped.applyInArrow(run, "result binary").toLocalIterator(
            prefetchPartitions=True
        )
        return (pickle.loads(row.result) for row in results)
