import gc
import os
import time
from functools import cache

import pytest

# As the command line does, since dbt makes millions of objects that all stay alive.
gc.set_threshold(200_000, 20, 100)

# Each takes minutes. They run last, in this order, so that a slow machine can skip some.
LONG_FILES = (
    *("test_package.py", "test_incremental.py", "test_nights.py", "test_failures.py"),
    *("test_stopping.py", "test_added_sessions.py", "test_long_history.py", "test_installed.py"),
    *("test_calibration.py", "test_one_row_per_user.py", "test_dagster.py"),
)


def pytest_collection_modifyitems(items):
    """Spark takes longest, so it starts first and the other tests run beside it."""
    places = {"test_spark.py": -1} | {name: n for n, name in enumerate(LONG_FILES, 1)}
    items.sort(key=lambda item: places.get(item.path.name, 0))


@cache
def _began_too_late(path):
    return time.time() > float(os.environ.get("TWYMAN_TEST_DEADLINE", "inf"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.path.name in LONG_FILES and _began_too_late(item.path):
        pytest.skip("a long file, and TWYMAN_TEST_DEADLINE has passed")
