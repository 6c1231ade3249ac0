"""Reads queries a range of users at a time, so that memory does not grow with their number."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits

from twyman.warehouse.base import BlockTask, Result, Warehouse

NUMBERS_PER_BLOCK = 12_000_000
_MOST_THREADS = 4


def block_count(warehouse: Warehouse, queries: Mapping[str, str], roster: str) -> int:
    _, *others = queries.values()
    numbers = sum(
        warehouse.read(f"select count(*) from ({counted}) as t")[0][0].as_py()
        * len(warehouse.columns(sql))
        for counted, sql in zip([roster, *others], queries.values(), strict=True)
    )
    return 1 + numbers // NUMBERS_PER_BLOCK


def map_ranges(
    warehouse: Warehouse,
    read: Callable[[str], pa.Table],
    task: BlockTask[Result],
    queries: Mapping[str, str],
    roster: str,
    by: str | None,
) -> Iterator[Result]:
    """`read` must be safe to call from several threads."""
    blocks, column = block_count(warehouse, queries, roster), by or "user_key"
    first = next(iter(queries))
    edges = []
    if blocks > 1:
        levels = ", ".join(str(block / blocks) for block in range(1, blocks))
        edges = warehouse.read(
            f"select percentile_disc(array[{levels}]) within group (order by {column}) "
            f"from ({roster}) as t"
        )[0][0].as_py()
    literals = map(warehouse.dialect.text if by else str, dict.fromkeys(edges or []))

    def run(ends: tuple[str | None, str | None]) -> Result:
        bounds = zip((">=", "<"), ends, strict=True)
        within = " and ".join(f"{column} {sign} {end}" if end else "true" for sign, end in bounds)
        users = f"user_key in (select user_key from ({roster}) as units where {within})"
        return task(
            {
                name: read(
                    f"select * from ({sql}) as t where {users if by and name != first else within}"
                )
                for name, sql in queries.items()
            }
        )

    return in_threads(run, pairwise([None, *literals, None]))


def in_threads(work: Callable[[Any], Result], blocks: Iterable[Any]) -> Iterator[Result]:
    # The blocks already fill the cores, so the matrix library's own threads would only wait.
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, blocks)
