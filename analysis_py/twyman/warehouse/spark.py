import logging
from collections.abc import Sequence
from typing import Any

from twyman.warehouse.adapted import AdapterWarehouse
from twyman.warehouse.dialect import DIALECTS


class SparkWarehouse(AdapterWarehouse):
    dialect = DIALECTS["spark"]

    def __init__(self, adapter: Any) -> None:
        super().__init__(adapter)
        # PySpark would print a stack trace for each query that it refuses, beside raising it.
        logging.getLogger("SQLQueryContextLogger").disabled = True

    def type_names(self, codes: Sequence[str]) -> list[str]:
        return list(codes)

    def json_rows(self, literal: str, columns: dict[str, str]) -> str:
        listed = ", ".join(f"{name}: {type_name}" for name, type_name in columns.items())
        schema = self.dialect.text(f"array<struct<{listed}>>")
        return f"select inline(from_json({literal}, {schema}, map('mode', 'FAILFAST')))"
