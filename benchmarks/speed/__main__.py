"""python -m benchmarks.speed FOLDER [PART ...] [--peer PYTHON]

Writes its inputs to FOLDER once, and prints each timing. Run nothing else meanwhile.
"""

import argparse
import shutil
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from benchmarks.speed import shapes
from benchmarks.speed.shapes import derived, workload_in
from benchmarks.speed.timing import (
    CHECKOUT,
    Timing,
    baseline,
    cold_run,
    python_stage,
    timed,
    warm_run,
)
from benchmarks.workload import Workload

FULL = Workload()
TENTH = replace(FULL, users=FULL.users // 10)
TEAM = Workload(users=8_600, experiments=40)
NINETY_DAYS = Workload(users=230_000, days=91, experiments=30, length_days=14)
EMPTY_PROFILE = "empty: {target: dev, outputs: {dev: {type: duckdb, path: empty.duckdb}}}"
EMPTY_PROJECT = "{name: empty, profile: empty, flags: {send_anonymous_usage_stats: false}}"


def _beside_baseline(name: str, folder: Path) -> str:
    theirs, ours = baseline(folder), cold_run(folder)
    return f"{name}: Twyman {ours}; baseline {theirs}; {theirs.seconds / ours.seconds:.2f}x"


def main_workload(root: Path) -> Iterator[str]:
    for name, folder, workload in (("19.7", "full", FULL), ("2", "tenth", TENTH)):
        yield _beside_baseline(f"{name} million events", workload_in(root / folder, workload))
        yield f"Its Python stage alone: {python_stage(root / folder)}"


def crowded(root: Path) -> Iterator[str]:
    for name, folder, workload in (("19.7", "crowded", FULL), ("2", "crowded_tenth", TENTH)):
        inputs = workload_in(root / folder, replace(workload, crowded=True))
        yield _beside_baseline(f"Crowded, {name} million events", inputs)
        yield f"Its Python stage alone: {python_stage(inputs)}"


def beside_peer(root: Path, python: Path) -> Iterator[str]:
    for name, folder, workload in (("2", "crowded_tenth", TENTH), ("19.7", "crowded", FULL)):
        inputs = workload_in(root / folder, replace(workload, crowded=True))
        theirs, ours = timed(str(python), "-m", "benchmarks.peer", inputs), cold_run(inputs)
        ratio = theirs.seconds / ours.seconds
        yield f"Crowded, {name} million events: Twyman {ours}; increment {theirs}; {ratio:.1f}x"


def start_up(root: Path) -> Iterator[str]:
    empty, demo = root / "empty", root / "demo"
    for folder in (empty, demo):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    (empty / "profiles.yml").write_text(EMPTY_PROFILE)
    (empty / "dbt_project.yml").write_text(EMPTY_PROJECT)
    ours = ["--project-dir", CHECKOUT, "--profiles-dir", CHECKOUT]
    ours += ["--target-path", demo, "--log-path", demo]
    nothing, built = timed("dbt", "build", cwd=empty), timed("dbt", "build", *ours, cwd=demo)
    yield f"dbt build: demo {built}; empty {nothing}; {built.seconds / nothing.seconds:.2f} times"
    analyzed = _analyzed(root, 90_000)
    yield f"analyze, 90,000 rows: {analyzed}; {analyzed.seconds / nothing.seconds:.2f} times"
    yield f"twyman --help: {timed('twyman', '--help').seconds:.2f} s"
    planned = timed("twyman", "plan", "--baseline", 0.12, "--target", 0.1)
    yield f"twyman plan --baseline: {planned.seconds:.2f} s"


def nightly(root: Path) -> Iterator[str]:
    whole = workload_in(root / "ninety", NINETY_DAYS)
    today, yesterday = NINETY_DAYS.as_of, NINETY_DAYS.as_of - timedelta(1)
    arrived = "select * from source where {} < '" + str(yesterday) + "'"
    folder = derived(
        whole, root / "nightly", arrived.format("received_at"), arrived.format("assigned_at")
    )
    cold_run(folder, "--as-of", yesterday)
    for name in ("events.parquet", "assignments.parquet"):
        shutil.copy(whole / name, folder)
    one_day, rebuild = warm_run(folder, "--as-of", today), cold_run(whole, "--as-of", today)
    yield f"Day 91: {one_day}; full rebuild {rebuild}; {one_day.seconds / rebuild.seconds:.0%}"


def other_shapes(root: Path) -> Iterator[str]:
    tenth = workload_in(root / "tenth", TENTH)
    many = replace(TENTH, experiments=200, share=0.02)
    yield _beside_baseline(
        "One experiment", workload_in(root / "one", replace(TENTH, experiments=1))
    )
    yield _beside_baseline("200 small experiments", workload_in(root / "many", many))
    yield _beside_baseline(
        "A user with a million events", derived(tenth, root / "busy", shapes.ONE_BUSY_USER)
    )
    few = derived(tenth, root / "few", shapes.FEW_BUSY_EVENTS, shapes.FEW_BUSY_ASSIGNMENTS)
    yield _beside_baseline("30 users with 2,300 events a day", few)
    yield f"100 metrics: {cold_run(derived(tenth, root / 'wide', change=shapes.add_metrics))}"
    segmented = derived(
        tenth, root / "segments", assignments=shapes.with_segments(), change=shapes.add_segments
    )
    yield f"Five segments: {cold_run(segmented)}"
    yield f"CSV: {cold_run(derived(tenth, root / 'csv', suffix='csv'))}"
    windowed = derived(tenth, root / "windows", change=shapes.add_windows)
    yield f"A window on every metric: {cold_run(windowed)}"
    yield f"None of these: {cold_run(tenth)}"
    yield f"analyze, 5 million rows: {_analyzed(root, 5_000_000)}"


def _analyzed(root: Path, users: int) -> Timing:
    shutil.rmtree(root / "analyzed", ignore_errors=True)
    columns = ["--variant", "version", "--control", "old", "--user", "user_id"]
    file = shapes.users_file(root / "users.csv", users)
    return timed("twyman", "analyze", file, *columns, "--out", root / "analyzed")


def edit_loop(root: Path) -> Iterator[str]:
    team = workload_in(root / "team", TEAM)
    folder = derived(team, root / "edited", change=partial(shapes.add_metrics, up_to=60))
    as_of = ["--as-of", TEAM.as_of]
    cold_run(folder, *as_of)
    for metrics, only in ((61, []), (62, ["--experiment", "experiment_000"])):
        derived(team, folder, change=partial(shapes.add_metrics, up_to=metrics))
        yield f"A new metric, {' '.join(only) or 'everywhere'}: {warm_run(folder, *as_of, *only)}"


def spilling(root: Path) -> Iterator[str]:
    events = shapes.copies(5, "event_id", "user_id")
    folder = derived(
        workload_in(root / "full", FULL), root / "huge", events, shapes.copies(5, "user_id")
    )
    yield f"98 million events, limited to 4 GB: {cold_run(folder, '--memory-limit', '4GB')}"
    yield f"Its Python stage alone: {python_stage(folder)}"


PARTS = {
    "main": main_workload,
    "crowded": crowded,
    "start-up": start_up,
    "nightly": nightly,
    "edit-loop": edit_loop,
    "shapes": other_shapes,
    "spilling": spilling,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"Default: {', '.join(PARTS)}")
    parser.add_argument(
        "--peer",
        type=Path,
        help="A Python that can run benchmarks/peer.py. Parts then default to none.",
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is named {min(unknown)}; choose from {', '.join(PARTS)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    for part in options.parts or ([] if options.peer else PARTS):
        for line in PARTS[part](options.folder.resolve()):
            print(line, flush=True)
    if options.peer:
        for line in beside_peer(options.folder.resolve(), options.peer.absolute()):
            print(line, flush=True)
