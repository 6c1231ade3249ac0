"""Turns the warehouse's aggregates into estimates and the rows of the result tables."""
