"""Writes the benchmark's events.parquet, assignments.parquet and twyman.yml.

    python benchmarks/workload.py FOLDER [--users N] [--days N] [--experiments N] [--crowded] ...

The defaults give about 19.7 million events. No treatment has an effect. Users are simulated a
chunk at a time and DuckDB sorts the result on disk, so memory does not grow with the size.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import typer
import yaml

from twyman.simulate import Shop, Traffic, simulate_shop
from twyman.simulate.event_log import PAGE_URLS

FIRST_DAY = date(2026, 2, 16)
FIRST_START = 12  # days of history before any experiment
USERS_PER_CHUNK = 50_000
VISITS_PER_DAY = 0.204
PAGES_PER_EXPERIMENT = 16
VARIANTS = ("control", "treatment")

PURCHASES = {"of": "observations", "where": "event_name = 'purchase'"}
LOAD_TIME = {"of": "page_views", "value": "load_time_ms", "better": "lower"}
METRICS: dict[str, dict[str, Any]] = {
    "revenue_per_user": {"type": "sum", **PURCHASES, "value": "value"},
    "orders_per_user": {"type": "count", **PURCHASES},
    "conversion": {"type": "proportion", **PURCHASES},
    "order_value": {
        "type": "ratio",
        "numerator": "revenue_per_user",
        "denominator": "orders_per_user",
    },
    "clicks_per_user": {"type": "count", "of": "observations", "where": "event_name = 'click'"},
    "carts_per_user": {
        "type": "count",
        "of": "observations",
        "where": "event_name = 'add_to_cart'",
    },
    "page_views_per_user": {"type": "count", "of": "page_views"},
    "click_through_rate": {"type": "average", "of": "page_views", "value": "clicks"},
    "mean_load_time": {"type": "average", **LOAD_TIME},
    "sessions_per_user": {"type": "count", "of": "sessions"},
    "session_success_rate": {"type": "average", "of": "sessions", "value": "is_successful"},
    "page_views_per_session": {"type": "average", "of": "sessions", "value": "page_views"},
    "load_time_p75": {"type": "quantile", **LOAD_TIME, "p": 0.75},
    "load_time_p95": {"type": "quantile", **LOAD_TIME, "p": 0.95},
}

# The ids become random text, as a real tracker's are, so that they compress and sort as badly.
EVENTS_AS_THEY_ARRIVE = """
select
    md5(event_id)::uuid::varchar as event_id,
    user_id,
    occurred_at,
    received_at,
    event_name,
    md5(page_view_id)::uuid::varchar as page_view_id,
    value,
    load_time_ms{sequences}
from (select * from read_parquet($chunks) order by received_at, event_id)
"""
SEQUENCES = ", md5(stream_id)::uuid::varchar as stream_id, sequence_number"
ASSIGNMENTS_AS_THEY_ARRIVE = """
select * from read_parquet($chunks) order by assigned_at, experiment_id, user_id
"""


class Planned(NamedTuple):
    experiment_id: str
    start: date
    days: int
    pages: list[str]


@dataclass(frozen=True)
class Workload:
    users: int = 700_000
    days: int = 28
    experiments: int = 10
    share: float = 0.5  # of all users, in each experiment; fewer if fewer reach its pages
    length_days: int | None = None  # staggers experiments of this length over the history
    seed: int = 0
    # Instead of `share`, all who view any page are exposed. Events also have sequence numbers.
    crowded: bool = False

    def __post_init__(self) -> None:
        if self.days <= FIRST_START + 4:
            raise ValueError(f"experiments start up to day {FIRST_START + 4}: ask for more days")

    @property
    def as_of(self) -> date:
        """The midnight at which the history ends."""
        return FIRST_DAY + timedelta(self.days)

    def plan(self) -> Iterator[Planned]:
        """By default all start on days 12 to 16 and run to the end. Of staggered experiments,
        the last are still running when the history ends."""
        rng = np.random.default_rng(self.seed)
        last_start = FIRST_START + 4 if self.length_days is None else self.days - 2
        starts = np.linspace(FIRST_START, last_start, self.experiments).round().astype(int)
        for number, start in enumerate(starts.tolist()):
            pages = rng.choice(PAGE_URLS, PAGES_PER_EXPERIMENT, replace=False).tolist()
            yield Planned(
                f"experiment_{number:03}",
                FIRST_DAY + timedelta(start),
                self.length_days or self.days - start,
                list(PAGE_URLS) if self.crowded else pages,
            )


def definitions(workload: Workload, folder: str | Path = ".") -> dict[str, Any]:
    """Twyman's definitions of the baseline's 14 metrics, for the workload in `folder`."""
    return {
        "sources": {
            name: {"path": str(Path(folder, f"{name}.parquet"))} for name in Traffic._fields
        },
        "metrics": {name: dict(metric) for name, metric in METRICS.items()},
        "experiments": {
            planned.experiment_id: {
                "start": planned.start.isoformat(),
                "days": planned.days,
                "control": VARIANTS[0],
                "variants": dict.fromkeys(VARIANTS, 0.5),
                "primary": "session_success_rate",
                "guardrails": {"load_time_p75": 0.05},
            }
            for planned in workload.plan()
        },
    }


def write_workload(workload: Workload, folder: str | Path) -> None:
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        for chunk, first_user in enumerate(range(0, workload.users, USERS_PER_CHUNK)):
            users = min(USERS_PER_CHUNK, workload.users - first_user)
            _simulate_chunk(workload, chunk, users).write(Path(scratch, str(chunk)))
        events = EVENTS_AS_THEY_ARRIVE.format(sequences=SEQUENCES if workload.crowded else "")
        queries = {"events": events, "assignments": ASSIGNMENTS_AS_THEY_ARRIVE}
        with duckdb.connect(config={"memory_limit": "3GB", "temp_directory": scratch}) as db:
            for name, query in queries.items():
                chunks = str(Path(scratch, "*", f"{name}.parquet"))
                draft = Path(scratch, f"{name}.parquet")
                db.execute(f"copy ({query}) to $draft", {"chunks": chunks, "draft": str(draft)})
                draft.replace(folder / draft.name)
    (folder / "twyman.yml").write_text(yaml.safe_dump(definitions(workload), sort_keys=False))


def _simulate_chunk(workload: Workload, chunk: int, users: int) -> Traffic:
    shop = Shop(
        start=(FIRST_DAY + timedelta(FIRST_START)).isoformat(),
        days=workload.days - FIRST_START,
        pre_period_days=FIRST_START,
        visits_per_day=VISITS_PER_DAY,
    )
    events = simulate_shop(users, shop=shop, seed=workload.seed, id_prefix=f"{chunk}-").events
    views = events.filter(pc.field("event_name") == "page_view")
    views = views.select(["user_id", "occurred_at", "page_url"])
    rng = np.random.default_rng([workload.seed, chunk])
    size = users if workload.crowded else round(workload.share * users)
    return Traffic(events, pa.concat_tables(_assign(rng, views, p, size) for p in workload.plan()))


def _assign(rng: np.random.Generator, views: pa.Table, planned: Planned, size: int) -> pa.Table:
    """Exposes a random sample of users at their first view of one of the experiment's pages."""
    start = np.datetime64(planned.start, "us")
    exposures = (
        views.filter(
            (pc.field("occurred_at") >= start)
            & (pc.field("occurred_at") < start + np.timedelta64(planned.days, "D"))
            & pc.field("page_url").isin(planned.pages)
        )
        .group_by("user_id", use_threads=False)
        .aggregate([("occurred_at", "min")])
    )
    exposures = exposures.take(rng.permutation(len(exposures))[:size])
    return pa.table(
        {
            "experiment_id": pa.repeat(planned.experiment_id, len(exposures)),
            "user_id": exposures["user_id"],
            "variant": pa.array(VARIANTS).take(rng.integers(len(VARIANTS), size=len(exposures))),
            "assigned_at": exposures["occurred_at_min"],
        }
    )


def main(
    folder: Path,
    users: int = Workload.users,
    days: int = Workload.days,
    experiments: int = Workload.experiments,
    share: float = Workload.share,
    length_days: int | None = Workload.length_days,
    seed: int = Workload.seed,
    crowded: bool = Workload.crowded,
) -> None:
    """Write the benchmark's events, assignments and definitions into FOLDER."""
    write_workload(Workload(users, days, experiments, share, length_days, seed, crowded), folder)


if __name__ == "__main__":
    typer.run(main)
