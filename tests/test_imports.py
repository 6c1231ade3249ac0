"""Tests and benchmarks share code only through packages that import neither."""

import ast

import pytest

from tests.harness import CHECKOUT

FORBIDDEN = {"tests": {"benchmarks"}, "benchmarks": {"tests"}, "testbed": {"tests", "benchmarks"}}


def packages_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_development_code_imports_one_way(folder):
    paths = sorted((CHECKOUT / folder).rglob("*.py"))
    assert paths
    assert not [path for path in paths if FORBIDDEN[folder] & set(packages_imported_by(path))]
