"""Drives the dbt project from Python, for the command line and for orchestrators."""
