from typing import Any

from twyman.warehouse.adapted import AdapterWarehouse
from twyman.warehouse.base import Warehouse
from twyman.warehouse.duck import DuckWarehouse
from twyman.warehouse.postgres import PostgresWarehouse
from twyman.warehouse.spark import SparkWarehouse

# The engines on which dbt cannot run Python models, by the `type` of their profiles.
ADAPTED: dict[str, type[AdapterWarehouse]] = {
    "postgres": PostgresWarehouse,
    "spark": SparkWarehouse,
}


def warehouse_of(session: Any) -> Warehouse:
    """A Python model's `session`: DuckDB's connection from dbt, or a warehouse from our runner."""
    return session if isinstance(session, AdapterWarehouse) else DuckWarehouse(session)
