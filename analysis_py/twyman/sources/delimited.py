"""CSV and TSV: find the header by the names that we expect, and let DuckDB read the rest."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import mode

import numpy as np

from twyman.sources.context import FILE, FLAW, Context
from twyman.sources.copies import DataFile
from twyman.sources.file_facts import FileFacts
from twyman.sources.formats import blocks, decoded, open_bytes
from twyman.sources.schema import fold, squeeze

_HEAD_ROWS = 60
# Fields read past the header's width, so that a long line is flagged instead of failing the scan.
_SPARE_FIELDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_NO_NAME = re.compile(r"\S+@\S+\.\S+|[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9].*")


@dataclass(frozen=True)
class Layout:
    """Files with equal layouts are read by one call."""

    separator: str
    skip: int
    header: tuple[str, ...]
    quote: str = '"'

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


def find_layout(
    context: Context, file: DataFile, head: bytes, expected: Collection[str], fixed: Sequence[str]
) -> Layout:
    """`fixed` is the field order of a vendor's headerless, unquoted TSV, if it has one."""
    source = context.source
    text = head.decode("utf-8-sig", "replace")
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
        raise context.error("path", f"{file.origin} has no header.")
    (named, _), separator, index, rows = max(readings, key=lambda reading: reading[0])

    header, body = rows[index], [row for row in rows[index + 1 :] if any(row)]
    if named < 2 and any(map(_NO_NAME.fullmatch, header)):
        problem = f"{file.origin} has no header: row {above + index + 1} holds values, not names."
        raise context.error("path", f"{problem} Add one, or set `skip_rows`.")
    if body and all(len(row) == len(header) + 1 and not row[-1] for row in body):
        header = [*header, ""]  # every line but the header ends with a separator
    return Layout(separator, above + index + 1, tuple(header))


def _count_known(row: list[str], known: set[str]) -> int:
    return len(known.intersection(map(squeeze, row)))


def _header_index(rows: list[list[str]], known: set[str]) -> int:
    """The row that names most of our columns, or else the first that is wider than a title."""
    counts = [_count_known(row, known) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    usual = mode(count for count in reversed(filled) if count)
    # A data frame's index leaves the header's first cell blank.
    wide = (
        count and count + (not row[0]) > usual / 2 for count, row in zip(filled, rows, strict=True)
    )
    first_wide = next(i for i, is_wide in enumerate(wide) if is_wide)
    best = counts.index(max(counts))
    # One name alone may be a value, such as a variant that is called "variant".
    return best if counts[best] > 1 else first_wide


def _fields(context: Context, layout: Layout) -> list[str]:
    """The reader's columns. Under their bare names, a folder's `date=` would replace one."""
    fields: dict[str, str] = {}
    for name in layout.names:
        field = f"_field_{name}"
        while fold(field) in fields:
            field = f"_{field}"
        fields[fold(field)] = context.quote(field)
    return [*fields.values(), *(f"_{ordinal}_spare_field" for ordinal in _SPARE_FIELDS)]


def reader_options(
    context: Context, layout: Layout, files: list[DataFile], facts: FileFacts
) -> str:
    fields = ", ".join(f"{field}: 'varchar'" for field in _fields(context, layout))
    surveys = facts.of(files, layout, lambda new: (_survey(context, layout, file) for file in new))
    quoted, mixed = zip(*surveys, strict=True)
    # No text is null here, so that a null can only mean a missing field. DuckDB cannot pad short
    # lines in parallel once a quoted value spans lines, nor mix line ends in strict mode.
    return (
        f"auto_detect = false, header = false, skip = {layout.skip}, "
        f"delim = {context.text(layout.separator)}, quote = '{layout.quote}', "
        f"escape = '{layout.quote}', "
        f"null_padding = true, nullstr = chr(1), parallel = {not any(quoted)}, "
        f"strict_mode = {not any(mixed)}, columns = {{{fields}}}"
    )


def _survey(context: Context, layout: Layout, file: DataFile) -> tuple[bool, bool]:
    """Whether a file has quotes, and whether it mixes line ends. Stops unless it is UTF-8."""
    quotes = returns = feeds = 0
    is_ascii = True
    for block in blocks(context, file):
        data = np.frombuffer(block, np.uint8)
        quotes += int(np.count_nonzero(data == ord('"'))) if layout.quote else 0
        returns += int(np.count_nonzero(data == ord("\r")))
        feeds += int(np.count_nonzero(data == ord("\n")))
        is_ascii = is_ascii and block.isascii()
    # DuckDB would check it too, but its error shows the line's content in dbt's log.
    if not is_ascii and not file.is_transcoded:
        deque(decoded(context, file, "utf-8"), maxlen=0)
    is_mixed = 0 < min(returns, feeds) < max(returns, feeds)
    if quotes % 2 or (quotes and is_mixed):
        _require_closed_quotes(context, layout, file)
    return quotes > 0, is_mixed


def _require_closed_quotes(context: Context, layout: Layout, file: DataFile) -> None:
    """DuckDB's serial reader drops every line after an open quote, and says nothing."""
    with open_bytes(context, file) as stream:
        lines = io.TextIOWrapper(stream, "utf-8", newline="")
        rows = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
        last_good = 0
        try:
            for _ in rows:
                last_good = rows.line_num
        except csv.Error as error:
            message = f"line {last_good + 1} of {file.origin} has a quote that is not closed."
            raise context.error("path", message) from error


def select(context: Context, layout: Layout, reader: str, partitions: list[str]) -> str:
    """Name the fields, drop empty rows, and flag lines with too few or too many fields."""
    width = len(layout.header)
    named = max(i for i, name in enumerate(layout.header) if name or i == 0)
    fields = _fields(context, layout)
    cells = [f"{tidy(fields[i])} as {context.quote(name)}" for i, name in enumerate(layout.names)]
    flaw = (
        f"case when {fields[named]} is null or {fields[width]} is not null then "
        f"concat('a line with ', list_count([{', '.join(fields)}]), ' fields, not {width}') end"
    )
    outputs = [*cells, *map(context.quote, partitions), FILE, f"{flaw} as {FLAW}"]
    has_text = f"trim(concat({', '.join(fields)})) <> ''"
    is_filled = f"case when {fields[0]} > '!' then true else {has_text} end"
    return f"select {', '.join(outputs)}\nfrom {reader}\nwhere {is_filled}"


def tidy(cell: str) -> str:
    """A cell without spaces around it, or null if blank. Trimming is slow, so it is done last."""
    is_padded = f"{cell} like ' %' or {cell} like '% '"
    return f"case when {is_padded} then nullif(trim({cell}), '') else nullif({cell}, '') end"
