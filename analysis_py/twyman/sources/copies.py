"""Local copies of what DuckDB cannot read in place, or reads slowly."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from twyman.sources.context import COPIES, Context
from twyman.warehouse.base import Warehouse


@dataclass(frozen=True)
class DataFile:
    origin: Path  # where its owner would look for it: a bucket or an archive is a folder
    path: Path  # where DuckDB reads it, which ends with `origin`
    is_transcoded: bool = False

    @property
    def version(self) -> tuple[str, int, int, int]:
        """A tool can put the time of writing back, but not the time of the change."""
        status = self.path.stat()
        return str(self.path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Copies:
    """One source's copies. They lie beside the warehouse, since its views read them."""

    def __init__(self, context: Context, suffix: str = "") -> None:
        self._root = copies_root(context.warehouse)
        self.path = self._root / (digest(context.name) + suffix)
        self._used: set[Path] = set()

    def folder(self, version: object, fill: Callable[[Path], None]) -> Path:
        """A folder that `fill` has written whole, now or for the same version of the original."""
        folder = self.path / digest(version)
        self._used.add(folder)
        if not folder.is_dir():
            self._make(self.path)
            with TemporaryDirectory(dir=self.path) as draft:
                # Assignments from an exposure event read the events' files.
                if twin := next(self._root.glob(f"*/{folder.name}"), None):
                    shutil.copytree(twin, draft, copy_function=_share, dirs_exist_ok=True)
                else:
                    fill(Path(draft))
                os.rename(draft, folder)
        return folder

    def file(self, origin: Path, version: object, write: Callable[[Path], None]) -> Path:
        return inside(self.folder(version, lambda draft: write(to_write(draft, origin))), origin)

    def read_notes(self, topic: str) -> dict[str, Any]:
        """Notes only save work, so lost ones are none."""
        try:
            return dict(json.loads(self.path.with_suffix(f".{topic}.json").read_text()))
        except (OSError, ValueError):
            return {}

    def write_notes(self, topic: str, notes: Mapping[str, Any]) -> None:
        self._make(self._root)
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps(notes))
        draft.replace(self.path.with_suffix(f".{topic}.json"))

    def discard_unused(self) -> None:
        """Rows that have left the source must not live on here."""
        for folder in set(self.path.glob("*")) - self._used:
            shutil.rmtree(folder)

    def _make(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (self._root / ".gitignore").write_text("*\n")


def copies_root(warehouse: Warehouse) -> Path:
    query = "select path from duckdb_databases() where database_name = current_database()"
    database = warehouse.read(query)["path"][0].as_py()
    is_file = database and os.path.isfile(database)
    return Path(os.path.abspath((database if is_file else _scratch().name + "/") + COPIES))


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
