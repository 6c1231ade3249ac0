"""CSV and TSV: find the header by the names that we expect, and let DuckDB read the rest."""

import codecs
import csv
import io
import mmap
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode

import pyarrow as pa

from twyman.sources.context import FILE, FLAW, WRONG_ENCODING, Context
from twyman.sources.schema import fold, squeeze

_HEAD_BYTES = 1 << 17
_HEAD_ROWS = 60
# Fields read past the header's width, so that a long line is flagged instead of failing the scan.
_SPARE_FIELDS = 8


@dataclass(frozen=True)
class Layout:
    """Files with equal layouts are read by one call."""

    separator: str
    skip: int
    header: tuple[str, ...]
    quote: str = '"'
    has_mixed_line_ends: bool = False

    @property
    def repeated(self) -> set[str]:
        counts = Counter(fold(name) for name in self.header if name)
        return {name for name, count in counts.items() if count > 1}

    @property
    def names(self) -> list[str]:
        """The header, with blank and repeated names numbered."""
        seen: Counter[str] = Counter()
        names, repeated = [], self.repeated
        for name in self.header:
            seen[fold(name)] += 1
            is_unique = name and fold(name) not in repeated
            names.append(name if is_unique else f"{name or 'unnamed'}_{seen[fold(name)]}")
        return names


def read_head(file: Path, compression: str | None) -> bytes:
    with pa.input_stream(str(file), compression=compression) as stream:
        return bytes(stream.read(_HEAD_BYTES))


def find_layout(
    context: Context, file: Path, head: bytes, expected: Collection[str], fixed: Sequence[str]
) -> Layout:
    """`fixed` is the field order of a vendor's headerless, unquoted TSV, if it has one."""
    source = context.source
    try:
        text = codecs.getincrementaldecoder(source.encoding)().decode(head).lstrip("\ufeff")
    except UnicodeError as error:
        raise context.error("encoding", f"cannot read {file}. {WRONG_ENCODING}") from error
    lines = io.StringIO(text, newline="").readlines()
    if fixed and lines[0].count("\t") + 1 == len(fixed) and not lines[0].startswith(fixed[0]):
        return Layout("\t", 0, tuple(fixed), quote="")

    known = {squeeze(name) for name in expected}
    above = source.skip_rows or 0
    readings = []
    for separator in source.separator or ",;\t|":
        reader = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True)
        rows = [[cell.strip() for cell in row] for row in islice(reader, _HEAD_ROWS)]
        if not any(map(any, rows)):
            continue
        index = 0 if source.skip_rows is not None else _header_index(rows, known)
        score = (_count_known(rows[index], known), len(rows[index]))
        readings.append((score, separator, index, rows))
    if not readings:
        raise context.error("path", f"{file} has no header.")
    _, separator, index, rows = max(readings, key=lambda reading: reading[0])

    header, body = rows[index], [row for row in rows[index + 1 :] if any(row)]
    if body and all(len(row) == len(header) + 1 and not row[-1] for row in body):
        header = [*header, ""]  # every line but the header ends with a separator
    endings = {line[len(line.rstrip("\r\n")) :] for line in lines[:-1]} - {""}
    return Layout(separator, above + index + 1, tuple(header), '"', len(endings) > 1)


def _count_known(row: list[str], known: set[str]) -> int:
    return len(known.intersection(map(squeeze, row)))


def _header_index(rows: list[list[str]], known: set[str]) -> int:
    """The row that names most of our columns, or else the first that is wider than a title."""
    counts = [_count_known(row, known) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    usual = mode(count for count in reversed(filled) if count)
    first_wide = next(i for i, count in enumerate(filled) if count > usual / 2)
    best = counts.index(max(counts))
    # One name alone may be a value, such as a variant that is called "variant".
    return best if counts[best] > 1 else first_wide


def reader_options(context: Context, layout: Layout, files: list[Path]) -> str:
    fields = ", ".join(f"_{i}: 'varchar'" for i in range(len(layout.header) + _SPARE_FIELDS))
    # No text is null here, so that a null can only mean a missing field.
    return (
        f"auto_detect = false, header = false, skip = {layout.skip}, "
        f"delim = {context.text(layout.separator)}, quote = '{layout.quote}', "
        f"escape = '{layout.quote}', encoding = '{context.source.encoding}', "
        f"strict_mode = {not layout.has_mixed_line_ends}, null_padding = true, nullstr = chr(1), "
        f"parallel = {not any(map(_may_quote_line_breaks, files))}, columns = {{{fields}}}"
    )


def _may_quote_line_breaks(file: Path) -> bool:
    """DuckDB cannot pad short lines in parallel once a quoted value spans lines."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(b'"') >= 0


def select(context: Context, layout: Layout, reader: str, partitions: list[str]) -> str:
    """Name the fields, drop empty rows, and flag lines with too few or too many fields."""
    width, separator = len(layout.header), context.text(layout.separator)
    named = max(i for i, name in enumerate(layout.header) if name or i == 0)
    fields = [f"_{i}" for i in range(width + _SPARE_FIELDS)]
    cells = [
        f"nullif(trim(_{i}), '') as {context.quote(name)}" for i, name in enumerate(layout.names)
    ]
    line = f"concat_ws({separator}, {', '.join(fields)})"
    flaw = (
        f"case when _{named} is null or _{width} is not null then "
        f"concat('a line without {width} fields: \"', left({line}, 200), '\"') end"
    )
    outputs = [*cells, *map(context.quote, partitions), FILE, f"{flaw} as {FLAW}"]
    is_filled = f"case when _0 > '!' then true else trim(concat({', '.join(fields)})) <> '' end"
    return f"select {', '.join(outputs)}\nfrom {reader}\nwhere {is_filled}"
