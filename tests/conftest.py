import gc

# As the command line does, since dbt makes millions of objects that all stay alive.
gc.set_threshold(200_000, 20, 100)


def pytest_collection_modifyitems(items):
    """Spark takes longest, so it starts first and the other tests run beside it."""
    items.sort(key=lambda item: item.path.name != "test_spark.py")
