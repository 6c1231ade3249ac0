"""Replaces the report's files, and touches nothing else in their folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from twyman.errors import InputError

_MANIFEST = "twyman-files.txt"


@contextmanager
def rewriting(folder: Path) -> Iterator[Path]:
    """Yields an empty draft. Its files move into `folder` only once all of them are written."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but the report needs that name. Move it away.")
    folder.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        draft = Path(scratch)
        yield draft
        _move_in(draft, folder)


def _move_in(draft: Path, folder: Path) -> None:
    manifest = folder / _MANIFEST
    new, existing = _files(draft), _files(folder)
    # Only what is found here can be deleted, whatever paths the manifest may name.
    old = existing & set(manifest.read_text().splitlines()) if manifest.exists() else set()
    if in_the_way := sorted(new & existing - old):
        raise InputError(
            f"{folder / in_the_way[0]} was not written by Twyman, and the report would replace "
            "it. Move it away, or choose another --out."
        )

    def claim(names: set[str]) -> None:
        (draft / _MANIFEST).write_text("".join(f"{name}\n" for name in sorted(names)))
        (draft / _MANIFEST).replace(manifest)

    claim(old | new)  # so that an interrupted move leaves no file unowned
    for name in sorted(new, key=lambda name: name == "index.html"):  # last, so its links work
        (folder / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(folder / name)
    for name in old - new:
        (folder / name).unlink()
    claim(new)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
