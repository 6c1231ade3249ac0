"""Folds the marts, a block of users at a time, into summaries that merge."""
