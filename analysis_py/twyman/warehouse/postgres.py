import io
import threading
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
from pyarrow import csv

from twyman.warehouse.adapted import AdapterWarehouse, arrow_type
from twyman.warehouse.base import BlockTask, Result
from twyman.warehouse.dialect import DIALECTS
from twyman.warehouse.ranges import map_ranges


class PostgresWarehouse(AdapterWarehouse):
    dialect = DIALECTS["postgres"]

    def type_names(self, codes: Sequence[int]) -> list[str]:
        listed = ", ".join(map(str, codes))
        _, rows = self.fetch(f"select format_type(unnest(array[{listed}]), null)")
        return [name for (name,) in rows]

    def json_rows(self, literal: str, columns: dict[str, str]) -> str:
        listed = ", ".join(f"{name} {type_name}" for name, type_name in columns.items())
        return f"select * from json_to_recordset({literal}) as t ({listed})"

    def empty_table(self, relation: str, columns: dict[str, str]) -> list[str]:
        drop, create = super().empty_table(relation, columns)
        return [f"{drop} cascade", create]  # as dbt does: any views on it are later models

    def map_blocks(
        self,
        task: BlockTask[Result],
        queries: Mapping[str, str],
        roster: str,
        by: str | None = None,
    ) -> Iterator[Result]:
        """Rows come through COPY, since a Python object for each number would be far slower."""
        connection, turn = self.adapter.connections.get_thread_connection(), threading.Lock()
        types = {n: arrow_type(t) for sql in queries.values() for n, t in self.columns(sql).items()}
        options = csv.ConvertOptions(column_types=types, null_values=[""])

        def read(sql: str) -> pa.Table:
            text = io.BytesIO()
            with turn, connection.handle as transaction, transaction.cursor() as cursor:
                cursor.execute("set local extra_float_digits = 3; set local jit = off")
                cursor.copy_expert(f"copy ({sql}) to stdout (format csv, header)", text)
            text.seek(0)
            lines = csv.ParseOptions(newlines_in_values=True)
            return csv.read_csv(text, parse_options=lines, convert_options=options)

        return map_ranges(self, read, task, queries, roster, by)
