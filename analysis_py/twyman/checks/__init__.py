"""Checks for broken data and for the ways in which a correct p-value misleads."""
