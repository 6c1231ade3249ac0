"""The speed baseline: what a team would run on DuckDB without Twyman.

    python benchmarks/baseline.py FOLDER grouped|per-metric

Ordinary SQL builds events, page views and sessions. Each experiment is then queried in the shape
that GrowthBook generates: once per table (`grouped`) or once per metric (`per-metric`). It stops
at the sums that a test needs, with no checks, daily series or variance-reduced quantiles.
"""

import argparse
import math
import time
from collections.abc import Iterator
from itertools import combinations_with_replacement
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb

MODES = ("grouped", "per-metric")

BUILD_ACTIVITY = """
create table observations as
with
deduplicated as (
    select event_id, user_id, occurred_at, event_name, page_view_id, value, load_time_ms
    from events
    qualify row_number() over (partition by event_id order by received_at) = 1
),
in_context as (
    select
        *,
        coalesce(occurred_at - lag(occurred_at) over history >= interval '30 minutes', true)
            as opens_session,
        lead(case when event_name in ('page_view', 'click') then occurred_at end ignore nulls)
            over history as next_action_at
    from deduplicated
    window history as (partition by user_id order by occurred_at)
)
select
    event_id, user_id, occurred_at, event_name, page_view_id, value, load_time_ms,
    sum(opens_session::integer) over (
        partition by user_id order by occurred_at rows unbounded preceding
    ) as session_number,
    event_name = 'click' and coalesce(next_action_at - occurred_at >= interval '30 seconds', true)
        as is_successful_click
from in_context;

create table page_views as
select
    user_id,
    page_view_id,
    min(occurred_at) as occurred_at,
    max(load_time_ms) as load_time_ms,
    count(*) filter (where event_name = 'click') as clicks
from observations
group by user_id, page_view_id;

create table sessions as
select
    user_id,
    session_number,
    max(occurred_at) as occurred_at,
    max(is_successful_click::integer) as is_successful,
    count(*) filter (where event_name = 'page_view') as page_views
from observations
group by user_id, session_number;
"""

EXPOSURES = """
exposures as (
    select user_id, max(variant) as variant, min(assigned_at) as exposed_at
    from assignments
    where experiment_id = {experiment}
    group by user_id
    having count(distinct variant) = 1
)"""

MOMENTS = """
with {exposures},
per_user as (
    select variant, user_id, {totals}
    from exposures left join {table} using (user_id)
    group by variant, user_id
)
select variant, count(*), {sums} from per_user group by variant
"""

QUANTILE = """
with {exposures},
timings as (
    select variant, user_id, case when occurred_at >= exposed_at then load_time_ms end as ms
    from exposures left join page_views using (user_id)
),
quantiles as (
    select variant, quantile_cont(ms, {levels}::double[]) as at_levels from timings group by variant
),
thresholds as (
    select variant, at_levels[1] as threshold from quantiles
),
per_user as (
    select variant, user_id, count(ms) as views, count(*) filter (where ms <= threshold) as fast
    from timings join thresholds using (variant)
    group by variant, user_id
),
moments as (
    select
        variant, count(*), sum(fast), sum(views),
        sum(fast * fast), sum(views * views), sum(fast * views)
    from per_user
    group by variant
)
select * from moments join quantiles using (variant)
"""

WINDOWS = {
    "during": "occurred_at >= exposed_at",
    "before": "occurred_at < exposed_at and occurred_at >= exposed_at - interval '14 days'",
}


class Measure(NamedTuple):
    """A per-user total. A metric is one measure, or the ratio of two."""

    name: str
    expression: str
    aggregate: str = "sum"


def _count_of(event_name: str) -> Measure:
    return Measure(event_name, f"(event_name = '{event_name}')::integer")


_REVENUE = Measure("revenue", "case when event_name = 'purchase' then value else 0 end")
_ORDERS = _count_of("purchase")
_ROWS = Measure("rows", "1")
METRICS_BY_TABLE = {
    "observations": [
        [_REVENUE],
        [_ORDERS],
        [Measure("converted", _ORDERS.expression, "max")],
        [_REVENUE, _ORDERS],
        [_count_of("click")],
        [_count_of("add_to_cart")],
    ],
    "page_views": [
        [_ROWS],
        [Measure("clicks", "clicks"), _ROWS],
        [Measure("load_time", "load_time_ms"), _ROWS],
    ],
    "sessions": [
        [_ROWS],
        [Measure("successes", "is_successful"), _ROWS],
        [Measure("views", "page_views"), _ROWS],
    ],
}
LOAD_TIME_QUANTILES = (0.75, 0.95)


class Run(NamedTuple):
    activity_seconds: float
    experiments_seconds: float
    sums: dict[str, list[list[tuple]]]  # by experiment: each query's rows


def run_baseline(folder: str | Path, mode: str) -> Run:
    with (
        TemporaryDirectory() as scratch,
        duckdb.connect(
            Path(scratch, "db.duckdb"), config={"preserve_insertion_order": False}
        ) as db,
    ):
        began = time.perf_counter()
        for source in ("events", "assignments"):
            db.read_parquet(str(Path(folder, f"{source}.parquet"))).create_view(source)
        db.execute(BUILD_ACTIVITY)
        built = time.perf_counter()
        experiments = db.execute("select distinct experiment_id from assignments").fetchall()
        sums = {
            experiment: [db.execute(query).fetchall() for query in _queries(experiment, mode)]
            for (experiment,) in experiments
        }
        return Run(built - began, time.perf_counter() - built, sums)


def _queries(experiment: str, mode: str) -> Iterator[str]:
    exposures = EXPOSURES.format(experiment=duckdb.ConstantExpression(experiment))
    for table, metrics in METRICS_BY_TABLE.items():
        batches = {"grouped": [metrics], "per-metric": [[metric] for metric in metrics]}[mode]
        for batch in batches:
            yield MOMENTS.format(
                exposures=exposures, table=table, totals=_totals(batch), sums=_sums(batch)
            )
    for p in LOAD_TIME_QUANTILES:
        yield QUANTILE.format(exposures=exposures, levels=_levels(p))


def _totals(metrics: list[list[Measure]]) -> str:
    measures = dict.fromkeys(measure for metric in metrics for measure in metric)
    return ", ".join(
        f"coalesce({m.aggregate}(case when {condition} then {m.expression} end), 0)::double"
        f" as {m.name}_{window}"
        for m in measures
        for window, condition in WINDOWS.items()
    )


def _sums(metrics: list[list[Measure]]) -> str:
    """Each metric's first and second moments, in both windows, as CUPED needs them."""
    terms = []
    for metric in metrics:
        totals = [f"{measure.name}_{window}" for measure in metric for window in WINDOWS]
        terms += totals + [" * ".join(pair) for pair in combinations_with_replacement(totals, 2)]
    return ", ".join(f"sum({term})" for term in terms)


def _levels(p: float) -> list[float]:
    """The level p, then its interval's bounds for 20 sample sizes, doubling from 100."""
    levels = [p]
    for doublings in range(20):
        margin = 1.96 * math.sqrt(p * (1 - p) / (100 << doublings))
        levels += [p - margin, min(p + margin, 1)]
    return levels


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time the baseline on a workload.")
    parser.add_argument("folder")
    parser.add_argument("mode", choices=MODES)
    run = run_baseline(**vars(parser.parse_args()))
    print(f"activity {run.activity_seconds:.1f} s, experiments {run.experiments_seconds:.1f} s")
