from pathlib import Path


def report() -> None:
    raise NotImplementedError


def present(out: Path, *, quiet: bool = False) -> None:
    """Write the report from the results in `out`, and print the scorecard unless quiet."""
