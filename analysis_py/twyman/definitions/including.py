"""Merges the files that `include` names into one document."""

import glob
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from twyman.errors import InputError, did_you_mean

_SECTIONS = ("sources", "settings", "metrics", "experiments", "plans")


def merge_included(
    document: dict[str, Any], main: Path, read: Callable[[bytes, str], Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The whole document, and the file of each included entry by its place, such as metrics.x."""
    merged = {key: section for key, section in document.items() if key != "include"}
    origins: dict[str, str] = {}
    for file in _included_files(document["include"], main):
        label = os.path.relpath(file, main.parent)
        for section, entries in _sections(read(file.read_bytes(), label), label).items():
            known = merged.get(section, {})
            if not isinstance(known, dict):
                raise InputError(f"{section}: should be like {{key: value}}.")
            for name in entries:
                place = f"{section}.{name}"
                if name in known:
                    first = origins.get(place, main.name)
                    raise InputError(f"{place}: is defined twice, in {first} and in {label}.")
                origins[place] = label
            merged[section] = known | entries
    return merged, origins


def with_files(problems: str, origins: dict[str, str]) -> str:
    """Each line that begins with the place of an included entry, led by that entry's file."""

    def led(line: str) -> str:
        places = [place for place in origins if line.startswith((f"{place}.", f"{place}:"))]
        return f"{origins[max(places, key=len)]}: {line}" if places else line

    return "\n".join(map(led, problems.splitlines()))


def _included_files(patterns: Any, main: Path) -> list[Path]:
    patterns = [patterns] if isinstance(patterns, str) else patterns
    if not isinstance(patterns, list) or not all(isinstance(p, str) and p for p in patterns):
        raise InputError("include: should be a list of files, folders or globs.")
    files: dict[Path, Path] = {}
    for pattern in patterns:
        whole, found = main.parent / pattern, []
        names = glob.glob(pattern, root_dir=main.parent, recursive=True)
        for match in [whole] if whole.exists() else [main.parent / name for name in names]:
            inside = glob.glob("**/*.y*ml", root_dir=match, recursive=True)
            found += [match] if match.is_file() else [match / name for name in inside]
        if not found:  # a slip here would silently drop experiments
            raise InputError(f"include: no file matches '{pattern}' in {main.parent.resolve()}.")
        for file in sorted(found):
            files.setdefault(file.resolve(), file)
    files.pop(main.resolve(), None)
    return list(files.values())


def _sections(document: Any, label: str) -> dict[str, dict[str, Any]]:
    if not isinstance(document, dict | None):
        raise InputError(f"{label}: should hold sections such as `metrics:` or `experiments:`.")
    for key, entries in (document or {}).items():
        if key == "include":
            raise InputError(f"{label}: only the main file can `include` others.")
        if key not in _SECTIONS:
            raise InputError(
                f"{label}: unknown section '{key}'. {did_you_mean(str(key), _SECTIONS)}"
            )
        if not isinstance(entries, dict | None):
            raise InputError(f"{label}: {key}: should be like {{key: value}}.")
    return {key: entries for key, entries in (document or {}).items() if entries}
