"""`twyman init`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write them.")] = Path(),
) -> None:
    """Write a starter twyman.yml with sample data. Never overwrites a file."""
    from twyman.starters.sample import write_starter

    for path in write_starter(folder):
        print(f"Wrote {path}")
    change_folder = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    print(f"Next: {change_folder}twyman run")
