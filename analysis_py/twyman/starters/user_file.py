"""Looks into a file or frame of users' values: its columns, its variants and its likely metrics."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from twyman.definitions.settings import MAX_VARIANTS
from twyman.definitions.source import Source
from twyman.errors import InputError, did_you_mean
from twyman.sources import Kind, StagedSource, explain_read_error, stage_source
from twyman.sources.schema import find_column
from twyman.sources.spelling import SAMPLE_ROWS
from twyman.warehouse.base import QueryError, Warehouse

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid|key|at|timestamp)\d*$|^(user|index|unnamed: \d+)$)"
    r"|(?i:(user|client|customer|visitor|player|account|device|session)id$)|[a-z]I[dD]$"
)
# Whole numbers that never repeat in this many rows are no measurement.
_ROWS_THAT_REPEAT = 1000
_FEWEST_NUMBERED_ROWS = 20


class UserFile:
    def __init__(self, source: Source, warehouse: Warehouse) -> None:
        self.source = source
        self.warehouse = warehouse

    @cached_property
    def _plain(self) -> StagedSource:
        # With any format given, an ambiguous date in a column that nobody needs stops nothing.
        any_format = {"date_format": self.source.date_format or "%Y-%m-%d"}
        return self._stage(self.source.model_copy(update=any_format), "plain")

    @property
    def columns(self) -> list[str]:
        return self._plain.available

    def find(self, option: str, name: str) -> str:
        """The header that an option names."""
        if column := find_column(name, self.columns):
            return column
        hint = did_you_mean(name, self.columns)
        raise InputError(f"{option}: there is no column '{name}'. {hint}")

    def type_of(self, column: str) -> str | None:
        return self._plain.columns.get(find_column(column, self._plain.columns) or "")

    def as_assignments(self, columns: dict[str, Any]) -> StagedSource:
        """As the pipeline will read it with this mapping."""
        return self._stage(self.source.model_copy(update={"columns": columns}), "assignments")

    def variants(self, staged: StagedSource) -> list[str]:
        """Those that some row has."""
        experiment = "experiment_id" if "experiment_id" in staged.columns else "null"
        found = self._read(
            f"select distinct variant, {experiment} as experiment from ({staged.sql}) "
            f"where _problem is null and variant <> 'NA' limit {MAX_VARIANTS + 1}"
        )
        if len(experiments := sorted(set(found["experiment"]) - {None})) > 1:
            one, other = experiments[:2]
            raise InputError(
                f"The rows hold several experiments, such as '{one}' and '{other}'. "
                f"Pick one: --read \"where=experiment_id = '{one}'\"."
            )
        return sorted(set(found["variant"]))

    def id_like(self, columns: Iterable[str]) -> list[str]:
        """Those of these numeric columns that name, number or date the rows."""
        return [column for column in columns if _ID_NAME.search(column) or self._is_serial(column)]

    def _is_serial(self, column: str) -> bool:
        values = self._head[find_column(column, self._head) or ""]
        if not all(value is not None and value % 1 == 0 for value in values):
            return False
        if len(values) < _FEWEST_NUMBERED_ROWS or len(set(values)) < len(values):
            return False
        return len(values) >= _ROWS_THAT_REPEAT or max(values) - min(values) == len(values) - 1

    @cached_property
    def _head(self) -> dict[str, list[Any]]:
        numbers = [name for name, kind in self._plain.columns.items() if kind == "number"]
        listed = ", ".join(map(self.warehouse.dialect.quote, numbers))
        return self._read(f"select {listed} from ({self._plain.sql}) limit {SAMPLE_ROWS}")

    def _stage(self, source: Source, kind: Kind) -> StagedSource:
        return stage_source(
            "assignments",
            source,
            kind=kind,
            relation=None,
            base_dir=Path(),
            mentioned=(),
            warehouse=self.warehouse,
        )

    def _read(self, sql: str) -> dict[str, list[Any]]:
        try:
            return self.warehouse.read(sql).to_pydict()
        except QueryError as error:
            raise explain_read_error("assignments", error) from error
