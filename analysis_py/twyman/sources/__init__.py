"""The input boundary: each source definition becomes one typed SELECT."""

from twyman.sources.context import explain_read_error
from twyman.sources.exposure_events import resolve_sources
from twyman.sources.schema import FLAGS, ColumnType, Kind
from twyman.sources.stage import stage_source
from twyman.sources.staged import StagedSource

__all__ = [
    "FLAGS",
    "ColumnType",
    "Kind",
    "StagedSource",
    "explain_read_error",
    "resolve_sources",
    "stage_source",
]
