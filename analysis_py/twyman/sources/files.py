"""Turn a `path` into one scan, whatever the files' formats and however their columns differ."""

import glob
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from twyman.errors import did_you_mean
from twyman.sources import delimited
from twyman.sources.context import FILE, FLAW, Context, Scan
from twyman.sources.schema import fold
from twyman.sources.values import as_text

_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".pq", ""}
_NOTE_SUFFIXES = {".md", ".html", ".pdf", ".yml", ".yaml", ".sql", ".py", ".crc", ".md5", ".sha256"}
_HEAD_BYTES = 100_000


def scan_files(
    context: Context, base_dir: Path, expected: Collection[str], fixed_fields: Sequence[str]
) -> Scan:
    if not context.is_duckdb:
        raise context.error(
            "path", "files can be read on DuckDB only. Load them, then give `model` or `table`."
        )
    path = context.source.path or []
    patterns = [path] if isinstance(path, str) else path
    files = sorted({file for pattern in patterns for file in _find(context, base_dir, pattern)})

    groups: dict[tuple[str | delimited.Layout, ...], list[Path]] = defaultdict(list)
    for file in files:
        if form := _format(context, file, expected, fixed_fields):
            groups[form, _compression(file), *_partition_keys(file)].append(file)
    if not groups:
        raise context.error("path", f"{files[0]} is empty. It needs a header at least.")

    parts = []
    for (form, *_), group in groups.items():
        if isinstance(form, delimited.Layout):
            parts.append(_scan_delimited(context, form, group))
        elif form == "parquet":
            parts.extend(_scan_parquet(context, alike) for alike in _by_schema(context, group))
        else:
            parts.append(_scan_json(context, form, group))
    return _union(context, parts, folder=os.path.commonpath([file.parent for file in files]))


def _find(context: Context, base_dir: Path, pattern: str) -> list[Path]:
    whole = Path(os.path.abspath(base_dir / os.path.expanduser(pattern)))
    matches = glob.glob(os.path.expanduser(pattern), root_dir=base_dir, recursive=True)
    files = []
    for match in [whole] if whole.exists() else [base_dir / match for match in matches]:
        if match.is_dir():
            files += [file for file in match.rglob("*") if _is_data(context, file, inside=match)]
        elif match == whole or not match.name.startswith("_SUCCESS"):
            files.append(match)
    if not files:
        beside = sorted(os.listdir(whole.parent)) if whole.parent.is_dir() else []
        hint = did_you_mean(whole.name, beside) if beside and not whole.exists() else ""
        raise context.error("path", f"no data file matches {whole}. {hint}".strip())
    return [Path(os.path.abspath(file)) for file in files]


def _is_data(context: Context, file: Path, inside: Path) -> bool:
    is_hidden = any(part.startswith((".", "_")) for part in file.relative_to(inside).parts)
    suffix = (Path(file.stem) if file.suffix.lower() in delimited.COMPRESSIONS else file).suffix
    if is_hidden or not file.is_file() or suffix.lower() in _NOTE_SUFFIXES:
        return False
    if suffix.lower() not in _DATA_SUFFIXES:
        raise context.error(
            "path",
            f"{file} may hold rows, but {suffix} files are not read from a folder. Unpack or "
            f"convert it, move it away, or name the wanted files, such as {inside.name}/*.csv.",
        )
    return True


def _compression(file: Path) -> str:
    return delimited.COMPRESSIONS.get(file.suffix.lower(), "uncompressed")


def _partition_keys(file: Path) -> list[str]:
    return [part.split("=")[0] for part in file.parent.parts if part.count("=") == 1]


def _format(
    context: Context, file: Path, expected: Collection[str], fixed_fields: Sequence[str]
) -> str | delimited.Layout | None:
    """Parquet, one of DuckDB's JSON formats, a delimited layout, or None for an empty file."""
    with delimited.open_bytes(context, file) as stream:
        head = stream.read(_HEAD_BYTES)
    start = head.removeprefix(b"\xef\xbb\xbf").strip()
    if not start:
        return None
    if head.startswith(b"PAR1") or file.suffix.lower() in (".parquet", ".pq"):
        return "parquet"
    if head.startswith(b"PK\x03\x04"):
        raise context.error("path", f"{file} is a workbook or an archive. Save it as CSV.")
    is_lines = bool({".jsonl", ".ndjson"} & set(file.suffixes))
    if is_lines and b"\n" in start and not start.startswith(b"["):
        return "newline_delimited"
    if is_lines or ".json" in file.suffixes or start.startswith(b"{"):
        return "auto"
    return delimited.find_layout(context, file, head, expected, fixed_fields)


def _listed(context: Context, files: list[Path]) -> str:
    return "[" + ", ".join(context.text(glob.escape(str(file))) for file in files) + "]"


def _reader(context: Context, function: str, files: list[Path], *options: str) -> str:
    partitioned = "true, hive_types_autocast = false" if _partition_keys(files[0]) else "false"
    shared = [f"filename = '{FILE}'", f"hive_partitioning = {partitioned}"]
    if function != "read_parquet":
        shared.append(f"compression = '{_compression(files[0])}'")
    return f"{function}({', '.join([_listed(context, files), *shared, *options])})"


def _new_partitions(file: Path, columns: Collection[str]) -> list[str]:
    taken = set(map(fold, columns))
    return [key for key in dict.fromkeys(_partition_keys(file)) if fold(key) not in taken]


def _text_scan(sql: str, names: list[str]) -> Scan:
    return Scan(sql, dict.fromkeys(names, "VARCHAR"), untyped=frozenset(names), is_text=True)


def _scan_delimited(context: Context, layout: delimited.Layout, files: list[Path]) -> Scan:
    reader = _reader(context, "read_csv", files, delimited.reader_options(context, layout, files))
    partitions = _new_partitions(files[0], layout.names)
    scan = _text_scan(
        delimited.select(context, layout, reader, partitions), layout.names + partitions
    )
    return replace(
        scan, repeated=frozenset(layout.repeated), separators=frozenset(layout.separator)
    )


def _scan_json(context: Context, form: str, files: list[Path]) -> Scan:
    # A line that does not parse comes back as null, and is flagged below.
    options = f"format = '{form}', ignore_errors = true"
    reader = _reader(context, "read_json_objects", files, options)
    # Every line is searched for keys: a rare one, such as a purchase's value, escapes a sample.
    found = context.read(f"select distinct unnest(json_keys(json)) as key from {reader} order by 1")
    keys = found["key"]
    if not keys:
        raise context.error("path", f"{files[0]} holds no JSON object with any keys.")
    spellings = defaultdict(list)
    for position, key in enumerate(keys, start=1):
        spellings[fold(key) or "unnamed"].append(f"_twyman_values[{position}]")
    pointers = [context.text("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys]
    partitions = _new_partitions(files[0], spellings)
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
    values = f"json_extract_string(json, [{', '.join(pointers)}]::varchar[]) as _twyman_values"
    sql = (
        f"select {', '.join(outputs)}\n"
        f"from (select *, {values} from {reader} where json::varchar is distinct from '{{}}')"
    )
    return _text_scan(sql, [*spellings, *partitions])


def _by_schema(context: Context, files: list[Path]) -> list[list[Path]]:
    """DuckDB would reconcile types itself, but it takes long ids through DOUBLE to do so."""
    groups = context.read(
        "select list(file_name order by file_name) as files from ("
        "select file_name, list((name, type, converted_type, logical_type) order by column_id) as s"
        f" from parquet_schema({_listed(context, files)}) group by 1) group by s order by 1"
    )
    return [[Path(file) for file in group] for group in groups["files"]]


def _scan_parquet(context: Context, files: list[Path]) -> Scan:
    reader = _reader(context, "read_parquet", files)
    types = context.describe(f"select * exclude ({FILE}) from {reader}")
    partitions = frozenset(_partition_keys(files[0]))
    sql = f"select *, cast(null as varchar) as {FLAW} from {reader}"
    # A filter on all columns would make every scan read them all; statistics answer this at once.
    is_empty = " and ".join(f"{context.quote(n)} is null" for n in types if n not in partitions)
    if context.read(f"select 1 as found from {reader} where {is_empty} limit 1")["found"]:
        sql += f" where not ({is_empty})"
    return Scan(sql, types, untyped=partitions & set(types))


def _union(context: Context, parts: list[Scan], folder: str) -> Scan:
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
        outputs += [f"substr({FILE}, {len(folder.rstrip(os.sep)) + 2}) as {FILE}", FLAW]
        selects.append(f"select {', '.join(outputs)}\nfrom ({part.sql})")
    return Scan(
        "\nunion all by name\n".join(selects),
        {name: "VARCHAR" if name in clashing else min(found) for name, found in seen.items()},
        untyped=frozenset(clashing | {names[fold(c)] for part in parts for c in part.untyped}),
        repeated=frozenset().union(*(part.repeated for part in parts)),
        separators=frozenset().union(*(part.separators for part in parts)),
        is_text=any(part.is_text for part in parts),
    )
