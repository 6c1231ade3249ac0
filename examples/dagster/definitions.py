"""Twyman's dbt models as Dagster assets, built every night.

export TWYMAN_CONFIG=/srv/ab/twyman.yml TWYMAN_OUT=/srv/ab/out
dagster asset materialize -f definitions.py --select '*'
"""

import os
import sys
from importlib.metadata import version
from pathlib import Path

import dagster as dg
import duckdb
from dagster_dbt import DbtCliResource, build_schedule_from_dbt_selection, dbt_assets
from packaging.version import Version

from twyman.project import PROJECT_DIR

# dbt runs in Twyman's own folder, so it needs both as absolute paths.
for name in ("TWYMAN_CONFIG", "TWYMAN_OUT"):
    os.environ[name] = str(Path(os.environ[name]).resolve())
OUT = Path(os.environ["TWYMAN_OUT"])
OUT.mkdir(parents=True, exist_ok=True)


class OfflineDbt(DbtCliResource):
    @property
    def _cli_version(self) -> Version:
        """The stock resource runs `dbt --version`, which asks the internet for a newer one."""
        return Version(version("dbt-core"))


dbt = OfflineDbt(
    project_dir=PROJECT_DIR,
    profiles_dir=PROJECT_DIR,
    dbt_executable=str(Path(sys.executable).with_name("dbt")),
)
parsed = dbt.cli(["parse", "--quiet"], target_path=OUT / "dagster" / "parse").wait()


@dbt_assets(manifest=parsed.target_path / "manifest.json")
def twyman_models(context: dg.AssetExecutionContext, dbt: DbtCliResource):
    build = dbt.cli(
        ["build", "--fail-fast"], context=context, target_path=OUT / "dagster" / "build"
    )
    yield from build.stream()


@dg.asset_check(asset="twyman_export")
def nothing_to_roll_back() -> dg.AssetCheckResult:
    query = "select experiment_id, reason from experiment_decisions where decision = 'roll_back'"
    with duckdb.connect(OUT / "results.duckdb", read_only=True) as results:
        found = results.sql(query).fetchall()
    return dg.AssetCheckResult(
        passed=not found, metadata={"reasons": [": ".join(r) for r in found]}
    )


defs = dg.Definitions(
    assets=[twyman_models],
    asset_checks=[nothing_to_roll_back],
    schedules=[build_schedule_from_dbt_selection([twyman_models], "twyman", "0 3 * * *")],
    resources={"dbt": dbt},
    executor=dg.in_process_executor,
)
