"""Calls dbt in this process, and turns its failures into short messages."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner, dbtRunnerResult

from twyman.errors import InputError
from twyman.project import PROJECT_DIR
from twyman.running.options import RunFailed, RunOptions
from twyman.running.progress import OnProgress, ignore_progress
from twyman.running.scrubbing import scrub_log
from twyman.sources.context import explain_read_error, without_cells

_STOPPED = re.compile(r"Twyman stopped: (.*?)\n\s*(?:\n|> in |$)", re.DOTALL)
_NO_ADAPTER = re.compile(r"Could not find adapter type (postgres|spark)")
_BAD_DATA = (
    *("Invalid Input Error", "Conversion Error", "Out of Range Error"),
    *("invalid input syntax", "out of range", "CAST_INVALID_INPUT", "CAST_OVERFLOW"),
)


class Dbt:
    """The invocations of one run. They share one parse of the project, once it is asked for."""

    def __init__(self, options: RunOptions) -> None:
        is_bundled = not (options.project_dir or options.profiles_dir)
        target = options.target or ("duckdb" if is_bundled else None)
        self.is_default_target = options.has_own_warehouse
        self._folder = options.out.resolve() / "dbt"
        self._manifest: Any = None
        given = {
            "--project-dir": _absolute(options.project_dir or PROJECT_DIR),
            "--profiles-dir": _absolute(PROJECT_DIR if is_bundled else options.profiles_dir),
            "--target": target,
            "--target-path": str(self._folder),
            "--log-path": str(self._folder),
            "--log-level": "none",
            "--log-level-file": "info",
        }
        self._flags = [part for flag, value in given.items() if value for part in (flag, value)]
        self._flags += ["--no-send-anonymous-usage-stats", "--no-write-json"]

    def parse(self) -> Any:
        """The manifest."""
        self._manifest = self._manifest or self.invoke(["parse"])
        return self._manifest

    def compile(self, models: Sequence[str]) -> dict[str, Any]:
        """Our models' nodes by name, each with its `compiled_code`."""
        selection = ["--indirect-selection", "empty", "--select", *models]
        return {r.node.name: r.node for r in self.invoke(["compile", *selection]).results}

    def invoke(self, command: Sequence[str], on_progress: OnProgress = ignore_progress) -> Any:
        """The command's result. Raises InputError or RunFailed."""

        def listen(event: Any) -> None:
            if event.info.name == "LogModelResult":
                on_progress(event.data.node_info.node_name, event.data.index, event.data.total)

        result = dbtRunner(self._manifest, [listen]).invoke([*command, *self._flags])
        if not result.success:
            raise _failure(result, self._folder / "dbt.log")
        return result.result


@contextmanager
def start_dbt(options: RunOptions) -> Iterator[Dbt]:
    dbt, before = Dbt(options), os.environ.copy()
    # Unlike vars, these can change between runs without making dbt parse the project again.
    os.environ.update(options.environment)
    try:
        if options.project_dir and not options.project_dir.is_dir():
            raise InputError(f"--project-dir: there is no folder {options.project_dir}.")
        # A team's profile, and the paths in it, are found as when they run dbt themselves.
        with chdir(options.project_dir or Path.cwd()):
            yield dbt
    finally:
        DuckDBConnectionManager.close_all_connections()
        os.environ.clear()
        os.environ.update(before)


def _absolute(path: Path | None) -> str:
    return str(path.resolve()) if path else ""


def _failure(result: dbtRunnerResult, log: Path) -> Exception:
    failed = [r for r in getattr(result.result, "results", []) if r.status in ("error", "fail")]
    if missing := _NO_ADAPTER.search(str(result.exception)):
        return RunFailed(
            f"This target needs Twyman's `{missing[1]}` extra, which is not installed."
        )
    if not failed:
        return RunFailed(str(result.exception))
    scrub_log(log, [r.message for r in failed if any(k in (r.message or "") for k in _BAD_DATA)])
    model, message = failed[0].node.name, failed[0].message or ""
    if stopped := _STOPPED.search(message + "\n"):
        return InputError(re.sub(r"\n\s+", "\n", stopped[1]))
    if any(kind in message for kind in _BAD_DATA):
        source = re.fullmatch(r"twyman_\w+_(events|assignments|facts|identities)", model)
        error = Exception(message.partition("\n")[2])
        if source:
            return explain_read_error(source[1], error)
        return InputError(f"{model}: {without_cells(error)}")
    return RunFailed(f"{message}\nThe log is {log}.")
