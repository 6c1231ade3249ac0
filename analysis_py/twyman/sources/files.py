"""Turn a `path` into one scan, whatever the files' formats and however their columns differ."""

import glob
import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from twyman.sources import delimited, vendor_tables
from twyman.sources.context import FILE, FLAW, Context, Scan
from twyman.sources.copies import Copies, DataFile, digest
from twyman.sources.file_ends import FileEnds
from twyman.sources.file_facts import FileFacts
from twyman.sources.finding import find_files
from twyman.sources.formats import Format, compression, recognise
from twyman.sources.locating import labelled
from twyman.sources.schema import fold
from twyman.sources.values import as_text


@dataclass(frozen=True)
class _Kind:
    """What the files that one call reads have in common."""

    form: Format
    layout: delimited.Layout | None
    compression: str | None
    partitions: tuple[str, ...]
    label_starts: int  # where in a path the name that users see begins

    def label(self, file: DataFile) -> str:
        return str(file.path)[self.label_starts - 1 :]


def scan_files(
    context: Context, base_dir: Path, expected: Collection[str], fixed_fields: Sequence[str]
) -> tuple[Scan, FileEnds | None]:
    """The scan and, of several files, what is known of their times."""
    if not context.is_duckdb:
        raise context.error(
            "path", "files can be read on DuckDB only. Load them, then give `model` or `table`."
        )
    copies = Copies(context)
    files = vendor_tables.current_files(context, find_files(context, base_dir, copies))
    folder = os.path.commonpath([_folder_of(file) for file in files])
    ends = FileEnds(context, copies, {str(f.origin.relative_to(folder)): f for f in files})

    groups: dict[_Kind, list[DataFile]] = defaultdict(list)
    for found in ends.to_read:
        file, form, head = recognise(context, found, copies)
        layout = None
        if form == "delimited":
            layout = delimited.find_layout(context, file, head, expected, fixed_fields)
        keys = tuple(
            part.split("=")[0] for part in file.origin.parent.parts if part.count("=") == 1
        )
        label_starts = len(str(file.path)) - len(str(file.origin.relative_to(folder))) + 1
        if form != "empty":
            groups[_Kind(form, layout, compression(file), keys, label_starts)].append(file)
    copies.discard_unused()
    if not groups:
        raise context.error("path", f"{files[0].origin} is empty. It needs a header at least.")

    # Taken before any row is read, so that a file that changes meanwhile is read again.
    versions = {k.label(f): digest((k, f.version)) for k, group in groups.items() for f in group}
    parts, facts = [], FileFacts(copies)
    for kind, group in groups.items():
        if kind.layout:
            parts.append(_scan_delimited(context, kind, kind.layout, group, facts))
        elif kind.form == "parquet":
            parts += [_scan_parquet(context, kind, alike) for alike in _by_schema(context, group)]
        else:
            parts.append(_scan_json(context, kind, group, facts))
    facts.remember()
    scan = replace(
        _union(context, vendor_tables.with_event_names(context, parts)), versions=versions
    )
    scan = ends.with_old_columns(vendor_tables.without_overlap(context, scan, parts))
    return scan, ends if len(files) > 1 else None


def _folder_of(file: DataFile) -> Path:
    archives = (folder for folder in file.origin.parents if folder.suffix.lower() == ".zip")
    return next(archives, file.origin).parent


def _listed(context: Context, files: list[DataFile]) -> str:
    return "[" + ", ".join(context.text(glob.escape(str(file.path))) for file in files) + "]"


def _reader(context: Context, kind: _Kind, files: list[DataFile], *options: str) -> str:
    function = {"delimited": "read_csv", "parquet": "read_parquet"}.get(kind.form)
    partitioned = "true, hive_types_autocast = false" if kind.partitions else "false"
    shared = [_listed(context, files), f"filename = '{FILE}'", f"hive_partitioning = {partitioned}"]
    if kind.form != "parquet":
        shared.append(f"compression = '{kind.compression or 'uncompressed'}'")
    layout = {"form": kind.form, "compression": kind.compression}
    if kind.layout:
        layout |= {key: getattr(kind.layout, key) for key in ("separator", "skip", "quote")}
    call = f"{function or 'read_json_objects'}({', '.join([*shared, *options])})"
    return labelled(call, kind.label_starts, context.text(json.dumps(layout)))


def _new_partitions(kind: _Kind, columns: Collection[str]) -> list[str]:
    """A file's own column wins over a folder of that name."""
    taken = set(map(fold, columns))
    return [key for key in dict.fromkeys(kind.partitions) if fold(key) not in taken]


def _text_scan(sql: str, names: list[str]) -> Scan:
    return Scan(sql, dict.fromkeys(names, "VARCHAR"), untyped=frozenset(names), is_text=True)


def _scan_delimited(
    context: Context, kind: _Kind, layout: delimited.Layout, files: list[DataFile], facts: FileFacts
) -> Scan:
    reader = _reader(context, kind, files, delimited.reader_options(context, layout, files, facts))
    partitions = _new_partitions(kind, layout.names)
    scan = _text_scan(
        delimited.select(context, layout, reader, partitions), layout.names + partitions
    )
    return replace(
        scan, repeated=frozenset(layout.repeated), separators=frozenset(layout.separator)
    )


def _scan_json(context: Context, kind: _Kind, files: list[DataFile], facts: FileFacts) -> Scan:
    reader = _json_reader(context, kind, files)
    keys = sorted(set().union(*facts.of(files, kind.form, partial(_json_keys, context, kind))))
    if not keys:
        raise context.error("path", f"{files[0].origin} holds no JSON object with any keys.")
    spellings, parsed = _json_values(context, keys)
    partitions = _new_partitions(kind, spellings)
    outputs = [
        *(
            f"nullif(trim(coalesce({', '.join(values)})), '') as {context.quote(name)}"
            for name, values in spellings.items()
        ),
        *map(context.quote, partitions),
        FILE,
        "case when json is null or not starts_with(ltrim(json), '{') "
        f"then 'a line that is not a JSON object' end as {FLAW}",
    ]
    sql = (
        f"select {', '.join(outputs)}\n"
        f"from (select *, {parsed} from {reader} where json::varchar is distinct from '{{}}')"
    )
    return _text_scan(sql, [*spellings, *partitions])


def _json_reader(context: Context, kind: _Kind, files: list[DataFile]) -> str:
    """A line that does not parse comes back as null."""
    form = "newline_delimited" if kind.form == "json_lines" else "auto"
    return _reader(context, kind, files, f"format = '{form}', ignore_errors = true")


def _json_keys(context: Context, kind: _Kind, files: list[DataFile]) -> list[list[str]]:
    """Every line is searched: a rare key, such as a purchase's value, escapes a sample."""
    found = context.read(
        f"select {FILE}, list(distinct key) as keys from (select {FILE}, unnest(json_keys(json)) "
        f"as key from {_json_reader(context, kind, files)}) group by 1"
    )
    by_file = dict(zip(*found.values(), strict=True))
    return [by_file.get(kind.label(file), []) for file in files]


def _json_values(context: Context, keys: list[str]) -> tuple[dict[str, list[str]], str]:
    """Each column's value under each spelling of its key, and the one parse that serves most."""
    spellings: dict[str, list[str]] = defaultdict(list)
    structure = {}
    for key in keys:
        values = spellings[fold(key) or "unnamed"]
        if values or not fold(key):  # a struct's fields need names that differ by more than case
            pointer = context.text("/" + key.replace("~", "~0").replace("/", "~1"))
            values.append(f"json_extract_string(json, {pointer})")
        else:
            structure[key] = "varchar"
            values.append(f"_twyman_object.{context.quote(key)}")
    parsed = f"json_transform(json, {context.text(json.dumps(structure))})" if structure else "null"
    return spellings, f"{parsed} as _twyman_object"


def _by_schema(context: Context, files: list[DataFile]) -> list[list[DataFile]]:
    """DuckDB would reconcile types itself, but it takes long ids through DOUBLE to do so."""
    groups = context.read(
        "select list(file_name order by file_name) as files from ("
        "select file_name, list((name, type, converted_type, logical_type) order by column_id) as s"
        f" from parquet_schema({_listed(context, files)}) group by 1) group by s order by 1"
    )
    by_path = {str(file.path): file for file in files}
    return [[by_path[path] for path in group] for group in groups["files"]]


def _scan_parquet(context: Context, kind: _Kind, files: list[DataFile]) -> Scan:
    reader = _reader(context, replace(kind, partitions=()), files)
    types = context.describe(f"select * exclude ({FILE}) from {reader}")
    partitions = _new_partitions(kind, types)
    if set(partitions) == set(kind.partitions):
        reader = _reader(context, kind, files)
    elif partitions:  # DuckDB takes all of the folders' names or none
        reader = f"(select *, {_partition_values(context, kind, files, partitions)} from {reader})"
    sql = f"select *, cast(null as varchar) as {FLAW} from {reader}"
    # A filter on all columns would make every scan read them all; statistics answer this at once.
    is_empty = " and ".join(f"{context.quote(name)} is null" for name in types)
    if context.read(f"select 1 as found from {reader} where {is_empty} limit 1")["found"]:
        sql += f" where not ({is_empty})"
    return Scan(sql, types | dict.fromkeys(partitions, "VARCHAR"), untyped=frozenset(partitions))


def _partition_values(context: Context, kind: _Kind, files: list[DataFile], keys: list[str]) -> str:
    shared = context.text(str(files[0].path)[: kind.label_starts - 1])
    values = []
    for key in keys:
        found = (
            f"regexp_extract({shared} || {FILE}, {context.text(f'/{re.escape(key)}=([^/]*)/')}, 1)"
        )
        value = f"nullif(nullif(url_decode({found}), '__HIVE_DEFAULT_PARTITION__'), 'NULL')"
        values.append(f"{value} as {context.quote(key)}")
    return ", ".join(values)


def _union(context: Context, parts: list[Scan]) -> Scan:
    """Align columns by name. One whose type differs between files is read as text."""
    names: dict[str, str] = {}
    seen: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        for column, type_name in part.types.items():
            seen[names.setdefault(fold(column), column)].add(type_name)
    clashing = {name for name, found in seen.items() if len(found) > 1}
    selects = []
    for part in parts:
        outputs = []
        for column, type_name in part.types.items():
            name, value = names[fold(column)], context.quote(column)
            if name in clashing:
                value = as_text(context, value, type_name)
            outputs.append(f"{value} as {context.quote(name)}")
        selects.append(f"select {', '.join([*outputs, FILE, FLAW])}\nfrom ({part.sql})")
    return Scan(
        "\nunion all by name\n".join(selects),
        {name: "VARCHAR" if name in clashing else min(found) for name, found in seen.items()},
        untyped=frozenset(clashing | {names[fold(c)] for part in parts for c in part.untyped}),
        repeated=frozenset().union(*(part.repeated for part in parts)),
        separators=frozenset().union(*(part.separators for part in parts)),
        is_text=any(part.is_text for part in parts),
    )
