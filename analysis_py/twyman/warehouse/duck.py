from collections.abc import Iterator, Mapping

import duckdb
import pyarrow as pa

from twyman.warehouse.base import BlockTask, Models, QueryError, Result
from twyman.warehouse.dialect import DIALECTS
from twyman.warehouse.ranges import map_ranges


class DuckWarehouse:
    dialect = DIALECTS["duckdb"]

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def read(self, sql: str) -> pa.Table:
        try:
            rows = self.connection.sql(sql)  # none for a COPY
            return pa.table({}) if rows is None else rows.to_arrow_table()
        except duckdb.Error as error:
            raise QueryError(str(error)) from error

    def columns(self, select_sql: str) -> dict[str, str]:
        described = self.read(f"describe {select_sql}").to_pydict()
        return dict(zip(described["column_name"], described["column_type"], strict=True))

    def map_blocks(
        self,
        task: BlockTask[Result],
        queries: Mapping[str, str],
        roster: str,
        by: str | None = None,
    ) -> Iterator[Result]:
        def read(sql: str) -> pa.Table:
            with self.connection.cursor() as own:
                return DuckWarehouse(own).read(sql)

        return map_ranges(self, read, task, queries, roster, by)


def models_of(
    session: duckdb.DuckDBPyConnection, refs: Mapping[str, duckdb.DuckDBPyRelation]
) -> Models:
    """From what dbt gives a Python model."""
    return Models(DuckWarehouse(session), {n: f"({ref.sql_query()})" for n, ref in refs.items()})
