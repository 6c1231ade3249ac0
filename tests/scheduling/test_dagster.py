"""The Dagster example, run as its own docstring says."""

import shutil
from importlib.util import find_spec

import pytest

from testbed.site import AS_OF, Site
from testbed.tables import read_tables
from tests.harness import CHECKOUT, command

EXAMPLE = CHECKOUT / "examples" / "dagster"


@pytest.mark.skipif(not find_spec("dagster_dbt"), reason="needs the dagster extra")
def test_dagster_materialises_the_results(tmp_path):
    site = Site(tmp_path)
    site.load(0)
    shutil.copy(EXAMPLE / "dagster.yaml", tmp_path)

    done = command(
        *("dagster", "asset", "materialize", "-f", EXAMPLE / "definitions.py", "--select", "*"),
        cwd=tmp_path,
        env={
            "DAGSTER_HOME": str(tmp_path),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            "TWYMAN_CONFIG": "twyman.yml",
            "TWYMAN_OUT": "out",
            "TWYMAN_AS_OF": AS_OF,
        },
    )

    assert done.returncode == 0, done.stderr[-3000:]
    assert "Materialized value experiment_results" in done.stderr
    assert "Asset check 'nothing_to_roll_back' on 'twyman_export' passed" in done.stderr
    assert list(read_tables(site.results)["experiment_overview"].users) == [300]
