"""Local copies of what DuckDB cannot read in place: objects, archives and other encodings."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from twyman.sources.context import COPIES, Context


@dataclass(frozen=True)
class DataFile:
    origin: Path  # where its owner would look for it: a bucket or an archive is a folder
    path: Path  # where DuckDB reads it, which ends with `origin`
    is_transcoded: bool = False

    @property
    def version(self) -> tuple[str, int, int]:
        status = self.path.stat()
        return str(self.path), status.st_size, status.st_mtime_ns


class Copies:
    """One source's copies. They lie beside the warehouse, since its views read them."""

    def __init__(self, context: Context) -> None:
        (database,) = context.read(
            "select path from duckdb_databases() where database_name = current_database()"
        )["path"]
        is_file = database and os.path.isfile(database)
        self._root = Path(
            os.path.abspath((database if is_file else _scratch().name + "/") + COPIES)
        )
        self._folder = self._root / digest(context.name)
        self._used: set[Path] = set()
        self.notes = self._folder.with_suffix(".json")

    def folder(self, version: object, fill: Callable[[Path], None]) -> Path:
        """A folder that `fill` has written whole, now or for the same version of the original."""
        folder = self._folder / digest(version)
        self._used.add(folder)
        if not folder.is_dir():
            self._make(self._folder)
            with TemporaryDirectory(dir=self._folder) as draft:
                # Assignments from an exposure event read the events' files.
                if twin := next(self._root.glob(f"*/{folder.name}"), None):
                    shutil.copytree(twin, draft, copy_function=_share, dirs_exist_ok=True)
                else:
                    fill(Path(draft))
                os.rename(draft, folder)
        return folder

    def file(self, origin: Path, version: object, write: Callable[[Path], None]) -> Path:
        return inside(self.folder(version, lambda draft: write(to_write(draft, origin))), origin)

    def write_notes(self, text: str) -> None:
        self._make(self._root)
        draft = self.notes.with_suffix(".draft")
        draft.write_text(text)
        draft.replace(self.notes)

    def discard_unused(self) -> None:
        """Rows that have left the source must not live on here."""
        for folder in set(self._folder.glob("*")) - self._used:
            shutil.rmtree(folder)

    def _make(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (self._root / ".gitignore").write_text("*\n")


def inside(folder: Path, origin: Path) -> Path:
    return folder.joinpath(*origin.parts[1:])


def to_write(folder: Path, origin: Path) -> Path:
    path = inside(folder, origin)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def below(top: Path, name: str) -> Path:
    """The place of an object or an archive's member, whose name must not lead out of `top`."""
    parts = name.replace("\\", "/").split("/")
    return top.joinpath(*("%2E%2E" if part == ".." else part for part in parts))


def _share(original: str, copy: str) -> None:
    try:
        os.link(original, copy)
    except OSError:
        shutil.copy2(original, copy)


def digest(thing: object) -> str:
    return hashlib.sha256(repr(thing).encode()).hexdigest()[:24]


@cache
def _scratch() -> TemporaryDirectory[str]:
    """For a warehouse in memory: it goes when the process ends."""
    return TemporaryDirectory(prefix="twyman-")
