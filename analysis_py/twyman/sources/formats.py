"""What kind of file this is, and its text as UTF-8."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

import pyarrow as pa

from twyman.errors import InputError
from twyman.sources.context import Context
from twyman.sources.copies import Copies, DataFile

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
Format = Literal["parquet", "json_lines", "json", "delimited", "empty"]

_HEAD_BYTES = 100_000
_BLOCK_BYTES = 1 << 20
_MARKS = {
    "utf-8": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),  # it begins as UTF-16's does
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_EXPORT = "Export its rows as CSV or Parquet."
_OTHER_KINDS = {
    (8, b"DUCK"): "a DuckDB database. Attach it in a dbt profile and give `table`, or export it.",
    (0, b"SQLite format 3\0"): f"a SQLite database. {_EXPORT}",
    (0, b"\xd0\xcf\x11\xe0"): "an Excel workbook (.xls). Save it as CSV.",
    (0, b"PK\x03\x04"): "a workbook, or an archive that is not named .zip. Save it as CSV.",
    (0, b"ARROW1\0"): f"an Arrow (Feather) file. {_EXPORT}",
    (0, b"Obj\x01"): f"an Avro file. {_EXPORT}",
    (0, b"ORC\n"): f"an ORC file. {_EXPORT}",
    (0, b"%PDF-"): f"a PDF document. {_EXPORT}",
    (0, b"<!DOCTYPE"): f"a web page, perhaps from a failed download. {_EXPORT}",
    (0, b"<?xml"): f"an XML document. {_EXPORT}",
    (0, b"version https://git-lfs"): "a Git LFS pointer. Run `git lfs pull`.",
    (0, b"\x1f\x8b"): "compressed with gzip. End its name with .gz.",
    (0, b"\x28\xb5\x2f\xfd"): "compressed with Zstandard. End its name with .zst.",
    (4, b"1AY&SY"): "compressed with bzip2. Unpack it.",
    (0, b"\xfd7zXZ"): "compressed with xz. Unpack it.",
    (0, b"7z\xbc\xaf"): "a 7-Zip archive. Unpack it.",
    (257, b"ustar\0"): "a tar archive. Unpack it.",
    (257, b"ustar  \0"): "a tar archive. Unpack it.",
}


def compression(file: DataFile) -> str | None:
    return None if file.is_transcoded else COMPRESSIONS.get(file.origin.suffix.lower())


@contextmanager
def open_bytes(context: Context, file: DataFile) -> Iterator[BinaryIO]:
    try:
        with pa.input_stream(str(file.path), compression(file)) as stream:
            yield stream
    except OSError as error:
        raise context.error("path", f"cannot read {file.origin}: {error}") from error


def blocks(context: Context, file: DataFile) -> Iterator[bytes]:
    with open_bytes(context, file) as stream:
        yield from iter(lambda: stream.read(_BLOCK_BYTES), b"")


def recognise(context: Context, file: DataFile, copies: Copies) -> tuple[DataFile, Format, bytes]:
    """The file as DuckDB can read it, its format, and its first bytes."""
    head = _head(context, file)
    for (offset, signature), kind in _OTHER_KINDS.items():
        if head.startswith(signature, offset):
            raise context.error("path", f"{file.origin} is {kind}")
    form = _format(file, head)
    marked = next((name for name, marks in _MARKS.items() if head.startswith(marks)), None)
    # JSON is UTF-8, whatever the CSV files beside it are.
    encoding = marked or (context.source.encoding if form == "delimited" else "utf-8")
    if encoding != "utf-8":
        file = _transcoded(context, file, encoding, copies)
        head = _head(context, file)
        form = _format(file, head)
    if form != "parquet" and head.count(0) > len(head) / 8:
        raise wrong_encoding(context, file, encoding, line=1)
    return file, form, head


def wrong_encoding(context: Context, file: DataFile, encoding: str, line: int) -> InputError:
    return context.error(
        "encoding",
        f"line {line} of {file.origin} is not {encoding} text. Save it as UTF-8, or set `encoding` "
        "to the name of its own, such as cp1252 (Excel's on Windows), shift_jis or utf-16-be.",
    )


def decoded(context: Context, file: DataFile, encoding: str) -> Iterator[str]:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for block in blocks(context, file):
            yield (text := decoder.decode(block))
            line += text.count("\n")
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise wrong_encoding(context, file, encoding, line) from None


def _head(context: Context, file: DataFile) -> bytes:
    with open_bytes(context, file) as stream:
        return stream.read(_HEAD_BYTES)


def _format(file: DataFile, head: bytes) -> Format:
    start = head.removeprefix(codecs.BOM_UTF8).strip()
    suffixes = {suffix.lower() for suffix in file.origin.suffixes}
    if not start:
        return "empty"
    if head.startswith(b"PAR1") or file.origin.suffix.lower() in (".parquet", ".pq"):
        return "parquet"
    is_lines = bool({".jsonl", ".ndjson"} & suffixes)
    if is_lines and b"\n" in start and not start.startswith(b"["):
        return "json_lines"
    return "json" if is_lines or ".json" in suffixes or start.startswith(b"{") else "delimited"


def _transcoded(context: Context, file: DataFile, encoding: str, copies: Copies) -> DataFile:
    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(decoded(context, file, encoding))

    path = copies.file(file.origin, (file.version, encoding), write)
    return DataFile(file.origin, path, is_transcoded=True)
