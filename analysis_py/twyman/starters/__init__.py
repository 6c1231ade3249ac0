"""Definitions that Twyman writes for its users: the demo, a starter, and those of `analyze`."""
