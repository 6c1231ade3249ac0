"""Keeps the typed rows of text files as Parquet, so that only new and changed files are parsed."""

import glob
import json
import re
import shutil
from collections.abc import Collection
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from twyman.sources.context import FILE, Context, brief, explain_read_error
from twyman.sources.copies import Copies, copies_root, digest
from twyman.sources.locating import standing_for
from twyman.sources.staged import StagedSource
from twyman.warehouse.base import QueryError, Warehouse

_SUFFIX = ".parsed"
_CONTENTS = "files.json"
_TEXT = "'(?:[^']|'')*'"
_FILE_LISTS = re.compile(rf"\[{_TEXT}(?:, {_TEXT})*\](?=, filename = )")


def from_parsed_copy(source: StagedSource) -> StagedSource:
    """The same rows, for a source that is about to be scanned many times."""
    if not (files := source.text_files):
        return source
    context, queries = files.context, {"rows.parquet": source.sql_with_file}
    if source.filtered_sql:
        queries["filtered.parquet"] = source.filtered_sql
    recipe = digest((
        [_FILE_LISTS.sub("", sql) for sql in queries.values()],
        context.read("select version() as engine, current_setting('TimeZone') as zone"),
        version("twyman"),
    ))  # fmt: skip
    wanted = {name: digest((recipe, state)) for name, state in files.versions.items()}
    copies = Copies(context, _SUFFIX)

    def fill(draft: Path) -> None:
        last = next(copies.path.glob(f"*/{_CONTENTS}"), None)
        held = json.loads(last.read_text()) if last else {}
        kept = {name for name in wanted if held.get(name) == wanted[name]}
        for name, sql in queries.items():
            if last and kept:
                stored = _of_files(context, _stored(context, last.with_name(name), sql), kept)
                sql = f"{stored} union all {_of_files(context, sql, wanted.keys() - kept)}"
            _write(context, sql, draft / name)
        (draft / _CONTENTS).write_text(json.dumps(wanted))

    folder = copies.folder(sorted(wanted.items()), fill)
    copies.discard_unused()
    rows, *filtered = (_stored(context, folder / name, sql) for name, sql in queries.items())
    return replace(
        source,
        sql=standing_for(source.sql, f"select * exclude ({FILE}) from ({rows})"),
        sql_with_file=rows,
        filtered_sql=next(iter(filtered), None),
    )


def discard_parsed_copies(warehouse: Warehouse, unless_in: str = "") -> None:
    """All that some SQL does not read, since the rows of a source that has gone must go too."""
    if warehouse.dialect.name == "duckdb":
        for folder in copies_root(warehouse).glob(f"*{_SUFFIX}/*"):
            if folder.name not in unless_in:
                shutil.rmtree(folder)


def _write(context: Context, sql: str, path: Path) -> None:
    try:
        context.warehouse.read(f"copy ({sql}) to {context.text(str(path))} (format parquet)")
    except QueryError as error:
        if str(path.parent) in str(error):  # the disk's fault, and not the source's
            raise OSError(brief(error)) from None
        raise explain_read_error(context.name, error) from None


def _stored(context: Context, path: Path, sql: str) -> str:
    """With the types that `sql` gave, some of which Parquet lacks."""
    values = (
        ("null" if kind == '"NULL"' else f"cast({context.quote(name)} as {kind})")
        + f" as {context.quote(name)}"
        for name, kind in context.describe(sql).items()
    )
    reader = f"read_parquet({context.text(glob.escape(str(path)))}, hive_partitioning = false)"
    return f"select {', '.join(values)} from {reader}"


def _of_files(context: Context, sql: str, names: Collection[str]) -> str:
    """DuckDB opens no other file."""
    listed = ", ".join(map(context.text, sorted(names)))
    return f"select * from ({sql}) where list_contains([{listed}], {FILE})"
