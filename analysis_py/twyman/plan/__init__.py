"""Compiles definitions into the plan that the SQL models and the analysis both follow."""
