from twyman.warehouse.adapted import AdapterWarehouse
from twyman.warehouse.postgres import PostgresWarehouse
from twyman.warehouse.spark import SparkWarehouse

# The engines on which dbt cannot run Python models, by the `type` of their profiles.
ADAPTED: dict[str, type[AdapterWarehouse]] = {
    "postgres": PostgresWarehouse,
    "spark": SparkWarehouse,
}
