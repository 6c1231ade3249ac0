from collections.abc import Sequence
from contextlib import suppress

from twyman.warehouse.adapted import AdapterWarehouse
from twyman.warehouse.base import QueryError
from twyman.warehouse.dialect import DIALECTS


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
        """Dropping a table drops the views on it, so one with the right columns stays."""
        with suppress(QueryError):  # no such table yet
            had = self.columns(f"select * from {relation}").items()
            wanted = self.columns(self.json_rows("'[]'", columns)).items()
            if list(had) == list(wanted):
                return [f"delete from {relation}"]
        drop, create = super().empty_table(relation, columns)
        return [f"{drop} cascade", create]
