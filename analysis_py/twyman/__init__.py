"""Twyman turns raw events into A/B test results.

The exports load on first use, so that the command line starts without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from twyman.api import mean_effect, quantile_effect
    from twyman.errors import InputError
    from twyman.notebook.frames import analyze
    from twyman.notebook.scorecard import Scorecard, run
    from twyman.notebook.scorecard import open as open
    from twyman.stats.power import sample_size

# Without `open`, which would hide Python's own.
__all__ = [
    "InputError",
    "Scorecard",
    "analyze",
    "mean_effect",
    "quantile_effect",
    "run",
    "sample_size",
]

_HOMES = {
    "InputError": "twyman.errors",
    "analyze": "twyman.notebook.frames",
    **dict.fromkeys(["Scorecard", "open", "run"], "twyman.notebook.scorecard"),
    "mean_effect": "twyman.api",
    "quantile_effect": "twyman.api",
    "sample_size": "twyman.stats.power",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("twyman")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'twyman' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
