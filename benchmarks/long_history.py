"""What the long history gains over 14-day CUPED, in A/A tests of real logs through the pipeline.

    python -m benchmarks.long_history [--complete-journey FILE] [--wikimedia FILE] [--vanguard FILE]

Users enter at their first row of each period. Each log is run twice on the same splits, once with
`history_days: 0`. A gain is that run's variance over the default's: as the standard errors report
it, and as the estimates really scatter about zero.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pandas as pd
import yaml

from twyman.running.options import RunOptions
from twyman.running.pipeline import run_pipeline

ROWS = {"type": "count", "of": "observations"}
SESSIONS = {"type": "count", "of": "sessions"}


class Log(NamedTuple):
    user: str
    time: str
    starts: range  # in days after its first
    days: int
    metrics: dict[str, Any]


LOGS = {
    "complete_journey": Log(
        "household_id",
        "bought_at",
        range(100, 100 + 18 * 14, 14),
        14,
        {
            "spend": ROWS | {"type": "sum", "value": "spend"},
            "baskets": ROWS,
            "basket_value": ROWS | {"type": "average", "value": "spend", "decide_on": "single"},
            "spend_p75": {"type": "quantile", "of": "spend", "p": 0.75},
            "basket_p75": ROWS | {"type": "quantile", "value": "spend", "p": 0.75},
        },
    ),
    "wikimedia": Log("uuid", "timestamp", range(7, 8), 9, {"views": ROWS, "visits": SESSIONS}),
    "vanguard": Log(
        "client_id", "date_time", range(33, 34), 14, {"steps": ROWS, "visits": SESSIONS}
    ),
}


def gains(folder: Path, file: Path, log: Log, experiments: int) -> pd.DataFrame:
    """By metric. `margin` is twice the standard error of the real gain."""
    document = _write_splits(folder, file, log, experiments)
    cuped, ours = (_run(folder, document, days) for days in (0, 90))
    squares = pd.DataFrame({"cuped": cuped.effect**2, "ours": ours.effect**2})
    means = squares.groupby("metric").mean()
    real = means.cuped / means.ours
    pulls = (squares.cuped / means.cuped - squares.ours / means.ours).groupby("metric")
    variances = [(run.std_error**2).groupby("metric").mean() for run in (cuped, ours)]
    return pd.DataFrame(
        {
            "tests": ours.p_value.groupby("metric").count(),
            "reported_gain": variances[0] / variances[1],
            "real_gain": real,
            "margin": 2 * real * pulls.sem(),
            "false_positives": (ours.p_value < 0.05).groupby("metric").mean(),
            "under_cuped": (cuped.p_value < 0.05).groupby("metric").mean(),
        }
    )


def _write_splits(folder: Path, file: Path, log: Log, experiments: int) -> dict[str, Any]:
    events = pd.read_csv(file, parse_dates=[log.time]).drop_duplicates()
    events = events.rename(columns={log.user: "user_id", log.time: "occurred_at"})
    events.assign(event_name="page_view").to_parquet(folder / "events.parquet", index=False)
    rng, splits, entries = np.random.default_rng(0), [], {}
    for day in log.starts:
        start = events.occurred_at.min().normalize() + pd.Timedelta(days=day)
        inside = events.occurred_at.between(start, start + pd.Timedelta(days=log.days), "left")
        users = events[inside].groupby("user_id").occurred_at.min().reset_index(name="assigned_at")
        for number in range(max(experiments // len(log.starts), 1)):
            name, variants = f"day_{day}_split_{number}", rng.choice(["a", "b"], len(users))
            splits.append(users.assign(experiment_id=name, variant=variants))
            entries[name] = {
                **{"start": f"{start:%Y-%m-%d}", "days": log.days, "metrics": list(log.metrics)},
                **{"control": "a", "variants": {"a": 1, "b": 1}},
            }
    pd.concat(splits).to_parquet(folder / "assignments.parquet", index=False)
    sources = {name: {"path": f"{name}.parquet"} for name in ("events", "assignments")}
    return {"sources": sources, "metrics": log.metrics, "experiments": entries}


def _run(folder: Path, document: dict[str, Any], history_days: int) -> pd.DataFrame:
    options = RunOptions(config=folder / "twyman.yml", out=folder / f"out_{history_days}")
    settings = {"history_days": history_days}
    (folder / "twyman.yml").write_text(yaml.safe_dump(document | {"settings": settings}))
    run_pipeline(options)
    with duckdb.connect(options.results_path, read_only=True) as results:
        rows = results.sql("from experiment_results where is_deciding").df()
    return rows.set_index(["metric", "experiment_id"]).sort_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--experiments", type=int, default=900, help="for each log")
    for name in LOGS:
        parser.add_argument(f"--{name.replace('_', '-')}", type=Path, help="its CSV file of events")
    arguments = parser.parse_args()
    files = {name: file for name in LOGS if (file := getattr(arguments, name))}
    if not files:
        parser.error("give the path of at least one log")
    for name, file in files.items():
        with TemporaryDirectory() as folder:
            table = gains(Path(folder), file, LOGS[name], arguments.experiments)
        print(f"{name}\n{table.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
