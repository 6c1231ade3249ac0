"""Compares two runs' result tables: the same types and text, and numbers up to rounding."""

import re
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

# Sums are added in another order on each engine.
RELATIVE, ABSOLUTE = 1e-6, 1e-9


def published(out):
    return read_tables(Path(out, "results.duckdb"))


def read_tables(path, schema="main"):
    with duckdb.connect(path, read_only=True) as database:
        names = database.execute(
            "select table_name from information_schema.tables "
            "where table_schema = ? and starts_with(table_name, 'experiment_')",
            [schema],
        ).fetchall()
        return {n: database.sql(f"from {schema}.{n}").to_arrow_table() for (n,) in names}


def differences(expected, found):
    """One line for each table or column that differs."""
    if expected.keys() != found.keys():
        return [f"tables: {sorted(expected.keys() ^ found.keys())}"]
    return [
        f"{name}: {line}"
        for name in expected.keys() - {"experiment_runs"}  # which says when each ran
        for line in _compare(expected[name], found[name])
    ]


def _compare(expected, found):
    if expected.schema != found.schema or len(expected) != len(found):
        yield f"{len(expected)} rows of {expected.schema} against {len(found)} of {found.schema}"
        return
    numbers = [field.name for field in expected.schema if pa.types.is_floating(field.type)]
    order = [name for name in expected.column_names if name not in numbers] + numbers
    left, right = (t.sort_by([(n, "ascending") for n in order]) for t in (expected, found))
    for name in order:
        ours, theirs = left[name].to_pylist(), right[name].to_pylist()
        if name in numbers:
            ours, theirs = np.array(ours, float), np.array(theirs, float)
            wrong = np.flatnonzero(~np.isclose(ours, theirs, RELATIVE, ABSOLUTE, equal_nan=True))
        else:
            wrong = [i for i in range(len(ours)) if _plain(ours[i]) != _plain(theirs[i])]
        if len(wrong):
            first = wrong[0]
            row = left.select(order[:6]).slice(first, 1).to_pylist()
            yield f"{name} in {len(wrong)} rows: {ours[first]!r} against {theirs[first]!r} in {row}"


def _plain(value):
    """An example of a bad row starts with its file and row, or its table."""
    return re.sub(r"\S+, (row \d+, )?(?=column )", "", str(value))
