"""The one error that users are meant to read."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad definitions or input. The message names the place and the likely fix."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that points to the nearest known word, or else lists them."""
    choices = list(known)
    nearest = difflib.get_close_matches(word, choices, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return f"Known: {listed}." if choices else "None is defined."
