"""The bodies of the dbt Python models. Each takes tables and returns one."""
