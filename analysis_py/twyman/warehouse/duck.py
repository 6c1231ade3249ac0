import duckdb
import pyarrow as pa

from twyman.warehouse.base import QueryError
from twyman.warehouse.dialect import DIALECTS


class DuckWarehouse:
    dialect = DIALECTS["duckdb"]

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def read(self, sql: str) -> pa.Table:
        try:
            return self.connection.sql(sql).to_arrow_table()
        except duckdb.Error as error:
            raise QueryError(str(error)) from error

    def columns(self, select_sql: str) -> dict[str, str]:
        described = self.read(f"describe {select_sql}").to_pydict()
        return dict(zip(described["column_name"], described["column_type"], strict=True))
