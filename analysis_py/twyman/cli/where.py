"""The options that say where the definitions and the sources are."""

from pathlib import Path
from typing import Annotated

from typer import Option

from twyman.running.options import DEFAULT_CONFIG, RunOptions

Config = Annotated[Path | None, Option(help="The definitions. [default: twyman.yml]")]
AsOf = Annotated[
    str | None, Option(metavar="TIME", help="Ignore rows from this time on. [default: now]")
]
ProjectDir = Annotated[Path | None, Option(help="A dbt project that installs Twyman.")]
ProfilesDir = Annotated[Path | None, Option(help="The folder of your profiles.yml.")]
Target = Annotated[str | None, Option(help="The dbt target, such as spark.")]


def options_for(
    config: Path | None, project_dir: Path | None, profiles_dir: Path | None, target: str | None
) -> RunOptions:
    config = config or (None if project_dir else DEFAULT_CONFIG)
    return RunOptions(config, project_dir=project_dir, profiles_dir=profiles_dir, target=target)
