from collections.abc import Sequence

from twyman.warehouse.adapted import AdapterWarehouse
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
        drop, create = super().empty_table(relation, columns)
        return [f"{drop} cascade", create]  # as dbt does: any views on it are later models
