"""Simulations with a known truth, which show that the intervals hold their level."""
