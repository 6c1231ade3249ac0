"""The starter project behind `twyman init`."""

from importlib.resources import files
from pathlib import Path

from twyman.errors import InputError
from twyman.simulate.demo import write_sample

FILES = ("twyman.yml", "data/events.csv", "data/assignments.csv")


def write_starter(folder: Path) -> list[Path]:
    """Writes every file or, if one is there already, none."""
    paths = [folder / name for name in FILES]
    for path in paths:
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} exists, so nothing was written. Name another folder.")
    try:
        write_sample(folder / "data")
        paths[0].write_bytes(files("twyman.starters").joinpath("twyman.yml").read_bytes())
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}.") from error
    return paths
