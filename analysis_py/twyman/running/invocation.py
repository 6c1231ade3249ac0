"""Calls dbt in this process, and turns its failures into short messages."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner, dbtRunnerResult

from twyman.errors import InputError
from twyman.project import PROJECT_DIR
from twyman.running.options import RunFailed, RunOptions
from twyman.running.progress import OnProgress
from twyman.sources import explain_read_error

_STOPPED = re.compile(r"Twyman stopped: (.*?)\n\s*(?:\n|> in |$)", re.DOTALL)
_BAD_DATA = ("Invalid Input Error", "Conversion Error", "Out of Range Error")


def invoke(options: RunOptions, command: Sequence[str], on_progress: OnProgress) -> dbtRunnerResult:
    """Raises InputError or RunFailed."""

    def listen(event: Any) -> None:
        if event.info.name == "LogModelResult":
            on_progress(event.data.node_info.node_name, event.data.index, event.data.total)

    try:
        with _environment(options):
            result = dbtRunner(callbacks=[listen]).invoke([*command, *_flags(options)])
    finally:
        DuckDBConnectionManager.close_all_connections()
    if not result.success:
        raise _failure(result, options)
    return result


def _flags(options: RunOptions) -> list[str]:
    project_dir = options.project_dir or PROJECT_DIR
    paths = {
        "--project-dir": project_dir,
        "--profiles-dir": options.profiles_dir or (None if options.project_dir else PROJECT_DIR),
        "--target-path": options.out / "dbt",
        "--log-path": options.out / "dbt",
    }
    flags = [part for flag, path in paths.items() if path for part in (flag, str(path.resolve()))]
    flags += ["--target", options.target] if options.target else []
    flags += ["--log-level", "none", "--log-level-file", "info"]
    return [*flags, "--no-send-anonymous-usage-stats", "--no-write-json"]


@contextmanager
def _environment(options: RunOptions) -> Iterator[None]:
    """Unlike vars, these can change between runs without making dbt parse the project again."""
    before = os.environ.copy()
    os.environ.update(
        TWYMAN_OUT=str(options.out.resolve()),
        TWYMAN_CONFIG=str(options.config.resolve()) if options.config else "",
        TWYMAN_AS_OF=options.as_of or "",
    )
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _failure(result: dbtRunnerResult, options: RunOptions) -> Exception:
    failed = [r for r in getattr(result.result, "results", []) if r.status in ("error", "fail")]
    if not failed:
        return RunFailed(str(result.exception))
    model, message = failed[0].node.name, failed[0].message or ""
    if stopped := _STOPPED.search(message + "\n"):
        return InputError(re.sub(r"\n\s+", "\n", stopped[1]))
    if any(kind in message for kind in _BAD_DATA):
        source = re.fullmatch(r"twyman_\w+_(events|assignments|facts|identities)", model)
        error = Exception(message.partition("\n")[2])
        return explain_read_error(source[1], error) if source else InputError(f"{model}: {error}")
    return RunFailed(f"{message}\nThe log is {options.out / 'dbt' / 'dbt.log'}.")
