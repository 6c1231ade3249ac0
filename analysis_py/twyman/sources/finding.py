"""Turn a source's `path` into the files that hold its rows."""

import glob
import os
import shutil
import zipfile
import zlib
from pathlib import Path, PurePath

from twyman.errors import did_you_mean
from twyman.sources import buckets
from twyman.sources.context import Context
from twyman.sources.copies import Copies, DataFile, below, to_write
from twyman.sources.formats import COMPRESSIONS

_DATA_SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".pq", ".zip", "")
}
_NOTE_SUFFIXES = {".md", ".html", ".pdf", ".yml", ".yaml", ".sql", ".py", ".crc", ".md5", ".sha256"}


def find_files(context: Context, base_dir: Path, copies: Copies) -> list[DataFile]:
    path = context.source.path or []
    found: set[DataFile] = set()
    for pattern in [path] if isinstance(path, str) else path:
        if "://" in pattern:
            found.update(buckets.fetch(context, pattern, copies, _is_data))
        else:
            found.update(DataFile(file, file) for file in _on_disk(context, base_dir, pattern))
    archives = {file for file in found if file.origin.suffix.lower() == ".zip"}
    files = found - archives
    loose = {(file.origin.name, file.path.stat().st_size): file for file in files if archives}
    for archive in archives:
        for member in _unpack(context, archive, copies):
            if twin := loose.get((member.origin.name, member.path.stat().st_size)):
                raise context.error(
                    "path",
                    f"{twin.origin} seems to be unpacked from {archive.origin}, so its rows "
                    "would count twice. Keep one of the two.",
                )
            files.add(member)
    return sorted(files, key=lambda file: file.origin)


def _on_disk(context: Context, base_dir: Path, pattern: str) -> list[Path]:
    whole = Path(os.path.abspath(base_dir / os.path.expanduser(pattern)))
    matches = glob.glob(os.path.expanduser(pattern), root_dir=base_dir, recursive=True)
    files = []
    for match in [whole] if whole.exists() else [base_dir / match for match in matches]:
        if match.is_dir():
            files += [f for f in match.rglob("*") if f.is_file() and _is_data(context, f, match)]
        elif match == whole or not match.name.startswith("_SUCCESS"):
            files.append(match)
    if not files:
        beside = sorted(os.listdir(whole.parent)) if whole.parent.is_dir() else []
        hint = did_you_mean(whole.name, beside) if beside and not whole.exists() else ""
        raise context.error("path", f"no data file matches {whole}. {hint}".strip())
    return [Path(os.path.abspath(file)) for file in files]


def _is_data(context: Context, file: PurePath, folder: PurePath) -> bool:
    is_hidden = any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
    suffix = (Path(file.stem) if file.suffix.lower() in COMPRESSIONS else file).suffix
    if is_hidden or suffix.lower() in _NOTE_SUFFIXES:
        return False
    if suffix.lower() not in _DATA_SUFFIXES:
        raise context.error(
            "path",
            f"{file} may hold rows, but {suffix} files are not read from a folder. Unpack or "
            f"convert it, move it away, or name the wanted files, such as {folder.name}/*.csv.",
        )
    return True


def _unpack(context: Context, archive: DataFile, copies: Copies) -> list[DataFile]:
    """An archive is read as a folder."""

    def fill(draft: Path) -> None:
        with zipfile.ZipFile(archive.path) as packed:
            for member in packed.infolist():
                origin = below(archive.origin, member.filename)
                if not member.is_dir() and _is_data(context, origin, archive.origin):
                    with packed.open(member) as rows, to_write(draft, origin).open("wb") as copy:
                        shutil.copyfileobj(rows, copy)

    try:
        folder = copies.folder(archive.version, fill)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        problem = f"cannot read {archive.origin}: it is cut short, encrypted or not a zip archive."
        raise context.error("path", problem) from error
    members = [path for path in folder.rglob("*") if path.is_file()]
    if not members:
        raise context.error("path", f"{archive.origin} holds no data file.")
    return [DataFile(archive.origin.anchor / path.relative_to(folder), path) for path in members]
