"""Inputs of other shapes, each made from a workload."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import yaml

from benchmarks.workload import Workload, write_workload

AS_IS = "select * from source"
SEGMENTS = {"platform": 3, "country": 8, "tier": 2, "channel": 5, "cohort": 4}
ONE_BUSY_USER = """
select * from source
union all by name
select
    md5(n::text) as event_id,
    (select min(user_id) from assignments) as user_id,
    timestamp '2026-03-05' + to_milliseconds(n * 900) as occurred_at,
    occurred_at as received_at,
    if(n % 3 = 2, 'click', 'page_view') as event_name,
    md5((n - (n % 3 = 2)::int)::text) as page_view_id,
    if(n % 3 = 2, null, 200 + hash(n) % 2000)::double as load_time_ms
from range(1000000) as numbers (n)
"""
FEW_BUSY_EVENTS = "select * replace ((hash(user_id) % 30)::text as user_id) from source"
FEW_BUSY_ASSIGNMENTS = """
select experiment_id, user_id, min_by(variant, assigned_at) variant, min(assigned_at) assigned_at
from (select * replace ((hash(user_id) % 30)::text as user_id) from source)
group by all
"""
ONE_ROW_PER_USER = """
select
    n as user_id,
    if(hash(n, 1) % 2 = 0, 'old', 'new') as version,
    hash(n, 2) % 40 as rounds,
    hash(n, 3) % 5 = 0 as came_back,
    if(hash(n, 4) % 10 = 0, round(exp(hash(n, 5) % 500 / 100), 2), 0) as spend
from range($users) as numbers (n)
"""


def workload_in(folder: Path, workload: Workload) -> Path:
    if not (folder / "twyman.yml").exists():
        write_workload(workload, folder)
    return folder


def derived(
    base: Path,
    folder: Path,
    events: str = AS_IS,
    assignments: str = AS_IS,
    change: Callable[[dict[str, Any]], object] = dict,
    suffix: str = "parquet",
) -> Path:
    """A copy of a workload, with its rows passed through queries and its definitions changed."""
    folder.mkdir(exist_ok=True)
    definitions = yaml.safe_load((base / "twyman.yml").read_text())
    with duckdb.connect(config={"preserve_insertion_order": False}) as database:
        database.read_parquet(str(base / "assignments.parquet")).create_view("assignments")
        for name, query in {"events": events, "assignments": assignments}.items():
            database.read_parquet(str(base / f"{name}.parquet")).create_view("source")
            path = folder / f"{name}.{suffix}"
            database.execute(f"copy ({query}) to $path", {"path": str(path)})
            definitions["sources"][name] = {"path": path.name}
    change(definitions)
    (folder / "twyman.yml").write_text(yaml.safe_dump(definitions, sort_keys=False))
    return folder


def copies(count: int, *ids: str) -> str:
    """The same rows `count` times, as other users' rows."""
    replaced = ", ".join(f"{name} || copy as {name}" for name in ids)
    return f"select source.* replace ({replaced}) from source, range({count}) as numbers (copy)"


def with_segments() -> str:
    columns = (f"'v' || hash(user_id, '{name}') % {n} as {name}" for name, n in SEGMENTS.items())
    return f"select *, {', '.join(columns)} from source"


def add_segments(definitions: dict[str, Any]) -> None:
    for experiment in definitions["experiments"].values():
        experiment["segments"] = list(SEGMENTS)


def add_metrics(definitions: dict[str, Any], up_to: int = 100) -> None:
    """Each with a filter of its own."""
    kinds = [
        {"type": "sum", "of": "observations", "value": "value", "where": "value > {}"},
        {"type": "proportion", "of": "page_views", "where": "load_time_ms > 40 * {}"},
        {
            "type": "average",
            "of": "page_views",
            "value": "clicks",
            "where": "load_time_ms > 9 * {}",
        },
        {"type": "count", "of": "sessions", "where": "duration_seconds > 3 * {}"},
    ]
    for number in range(up_to - len(definitions["metrics"])):
        kind = kinds[number % len(kinds)]
        definitions["metrics"][f"extra_{number}"] = kind | {"where": kind["where"].format(number)}


def add_windows(definitions: dict[str, Any]) -> None:
    for number, metric in enumerate(definitions["metrics"].values()):
        if metric["type"] != "ratio":
            metric["window_hours"] = (24, 72, 168)[number // 4 % 3]


def users_file(path: Path, users: int) -> Path:
    duckdb.execute(f"copy ({ONE_ROW_PER_USER}) to $path", {"path": str(path), "users": users})
    return path
