"""The model that finds names is a download, so only CI insists on it."""

import os
from pathlib import Path

import pytest

from twyman.definitions.defaults import NAME_RECOGNISER
from twyman.errors import InputError
from twyman.rollout.recogniser import find_model

try:
    HAS_MODEL = bool(os.environ.get("CI") or find_model(NAME_RECOGNISER, Path()))
except InputError:
    HAS_MODEL = False

needs_model = pytest.mark.skipif(not HAS_MODEL, reason="the name recogniser is not downloaded")
