"""Judges each stage of a rollout, and prepares samples for human review."""
