"""The whole product from Python: a table with the users' values is analysed with no dbt."""
