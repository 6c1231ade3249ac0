"""Remembers what only a pass over a whole text file can tell, such as the keys of its objects."""

from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from typing import Any

from twyman.sources.copies import Copies, DataFile, digest


class FileFacts:
    def __init__(self, copies: Copies) -> None:
        self._copies, self._stored = copies, copies.read_notes("facts")
        self._used: dict[str, Any] = {}

    def of(
        self,
        files: Sequence[DataFile],
        question: object,
        find: Callable[[list[DataFile]], Iterable[Any]],
    ) -> list[Any]:
        """Each file's answer. `find` gives those of the files that are new or have changed."""
        asked = question, version("twyman")
        keys = {file: digest((asked, file.version)) for file in files}
        if unknown := [file for file in files if keys[file] not in self._stored]:
            self._stored |= dict(zip(map(keys.__getitem__, unknown), find(unknown), strict=True))
        self._used |= {key: self._stored[key] for key in keys.values()}
        return [self._stored[keys[file]] for file in files]

    def remember(self) -> None:
        if self._stored:
            self._copies.write_notes("facts", self._used)
