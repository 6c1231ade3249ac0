"""The object that `twyman.analyze`, `twyman.run` and `twyman.open` give."""

import html
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from twyman.errors import InputError
from twyman.running.options import DEFAULT_OUT, RunFailed, RunOptions
from twyman.running.summary import EXIT_STATUSES

_PREFIX = "experiment_"
_COMMAND = "from twyman.cli.app import main; main()"


class Scorecard:
    """Each result table as a pandas frame: `results` is `experiment_results`, and so on.

    `tables` has them all as Arrow tables, and `notes` says what `analyze` assumed.
    """

    def __init__(self, tables: Mapping[str, pa.Table], notes: Sequence[str] = ()) -> None:
        self.tables, self.notes = dict(tables), list(notes)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if (table := vars(self).get("tables", {}).get(_PREFIX + name)) is None:
            raise AttributeError(f"There is no table {_PREFIX}{name}.")
        return vars(self).setdefault(name, table.to_pandas())

    def __dir__(self) -> list[str]:
        return list({*super().__dir__(), *(name.removeprefix(_PREFIX) for name in self.tables)})

    def __repr__(self) -> str:
        lines = [
            "{experiment_id}, {variant}: {decision}. {reason}".format(**row)
            for row in self.tables["experiment_decisions"].to_pylist()
        ]
        return "\n".join([*lines, *self.notes])

    def _repr_html_(self) -> str:
        from twyman.report.notebook import scorecard_html

        notes = (f"<p>{html.escape(note)}</p>" for note in self.notes)
        return "".join([scorecard_html(self.tables), *notes])


def open(out: str | Path = DEFAULT_OUT) -> Scorecard:
    """The latest results in the folder of a run. No file stays open. Raises InputError."""
    path = RunOptions(out=Path(out)).results_path
    try:
        with duckdb.connect() as reader:  # attached, or DuckDB may reuse a file that was replaced
            reader.execute(
                "attach '{}' as r (read_only); use r".format(str(path).replace("'", "''"))
            )
            names = [name for (name,) in reader.execute("show tables").fetchall()]
            return Scorecard({name: reader.table(name).to_arrow_table() for name in names})
    except duckdb.Error as error:
        raise InputError(
            f"Cannot read results in {out}; `twyman run` writes them. {error}"
        ) from None


def run(
    config: str | Path | None = None, out: str | Path = DEFAULT_OUT, **options: Any
) -> Scorecard:
    """`twyman run`, whose other options are keywords: `as_of="2026-03-16", full_refresh=True`.

    It has a process of its own, because dbt changes the folder, environment, logging and signals
    of the one that it runs in. Raises InputError or RunFailed.
    """
    flags = []
    for name, given in ({"config": config, "out": out} | options).items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                flags.append(flag if value is True else f"{flag}={value}")
    found_here = {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "PYTHONIOENCODING": "utf-8",
    }
    done = subprocess.run(
        [sys.executable, "-P", "-c", _COMMAND, "run", "--json", *flags],
        env=os.environ | found_here,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        failure = InputError if done.returncode == EXIT_STATUSES["bad_input"] else RunFailed
        before, _, message = f"\n{done.stderr}".partition("\nError: ")
        raise failure((message or before).strip() or f"It ended with status {done.returncode}.")
    return open(out)
