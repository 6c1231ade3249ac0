import pytest

from testbed.comparing import published
from tests.engines import edges
from tests.harness import Project


@pytest.fixture(scope="session")
def everything():
    return edges.tables()


@pytest.fixture(scope="session")
def expected(everything, tmp_path_factory):
    """DuckDB's results for all the rows, built from nothing."""
    project = Project(tmp_path_factory.mktemp("duckdb")).write(**everything)
    project.define(**edges.definitions(**project.sources)).run(as_of=edges.AS_OF)
    return published(project.out)
